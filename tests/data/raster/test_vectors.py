import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Transformer
from rasterio.features import rasterize

from tests.scenes import (
    TRANSFORM,
    UTM,
    load,
    noise,
    on_ground,
    pixel_box,
    write_image,
    write_sites,
)
from wilt_exp.base.errors import UserError
from wilt_exp.data.raster import sites as limits
from wilt_exp.data.raster.burning import burn
from wilt_exp.data.raster.grid import Grid

TWO = [("oak", pixel_box(2, 3, 6, 8)), ("pine", pixel_box(20, 10, 23, 12))]


@pytest.fixture
def image(tmp_path):
    return write_image(tmp_path / "image.tif", noise(), nodata=0)


@given(st.integers(0, 2**32))
def test_polygons_cover_the_pixels_that_gdal_burns(seed):
    random = np.random.default_rng(seed)
    outer = shapely.concave_hull(shapely.multipoints(random.uniform(-50, 350, (12, 2))), 0.3)
    shape = outer.difference(shapely.Point(random.uniform(0, 300, 2)).buffer(40))
    pixels, _ = burn(np.array([shape]), Grid("image", 280, 300, TRANSFORM, None))
    assert np.array_equal(np.sort(pixels), np.flatnonzero(rasterize([shape], (280, 300))))


@pytest.mark.parametrize("suffix", ["shp", "gpkg", "geojson"])
def test_rows_hold_the_pixels_under_the_sites(tmp_path, image, suffix):
    data = load(image, write_sites(tmp_path / f"sites.{suffix}", TWO))
    rows, columns = data.ids["pixel_row"], data.ids["pixel_column"]
    assert data.classes == ("oak", "pine")
    assert np.array_equal(data.x, noise()[:, rows, columns].T)
    assert set(zip(rows[data.y == 1], columns[data.y == 1], strict=True)) == {
        (row, column) for row in (10, 11) for column in (20, 21, 22)
    }
    assert np.array_equal(data.ids["site"], data.y + 1)
    assert np.array_equal(data.coordinates, np.column_stack([columns, rows]))
    assert data.remarks == ("Pixels (and sites) per class: oak 20 (1), pine 6 (1).",)


def test_sites_in_degrees_are_reprojected(tmp_path, image):
    to_degrees = Transformer.from_crs(UTM, 4326, always_xy=True).transform
    moved = [(name, shapely.transform(box, to_degrees, interleaved=False)) for name, box in TWO]
    data = load(image, write_sites(tmp_path / "degrees.geojson", moved, crs="EPSG:4326"))
    assert data.digest == load(image, write_sites(tmp_path / "utm.gpkg", TWO)).digest
    assert "Sites were reprojected from EPSG:4326 to EPSG:32617." in data.remarks


def test_points_take_their_pixels_and_numbers_sort_as_numbers(tmp_path, image):
    places = [(10.0, 0.1, 0.1), (0.0, 49.9, 39.9), (2.0, 7.5, 3.2), (np.nan, 1, 1), (2.0, 60, 3)]
    points = [(label, on_ground(shapely.Point(x, y))) for label, x, y in places]
    data = load(image, write_sites(tmp_path / "points.gpkg", points))
    assert data.classes == ("0", "2", "10")
    assert data.coordinates.tolist() == [[0, 0], [7, 3], [49, 39]]
    assert data.y.tolist() == [2, 1, 0]
    assert "Left out, as without a class or a geometry: 1 site." in data.remarks


