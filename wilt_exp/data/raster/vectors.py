"""Labels from polygons and points: a site is a feature."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS

from wilt_exp.base.arrays import Array, Ints
from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.data.raster.burning import burn
from wilt_exp.data.raster.grid import (
    Grid,
    crs_text,
    extent_text,
    reproject,
    require_both_or_neither,
)
from wilt_exp.data.raster.sites import (
    Claims,
    check_class_count,
    check_pixel_count,
    number_text,
    sites_miss,
)
from wilt_exp.data.tables.spelling import counted, label_key, listing, natural_key


def vector_layers(path: Path) -> list[str]:
    """The layers that have geometries; none if this is not a vector file."""
    try:
        return [name for name, geometry in pyogrio.list_layers(path) if geometry is not None]
    except DataSourceError:
        return []


def read_vectors(path: Path, layer: str, target: str, grid: Grid) -> Claims:
    crs, shapes, values = _read_layer(path, layer, target)
    require_both_or_neither(grid.name, grid.crs, path.name, crs)
    classes, site_classes = _classes(values, f"{target} in {path.name}")
    usable = (site_classes >= 0) & ~shapely.is_missing(shapes) & ~shapely.is_empty(shapes)
    _check_shapes(shapes[usable], path, target)
    features = np.flatnonzero(usable)
    placed = _in_pixels(shapes[usable], crs, grid)
    frame = shapely.box(0, 0, grid.width, grid.height)
    on_image = shapely.intersects(frame, placed)
    if not on_image.any():
        extent = extent_text(shapely.total_bounds(shapes))
        raise sites_miss(grid, f"{path.name}: {extent}, {crs_text(crs)}")
    features, placed = features[on_image], placed[on_image]
    cut = ~shapely.covers(frame, placed)
    placed[cut] = shapely.intersection(placed[cut], frame)
    check_pixel_count(shapely.area(placed).sum(), path.name)
    pixels, owners = burn(placed, grid)
    if not len(pixels):
        raise UserError(
            f"No polygon of {path.name} covers the centre of a pixel of {grid}. "
            "Draw larger polygons, or use points."
        )
    fates = {
        "Left out, as without a class or a geometry": ~usable,
        "Left out, as outside the image": ~on_image,
        "Left out, as covering no pixel's centre": np.bincount(owners, None, len(placed)) == 0,
        "Cut at the edge of the image": cut,
    }
    remarks = [f"{fate}: {counted(int(n.sum()), 'site')}." for fate, n in fates.items() if n.any()]
    if crs != grid.crs:
        remarks.append(f"Sites were reprojected from {crs_text(crs)} to {crs_text(grid.crs)}.")
    return Claims(
        classes=classes,
        site_classes=site_classes,
        pixels=pixels,
        sites=features[owners],
        remarks=(*remarks,),
    )


def _read_layer(path: Path, layer: str, target: str) -> tuple[CRS | None, Array, Array]:
    try:
        fields = list(pyogrio.read_info(path, layer=layer)["fields"])
        matches = [f for f in fields if f == target] or [
            f for f in fields if f.casefold() == target.casefold()
        ]
        if not matches:
            raise UserError(
                f"{path.name} has no field {target!r}; it has {listing(fields) or 'none'}. "
                f"Set data.target to the one with the classes.{suggestion(target, fields)}"
            )
        meta, _, shapes, (values,) = pyogrio.raw.read(
            path, layer=layer, columns=matches[:1], force_2d=True
        )
    except (DataSourceError, DataLayerError) as error:
        raise UserError(f"Cannot read {path}: {error}") from None
    crs = CRS.from_user_input(meta["crs"]) if meta["crs"] else None
    return crs, shapely.from_wkb(shapes, on_invalid="fix"), values


def _classes(values: Array, what: str) -> tuple[tuple[str, ...], Ints]:
    """The class names in natural order, and each feature's class, or -1 if it has none.

    Names that differ only in case or in outer spaces are one class, spelt as it first was.
    """
    spellings: dict[str, str] = {}
    names = [spellings.setdefault(label_key(name), name) for name in _names(values)]
    classes = sorted(set(names) - {""}, key=lambda name: (natural_key(name), name))
    check_class_count(len(classes), what)
    places = {name: place for place, name in enumerate(classes)}
    return tuple(classes), np.array([places.get(name, -1) for name in names], np.intp)


def _names(values: Array) -> Iterator[str]:
    for value in values.tolist():
        if isinstance(value, float):
            yield number_text(value) if np.isfinite(value) else ""
        else:
            yield "" if value is None else str(value).strip()


def _check_shapes(shapes: Array, path: Path, target: str) -> None:
    if not len(shapes):
        raise UserError(f"No feature of {path.name} has both a geometry and a value for {target}.")
    if (shapely.get_dimensions(shapes) == 1).any():
        raise UserError(f"{path.name} holds lines. Buffer them into polygons, or use points.")


def _in_pixels(shapes: Array, crs: CRS | None, grid: Grid) -> Array:
    """Valid shapes with column and row as their x and y; None where the image's CRS fails."""
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    if crs != grid.crs:
        points = reproject(points, crs, grid.crs)
    lost = ~np.isfinite(points).all(axis=1)
    points[lost] = 0
    placed = shapely.set_coordinates(shapes.copy(), grid.to_pixels(points))
    placed[owners[lost]] = None
    invalid = ~shapely.is_valid(placed)
    placed[invalid] = shapely.make_valid(placed[invalid], method="structure", keep_collapsed=False)
    return placed
