import numpy as np
import pytest
import rasterio.shutil
from rasterio.crs import CRS

from tests.scenes import load, noise, pixel_box, three_classes, write_image, write_sites
from wilt_exp.base.errors import UserError
from wilt_exp.data import raster
from wilt_exp.data.raster.stack import Stack

LABELLED = 3 * 8 * 25


@pytest.fixture
def sites(tmp_path):
    return three_classes(tmp_path)


def names(data):
    return [column.name for column in data.inputs]


def test_layers_keep_their_own_types_and_nodata_values(tmp_path, sites):
    red, height = noise(1)[0], noise(1, dtype="int32")[0] + 2**24
    slope, soil = noise(1, dtype="float32")[0] / 7, noise(1, dtype="int16")[0] % 3 * 10
    red[5, 0], height[5, 1], slope[5, 2], slope[5, 3], soil[5, 4] = 0, -1, np.nan, -3.4028235e38, 99
    images = [
        write_image(tmp_path / "red.tif", red, nodata=0),
        write_image(tmp_path / "height.img", height, nodata=-1, driver="HFA"),
        write_image(tmp_path / "slope.dat", slope, nodata=-3.402823e38, driver="ENVI"),
        write_image(tmp_path / "soil.tif", soil, nodata=99),
    ]
    data = load(images, sites, categorical=("soil",))
    at = data.ids["pixel_row"], data.ids["pixel_column"]
    assert names(data) == ["red", "height", "slope", "soil"]
    assert data.inputs[3].categories == ("0", "10", "20")
    assert len(data.y) == LABELLED - 5
    assert np.array_equal(data.x.T, [red[at], height[at], slope[at], soil[at] / 10])


def test_a_mask_or_an_alpha_band_hides_pixels(tmp_path, sites):
    mask = np.full((40, 50), 255, "uint8")
    mask[5, :3] = 0
    masked = write_image(tmp_path / "masked.tif", noise(), mask=mask)
    alpha = write_image(tmp_path / "rgba.png", np.vstack([noise(), mask[None]]), driver="PNG")
    assert len(load(masked, sites).y) == len(load(alpha, sites).y) == LABELLED - 3


def test_given_nodata_goes_to_the_bands_that_declare_none(tmp_path, sites):
    plain, declaring = noise(2)
    plain[5, :2], declaring[6, :3] = 0, 0
    images = [
        write_image(tmp_path / "plain.tif", plain),
        write_image(tmp_path / "declaring.tif", declaring, nodata=255),
    ]
    assert len(load(images, sites).y) == LABELLED
    assert len(load(images, sites, nodata=0).y) == LABELLED - 2
    assert len(load(images[1], sites, nodata=0).y) == LABELLED - 3
    assert len(load(images, sites, nodata={"declaring": 0}).y) == LABELLED - 3


def test_bands_get_distinct_names_and_can_be_chosen(tmp_path, sites):
    for year in ("2020", "2021"):
        for band in ("B10", "B2"):
            write_image(tmp_path / year / f"{band}.tif", noise(1))
    stack = write_image(tmp_path / "stack.tif", noise(2), names=["nir", "Band 2"])
    images = [tmp_path / "*" / "B*.tif", stack]
    expected = ["2020_B2", "2020_B10", "2021_B2", "2021_B10", "nir", "stack_band2"]
    assert names(load(images, sites)) == expected
    assert names(load(images, sites, features=("NIR", "2"))) == ["nir", "2020_B10"]
    with pytest.raises(UserError, match=r"data\.features names 'red', and the bands are 1: 2020"):
        load(images, sites, features=("red",))


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_the_variables_of_a_netcdf_file_are_bands(tmp_path, sites):
    image = write_image(tmp_path / "image.tif", noise(dtype="int16"))
    rasterio.shutil.copy(image, tmp_path / "image.nc", driver="netCDF")
    data = load(tmp_path / "image.nc", sites)
    assert names(data) == ["Band1", "Band2", "Band3"]
    assert np.array_equal(data.x, load(image, sites).x)


def test_only_the_blocks_with_labels_are_read(tmp_path, monkeypatch):
    image = write_image(tmp_path / "image.tif", noise(1, 1024, 1024), tiled=True)
    corners = [("a", pixel_box(0, 0, 5, 5)), ("b", pixel_box(1000, 1000, 1005, 1005))]
    windows, read = [], Stack.read
    monkeypatch.setattr(Stack, "read", lambda self, w: windows.append(w) or read(self, w))
    load(image, write_sites(tmp_path / "sites.gpkg", corners))
    assert sum(window.width * window.height for window in windows) == 50


def test_two_spellings_of_a_crs_share_a_grid(tmp_path, sites):
    spelt_out = CRS.from_proj4("+proj=tmerc +lon_0=-81 +k=0.9996 +x_0=500000 +ellps=GRS80")
    images = [
        write_image(tmp_path / "a.tif", noise(1)),
        write_image(tmp_path / "b.tif", noise(1), crs=spelt_out),
    ]
    assert load(images, sites).x.shape == (LABELLED, 2)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (noise(1, 40, 51), {}, r"not align\.\n  a.tif: 50 × 40.*\n  b.tif: 51 × 40.*\n.*rio warp"),
        (noise(1), {"crs": None}, r"missing\.\n  a.tif: EPSG:32617\n  b.tif: no CRS"),
        (noise(1, dtype="complex64"), {}, "complex numbers"),
    ],
)
def test_images_that_do_not_fit_together_are_refused(tmp_path, sites, values, options, message):
    first = write_image(tmp_path / "a.tif", noise(1))
    with pytest.raises(UserError, match=message):
        load([first, write_image(tmp_path / "b.tif", values, **options)], sites)


def test_missing_and_damaged_files_are_named(tmp_path, sites):
    image = write_image(tmp_path / "image.tif", noise(), compress="deflate")
    with pytest.raises(UserError, match=r"does not exist\. Did you mean image\.tif"):
        load(tmp_path / "imag.tif", sites)
    (tmp_path / "notes.txt").write_text("plain words")
    with pytest.raises(UserError, match=r"notes\.txt as polygons, points or a label raster"):
        load(image, tmp_path / "notes.txt")
    image.write_bytes(image.read_bytes()[:2000])
    with pytest.raises(UserError, match=r"image\.tif.*cut short"):
        load(image, sites)


def test_without_the_extra_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(raster, "find_spec", lambda name: None if name == "rasterio" else True)
    with pytest.raises(UserError, match=r'rasterio cannot be found.*pip install "\.\[raster\]"'):
        load("image.tif", "sites.shp")
