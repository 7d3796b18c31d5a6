"""Where an image's pixels lie, and whether two images' pixels coincide."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from affine import Affine
from rasterio.crs import CRS
from rasterio.io import DatasetReader

from wilt_exp.base.arrays import Floats, Json
from wilt_exp.base.errors import UserError

_ALIGNED = 0.01
"""In pixels. Formats round their origins and pixel sizes differently."""
_SAME_CRS = 0.5
"""In pixels. Two spellings of a CRS may name realisations of a datum that lie a metre apart."""


@dataclass(frozen=True)
class Grid:
    name: str
    """The file, for messages."""
    height: int
    width: int
    transform: Affine
    crs: CRS | None
    control: Json = field(default_factory=dict)
    """The control points or RPCs of an image that is not rectified, as rasterio's options."""

    @classmethod
    def of(cls, dataset: DatasetReader, name: str) -> Self:
        points, their_crs = dataset.gcps
        control = {"rpcs": dataset.rpcs}
        if points and dataset.transform.is_identity:
            control |= {"gcps": points, "crs": their_crs or CRS(), "transform": None}
        return cls(
            name, dataset.height, dataset.width, dataset.transform, dataset.crs or None, control
        )

    @property
    def corners(self) -> Floats:
        """(4, 2) as column and row."""
        return np.array(
            [[0, 0], [self.width, 0], [0, self.height], [self.width, self.height]], float
        )

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        xs, ys = self.to_ground(self.corners).T
        return xs.min(), ys.min(), xs.max(), ys.max()

    def to_ground(self, points: Floats) -> Floats:
        """(points, 2) from column and row to x and y."""
        return _transformed(points, self.transform)

    def to_pixels(self, points: Floats) -> Floats:
        return _transformed(points, ~self.transform)

    def resized(self, height: int, width: int) -> "Grid":
        """The same ground in other pixels."""
        across, down = self.width / width, self.height / height
        a, b, c, d, e, f = self.transform[:6]
        transform = Affine(a * across, b * down, c, d * across, e * down, f)
        return Grid(self.name, height, width, transform, self.crs)

    def __str__(self) -> str:
        return (
            f"{self.name}: {self.width} × {self.height} pixels of "
            f"{self.transform.a:.10g} × {abs(self.transform.e):.10g}, "
            f"{extent_text(self.bounds)}, {crs_text(self.crs)}"
        )

    def require_same(self, other: "Grid") -> None:
        same_size = (other.height, other.width) == (self.height, self.width)
        if self.offset_of(other) != (0, 0) or not same_size:
            raise self._misaligned(other)

    def offset_of(self, other: "Grid") -> tuple[int, int]:
        """The row and column here of the other's first pixel. Their pixels must coincide."""
        require_both_or_neither(self.name, self.crs, other.name, other.crs)
        shifts = self.to_pixels(other.to_ground(other.corners)) - other.corners
        whole = np.round(shifts[0])
        if np.abs(shifts - whole).max() > _ALIGNED or not self._shares_crs_with(other):
            raise self._misaligned(other)
        return int(whole[1]), int(whole[0])

    def _shares_crs_with(self, other: "Grid") -> bool:
        if self.crs == other.crs:
            return True
        moved = reproject(self.to_ground(self.corners), other.crs, self.crs)
        if not np.isfinite(moved).all():
            return False
        return bool(np.abs(self.to_pixels(moved) - self.corners).max() < _SAME_CRS)

    def _misaligned(self, other: "Grid") -> UserError:
        return UserError(
            f"The grids do not align.\n  {self}\n  {other}\nResample one onto the other: "
            f"rio warp {other.name} aligned.tif --like {self.name}"
        )


def _transformed(points: Floats, by: Affine) -> Floats:
    return points @ np.array([[by.a, by.d], [by.b, by.e]]) + np.array([by.c, by.f])


def require_both_or_neither(name: str, crs: CRS | None, other: str, other_crs: CRS | None) -> None:
    if (crs is None) != (other_crs is None):
        raise UserError(
            f"A coordinate reference system is missing.\n  {name}: {crs_text(crs)}\n"
            f"  {other}: {crs_text(other_crs)}\nAssign {name if crs is None else other} its CRS, "
            "with rio edit-info --crs for an image or ogr2ogr -a_srs for vectors."
        )


def reproject(points: Floats, source: CRS, target: CRS) -> Floats:
    """(points, 2) as x and y. A point that the target cannot show becomes infinite."""
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        transformer = Transformer.from_crs(source.to_wkt(), target.to_wkt(), always_xy=True)
    except ProjError:
        raise UserError(
            f"No transformation leads from {crs_text(source)} to {crs_text(target)}. "
            "Give both files a standard CRS."
        ) from None
    return np.column_stack(transformer.transform(points[:, 0], points[:, 1]))


def crs_text(crs: CRS | None) -> str:
    if crs is None:
        return "no CRS"
    authority = crs.to_authority()
    return ":".join(authority) if authority else crs.to_proj4() or crs.to_wkt()


def extent_text(bounds: tuple[float, float, float, float]) -> str:
    left, bottom, right, top = bounds
    return f"x {left:.10g} to {right:.10g}, y {bottom:.10g} to {top:.10g}"
