"""The pixels under shapes, at a cost that follows their area and not the image's."""

from collections.abc import Iterator

import numpy as np
import shapely

from wilt_exp.base.arrays import Array, Ints
from wilt_exp.data.raster.grid import Grid

_BOX_PIXELS = 1 << 14
# Off the centre by a hair, so that a centre on the border of two polygons goes to exactly one.
_CENTRE_X, _CENTRE_Y = 0.5 - 1e-6, 0.5 - 1e-7


def burn(shapes: Array, grid: Grid) -> tuple[Ints, Ints]:
    """Each pixel that holds a point or has its centre in a polygon, with the index of that shape.

    The shapes are in pixel coordinates.
    """
    parts, owners = _single_parts(shapes)
    kinds = shapely.get_type_id(parts)
    points, polygons = kinds == shapely.GeometryType.POINT, kinds == shapely.GeometryType.POLYGON
    columns, rows = np.floor(shapely.get_coordinates(parts[points])).astype(np.int64).T
    inside = (rows >= 0) & (rows < grid.height) & (columns >= 0) & (columns < grid.width)
    pixels, sites = [(rows * grid.width + columns)[inside]], [owners[points][inside]]
    shapely.prepare(parts[polygons])
    boxes = np.floor(shapely.bounds(parts[polygons]) + np.array([0, 0, 1, 1])).clip(
        0, [grid.width, grid.height] * 2
    )
    for polygon, owner, box in zip(parts[polygons], owners[polygons], boxes.tolist(), strict=True):
        for rows, columns in _covered(polygon, *map(int, box)):
            pixels.append(rows * grid.width + columns)
            sites.append(np.full(len(rows), owner))
    return np.concatenate(pixels), np.concatenate(sites)


def _single_parts(shapes: Array) -> tuple[Array, Ints]:
    """Twice, as a collection may hold multi-part shapes."""
    members, owners = shapely.get_parts(shapes, return_index=True)
    parts, of_member = shapely.get_parts(members, return_index=True)
    present = ~shapely.is_empty(parts)
    return parts[present], owners[of_member][present]


def _covered(
    polygon: shapely.Polygon, left: int, top: int, right: int, bottom: int
) -> Iterator[tuple[Ints, Ints]]:
    """Rows and columns. A large box is halved until the halves that miss the polygon fall away."""
    if (right - left) * (bottom - top) <= _BOX_PIXELS:
        xs, ys = np.arange(left, right) + _CENTRE_X, np.arange(top, bottom) + _CENTRE_Y
        rows, columns = np.nonzero(shapely.contains_xy(polygon, xs, ys[:, None]))
        yield rows + top, columns + left
    elif polygon.intersects(shapely.box(left, top, right, bottom)):
        if right - left > bottom - top:
            yield from _covered(polygon, left, top, (left + right) // 2, bottom)
            yield from _covered(polygon, (left + right) // 2, top, right, bottom)
        else:
            yield from _covered(polygon, left, top, right, (top + bottom) // 2)
            yield from _covered(polygon, left, (top + bottom) // 2, right, bottom)
