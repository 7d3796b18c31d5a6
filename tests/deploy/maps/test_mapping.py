import resource
import signal
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from affine import Affine
from rasterio.control import GroundControlPoint

from tests.scenes import TRANSFORM, UTM, noise, random_model, write_image
from wilt_exp.base.errors import Interrupted, UserError
from wilt_exp.data.dataset import Input
from wilt_exp.data.raster.bands import describe_images
from wilt_exp.deploy.maps.mapping import MapFiles, write_map
from wilt_exp.deploy.maps.windows import Tiling
from wilt_exp.models.saved import Model

BANDS = ["band1", "band2", "band3"]


def classify(model, images, output, *, threads=2, tiling=None, layers=False):
    files = MapFiles(output, layers, layers)
    return write_map(model, *describe_images(images), files, threads, tiling)


def read(path):
    with rasterio.open(path) as image:
        return image.read()


@pytest.mark.parametrize("layers", [False, True])
@pytest.mark.parametrize(
    ("tiling", "layout"),
    [
        (None, {}),
        (None, {"tiled": True, "blockxsize": 48, "blockysize": 320, "interleave": "band"}),
        (Tiling(256, 256, 7), {}),
        (Tiling(512, 256, 1000), {"tiled": True}),
    ],
)
def test_each_pixel_equals_its_table_row(tmp_path, tiling, layout, layers):
    values, soil = noise(2, 530, 300), noise(1, 530, 300, "int16", seed=1)[0] % 4 * 10
    values[0, :260, :256], values[1, 300::7, ::3], soil[-1] = 0, 0, -1
    images = [
        write_image(tmp_path / "image.tif", values, nodata=0, **layout),
        write_image(tmp_path / "soil.tif", soil, nodata=-1),
    ]
    model = random_model(["red", "nir", Input("soil", ("20", "0", "10"))])
    outcome = classify(model, images, tmp_path / "map.tif", tiling=tiling, layers=layers)

    valid = values.all(axis=0) & (soil != -1)
    codes = np.array([1, 2, 0, np.nan])[soil[valid] // 10]
    scores = model.scores(np.column_stack([*values[:, valid], codes]))
    found = read(tmp_path / "map.tif")[0]
    assert np.array_equal(found[valid], scores.argmax(axis=1) + 1)
    assert (found[~valid] == 255).all()
    assert outcome.pixels.tolist() == np.bincount(found[valid])[1:].tolist()
    assert outcome.hectares == pytest.approx(outcome.pixels / 100)
    assert np.array_equal(outcome.picture, np.where(valid, found, 0))
    if layers:
        planes = np.vstack(
            [read(tmp_path / f"map.{kind}.tif") for kind in ("scores", "confidence")]
        )
        assert np.allclose(planes[:, valid], [*scores.T, scores.max(axis=1)], atol=1e-6)
        assert np.isnan(planes[:, ~valid]).all()


@pytest.mark.parametrize("layers", [False, True])
def test_the_models_threshold_decides_between_two_classes(tmp_path, layers):
    model = random_model(BANDS, ("0", "1"), threshold=0.7)
    classify(model, [write_image(tmp_path / "a.tif", noise())], tmp_path / "m.tif", layers=layers)
    positive = model.scores(noise().reshape(3, -1).T.astype(float))[:, 1]
    assert ((positive > 0.5) & (positive < 0.7)).any()
    assert np.array_equal(read(tmp_path / "m.tif").ravel(), positive >= 0.7)


def test_the_preview_of_a_wide_image_picks_evenly(tmp_path):
    image = write_image(tmp_path / "a.tif", noise(3, 300, 2100))
    outcome = classify(
        random_model(BANDS), [image], tmp_path / "m.tif", tiling=Tiling(256, 256, 99)
    )
    assert np.array_equal(outcome.picture, read(tmp_path / "m.tif")[0, ::3, ::3])


@pytest.mark.parametrize(
    ("classes", "codes", "nodata"),
    [
        (("0", "1", "7"), [0, 1, 7], 255),
        (("0", "255", "311"), [0, 255, 311], 65535),
        (("-1", "0", "1"), [1, 2, 3], 255),
        (("forêt", "<b>&", "water"), [1, 2, 3], 255),
    ],
)
def test_gdal_finds_the_grid_codes_names_and_colours(tmp_path, classes, codes, nodata):
    path, image = tmp_path / "map.tif", write_image(tmp_path / "image.tif", noise(3, 300, 300))
    outcome = classify(random_model(BANDS, classes), [image], path)
    with rasterio.open(path) as found:
        assert (found.crs, found.transform, found.nodata) == (UTM, TRANSFORM, nodata)
        assert (found.block_shapes, found.compression.name) == ([(256, 256)], "deflate")
        assert np.unique(found.read()).tolist() == codes
        assert [found.colormap(1)[code][:3] for code in codes] == outcome.legend.colours
    rasterio.shutil.copy(path, tmp_path / "seen.vrt", driver="VRT")
    seen = ElementTree.parse(tmp_path / "seen.vrt")
    categories = [category.text for category in seen.iter("Category")]
    assert tuple(categories[code] for code in codes) == classes
    assert [(int(row[0].text), row[1].text) for row in seen.iter("Row")] == [
        *zip(codes, classes, strict=True)
    ]


def test_areas_in_degrees_shrink_towards_the_pole(tmp_path):
    values = np.full((3, 80, 1), 100, "uint8")
    values[:, 1:60], values[:, 61:], values[:, 60, 0], values[:, 0, 0] = (
        0,
        0,
        (199, 1, 1),
        (1, 199, 199),
    )
    degrees = {"crs": "EPSG:4326", "transform": Affine(1, 0, 0, 0, -1, 60.5), "nodata": 0}
    image = write_image(tmp_path / "image.tif", values, **degrees)
    outcome = classify(random_model(BANDS, ("a", "b")), [image], tmp_path / "map.tif")
    # A degree is 55.80 by 111.41 km at 60° north, and 111.32 by 110.57 km at the equator.
    assert sorted(outcome.hectares / 100) == pytest.approx([55.80 * 111.41, 111.32 * 110.57], 1e-3)


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_an_image_without_a_crs_is_counted_in_pixels(tmp_path):
    image = write_image(tmp_path / "image.png", noise(), driver="PNG", crs=None, transform=None)
    outcome = classify(random_model(BANDS), [image], tmp_path / "map.tif")
    assert outcome.area_texts() == [f"{count:,.0f} pixels" for count in outcome.pixels]


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_control_points_are_carried_over(tmp_path):
    places = [(0, 0, 10, 50), (40, 0, 10, 49), (0, 50, 11, 50)]
    points = [GroundControlPoint(*place) for place in places]
    image = write_image(tmp_path / "a.tif", noise(), gcps=points, crs="EPSG:4326", transform=None)
    classify(random_model(BANDS), [image], tmp_path / "map.tif")
    with rasterio.open(tmp_path / "map.tif") as found:
        assert [(p.row, p.col, p.x, p.y) for p in found.gcps[0]] == places
        assert found.gcps[1] == "EPSG:4326"


def test_a_new_map_does_not_inherit_the_old_ones_pyramids(tmp_path):
    stale = write_image(tmp_path / "map.tif.ovr", noise(1, 20, 25))
    classify(random_model(BANDS), [write_image(tmp_path / "a.tif", noise())], tmp_path / "map.tif")
    assert not stale.exists()


@pytest.fixture
def earlier_map(tmp_path):
    """An image, and a folder with a map that the test must leave as it is."""
    output = tmp_path / "out" / "map.tif"
    output.parent.mkdir()
    output.write_text("earlier")
    yield [write_image(tmp_path / "image.tif", noise(3, 900, 600))], output
    assert [(file.name, file.read_text()) for file in output.parent.iterdir()] == [
        ("map.tif", "earlier")
    ]


def test_an_interruption_leaves_nothing_behind(earlier_map, monkeypatch):
    calls, scores = iter(range(3)), Model.scores

    def interrupted_later(model, x):
        if next(calls, None) is None:
            raise Interrupted(signal.SIGINT)
        return scores(model, x)

    monkeypatch.setattr(Model, "scores", interrupted_later)
    with pytest.raises(Interrupted):
        classify(random_model(BANDS), *earlier_map, tiling=Tiling(256, 256, 256), layers=True)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("share", [0.001, 0.5, 0.99, 0.9999])
def test_a_full_disk_leaves_nothing_behind(tmp_path, earlier_map, threads, share):
    images, output = earlier_map
    classify(random_model(BANDS), images, tmp_path / "whole.tif")
    room = int((tmp_path / "whole.tif").stat().st_size * share)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(UserError, match="Cannot write"):
            classify(random_model(BANDS), images, output, threads=threads)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
