import numpy as np
import rasterio

from wilt_exp.data.nc_landsat import IMAGE, NorthCarolina


def test_the_embedded_scene_is_small_and_has_all_its_classes():
    data = NorthCarolina(source="nc_landsat").load()
    assert sum(file.stat().st_size for file in IMAGE.parent.iterdir()) < 1_500_000
    assert [column.name for column in data.inputs] == ["blue", "green", "red", "nir", "swir1"]
    assert len(data.classes) == 7
    assert len(set(data.groups[data.y == data.classes.index("agriculture")])) == 1


def test_the_embedded_bands_equal_the_originals(shared_data):
    original = shared_data / "rasters" / "nc_landsat7" / "landsat_multiband.tif"
    with rasterio.open(IMAGE) as ours, rasterio.open(original) as theirs:
        assert ours.transform == theirs.transform
        assert np.array_equal(ours.read(), theirs.read(masked=True).filled(0))
