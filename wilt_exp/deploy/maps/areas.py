"""The ground that a pixel covers, which in degrees or in Mercator depends on where it lies."""

from dataclasses import dataclass
from typing import Self, cast

import numpy as np
from pyproj import CRS, Geod, Transformer
from rasterio.windows import Window

from wilt_exp.base.arrays import Floats
from wilt_exp.data.raster.grid import Grid

_TRUE_ENOUGH = 0.005
"""A projection that distorts areas less than this, as UTM does, gives its nominal pixel size."""
_LATTICE_ROWS, _LATTICE_COLUMNS = 1025, 33
_PROBE = 0.05
"""In pixels: half the side of the small square on which the ground's scale is measured."""


@dataclass(frozen=True, eq=False)
class PixelAreas:
    """In square metres: one number for all pixels, or a lattice over the grid to interpolate."""

    grid: Grid
    uniform: float | None = None
    lattice: Floats | None = None

    @classmethod
    def of(cls, grid: Grid) -> Self:
        """With neither a number nor a lattice if the grid is not tied to the ground."""
        if grid.crs is None or not (grid.crs.is_projected or grid.crs.is_geographic):
            return cls(grid)
        if grid.crs.is_projected:
            nominal = abs(grid.transform.determinant) * grid.crs.linear_units_factor[1] ** 2
            probes = _ground_areas(grid, 5, 5)
            if not (np.abs(probes / nominal - 1) > _TRUE_ENOUGH).any():
                return cls(grid, uniform=nominal)
        rows, columns = min(grid.height, _LATTICE_ROWS), min(grid.width, _LATTICE_COLUMNS)
        return cls(grid, lattice=_filled(_ground_areas(grid, rows, columns)))

    def within(self, window: Window) -> Floats | None:
        """(pixels,) in row order, where the areas vary."""
        if self.lattice is None:
            return None
        (top, bottom), (left, right) = window.toranges()
        rows = _interpolated(self.lattice, np.arange(top, bottom), self.grid.height)
        return _interpolated(rows.T, np.arange(left, right), self.grid.width).T.ravel()


def _interpolated(nodes: Floats, pixels: Floats, size: int) -> Floats:
    """Rows of `nodes`, which lie evenly from the first of `size` pixels to the last."""
    places = pixels * (len(nodes) - 1) / max(size - 1, 1)
    before = places.astype(np.intp)
    steps = np.diff(nodes, axis=0, append=nodes[-1:])
    return nodes[before] + (places - before)[:, None] * steps[before]


def _ground_areas(grid: Grid, rows: int, columns: int) -> Floats:
    """(rows, columns) on the CRS's own ellipsoid; NaN off the globe."""
    across = np.linspace(0.5, grid.width - 0.5, columns)
    down = np.linspace(0.5, grid.height - 0.5, rows)
    centres = np.dstack(np.meshgrid(across, down))
    crs = CRS.from_user_input(grid.crs)
    geodetic, ellipsoid = cast(CRS, crs.geodetic_crs), cast(Geod, crs.get_geod())
    angles = Transformer.from_crs(crs, geodetic, always_xy=True)
    radians = geodetic.axis_info[0].unit_conversion_factor
    major, minor = ellipsoid.a, ellipsoid.b

    def in_space(*shift: float) -> Floats:
        ground = grid.to_ground(centres + shift)
        longitude, latitude = np.array(angles.transform(ground[..., 0], ground[..., 1])) * radians
        # The reduced latitude, by which a meridian is (major * cos, minor * sin).
        reduced = np.arctan2(minor * np.sin(latitude), major * np.cos(latitude))
        ring, height = major * np.cos(reduced), minor * np.sin(reduced)
        return np.dstack([ring * np.cos(longitude), ring * np.sin(longitude), height])

    with np.errstate(invalid="ignore"):
        sides = (
            in_space(_PROBE, 0) - in_space(-_PROBE, 0),
            in_space(0, _PROBE) - in_space(0, -_PROBE),
        )
        return np.linalg.norm(np.cross(*sides), axis=2) / (2 * _PROBE) ** 2


def _filled(lattice: Floats) -> Floats:
    """Nodes off the globe take their nearest neighbour's value, for the pixels beside them."""
    if not np.isnan(lattice).any():
        return lattice
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(np.isnan(lattice), return_distances=False, return_indices=True)
    return lattice[tuple(nearest)]