def test_everything_left_out_is_reported(tmp_path):
    values = noise()
    values[1, 30:, :10] = 0
    sites = [
        ("oak", pixel_box(0, 0, 4, 4)),
        ("pine", pixel_box(2, 2, 6, 6)),
        ("Oak ", pixel_box(48, 0, 55, 2)),
        ("oak", pixel_box(60, 0, 70, 5)),
        ("pine", pixel_box(10.1, 10.1, 10.3, 10.3)),
        ("ash", pixel_box(0, 32, 3, 35)),
    ]
    image = write_image(tmp_path / "image.tif", values, nodata=0)
    assert load(image, write_sites(tmp_path / "sites.gpkg", sites)).remarks == (
        "Pixels (and sites) per class: oak 16 (2), pine 12 (1).",
        "Left out, as outside the image: 1 site.",
        "Left out, as covering no pixel's centre: 1 site.",
        "Cut at the edge of the image: 1 site.",
        "Left out, as claimed by two classes: 4 pixels.",
        "Left out, as masked: 9 pixels (most in band2).",
        "Class ash is not in the model: all its pixels are masked in band2.",
    )


def test_overlapping_sites_of_a_class_are_one_and_so_are_a_features_parts(tmp_path, image):
    parts = shapely.MultiPolygon([pixel_box(0, 20, 2, 22), pixel_box(30, 30, 32, 32)])
    sites = [("a", pixel_box(0, 0, 4, 4)), ("b", parts), ("a", pixel_box(3, 3, 6, 6))]
    data = load(image, write_sites(tmp_path / "sites.gpkg", sites))
    assert np.bincount(data.groups).tolist() == [16 + 9 - 1, 8]


def test_a_border_through_pixel_centres_gives_each_pixel_to_one_side(tmp_path, image):
    sites = [("a", pixel_box(0, 0, 2.5, 4)), ("b", pixel_box(2.5, 0, 5, 4))]
    assert len(load(image, write_sites(tmp_path / "sites.gpkg", sites)).y) == 20


def test_a_polygon_that_crosses_itself_keeps_both_loops(tmp_path, image):
    bow = on_ground(shapely.Polygon([(30, 20), (40, 30), (40, 20), (30, 30)]))
    data = load(image, write_sites(tmp_path / "sites.gpkg", [TWO[0], ("pine", bow)]))
    columns = data.ids["pixel_column"][data.ids["site"] == 2]
    assert (columns.min(), columns.max()) == (30, 39)


def test_one_of_several_layers_must_be_chosen(tmp_path, image):
    path = write_sites(tmp_path / "sites.gpkg", TWO, layer="spring")
    write_sites(path, [("elm", TWO[0][1]), ("fir", TWO[1][1])], layer="autumn")
    with pytest.raises(UserError, match=r"layers spring, autumn\. Set data\.layer"):
        load(image, path)
    assert load(image, path, layer="autumn").classes == ("elm", "fir")


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize(
    ("sites", "options", "message"),
    [
        (TWO, {"crs": None}, r"missing\.\n  image.tif: EPSG:32617\n  sites.gpkg: no CRS"),
        (TWO, {"crs": "EPSG:32618"}, r"lies on the image\.\n.*EPSG:32617\n.*x 500020.*EPSG:32618"),
        (TWO, {"crs": "EPSG:4326"}, "No training site lies on the image"),
        (TWO, {"field": "klass"}, "no field 'class'.*Did you mean klass"),
        (TWO[:1], {}, "two classes, and only oak has pixels"),
        ([("a", pixel_box(1.1, 1.1, 1.2, 1.2))], {}, "covers the centre of a pixel"),
        ([("a", pixel_box(1, 1, 5, 5).exterior)], {}, "holds lines"),
        ([("", TWO[0][1])], {}, "has both a geometry and a value"),
    ],
)
def test_unusable_sites_are_refused(tmp_path, image, sites, options, message):
    with pytest.raises(UserError, match=message):
        load(image, write_sites(tmp_path / "sites.gpkg", sites, **options))


def test_too_many_pixels_are_refused(tmp_path, image, monkeypatch):
    monkeypatch.setattr(limits, "MOST_PIXELS", 25)
    with pytest.raises(UserError, match="more than 25 pixels"):
        load(image, write_sites(tmp_path / "sites.gpkg", TWO))
