import numpy as np
import pytest
import shapely
from affine import Affine
from pyproj import Geod, Transformer
from rasterio.crs import CRS
from rasterio.windows import Window

from wilt_exp.data.raster.grid import Grid
from wilt_exp.deploy.maps.areas import PixelAreas


def areas_of(crs, transform, height=1500, width=200):
    return PixelAreas.of(Grid("image", height, width, transform, crs and CRS.from_string(crs)))


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", Affine(0.01, 0, 10, 0, -0.01, 70)),
        ("EPSG:4326", Affine(0.01, 0.002, 179, 0.002, -0.01, 5)),
        ("EPSG:3857", Affine(1000, 0, 0, 0, -1000, 9e6)),
        ("EPSG:3413", Affine(5000, 0, -5e5, 0, -2000, 1e6)),
    ],
)
def test_areas_equal_the_geodesic_ones(crs, transform):
    areas = areas_of(crs, transform)
    outline = shapely.get_coordinates(shapely.box(120, 900, 190, 1400).segmentize(1))
    degrees = Transformer.from_crs(crs, 4326, always_xy=True).transform(
        *areas.grid.to_ground(outline).T
    )
    expected = abs(Geod(ellps="WGS84").polygon_area_perimeter(*degrees)[0])
    assert areas.within(Window(120, 900, 70, 500)).sum() == pytest.approx(expected, rel=1e-5)


def test_a_world_map_adds_up_to_the_earth():
    areas = areas_of("EPSG:4326", Affine(1, 0, -180, 0, -1, 90), 180, 360)
    assert areas.within(Window(0, 0, 360, 180)).sum() == pytest.approx(510_065_622e6, rel=1e-4)


def test_pixels_beside_the_edge_of_the_globe_have_an_area():
    areas = areas_of("+proj=ortho +ellps=WGS84", Affine(1e5, 0, -7e6, 0, -1e5, 7e6), 140, 140)
    assert np.isfinite(areas.within(Window(0, 0, 140, 140))).all()


def test_a_local_projection_gives_the_nominal_size_in_metres():
    assert areas_of("EPSG:32617", Affine(30, 0, 5e5, 0, -30, 4e6)).uniform == 900
    in_feet = areas_of("EPSG:2264", Affine(10, 0, 2e6, 0, -10, 7e5))
    assert in_feet.uniform == pytest.approx(100 * (1200 / 3937) ** 2)
