"""Labels from a raster: a site is a connected patch of one class."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from wilt_exp.base.arrays import Array, Ints
from wilt_exp.base.errors import UserError
from wilt_exp.data.raster.bands import Band, describe_images
from wilt_exp.data.raster.grid import Grid
from wilt_exp.data.raster.sites import (
    Claims,
    check_class_count,
    check_pixel_count,
    lowest_connected,
    number_text,
    sites_miss,
)
from wilt_exp.data.raster.stack import Stack, bounded_cache
from wilt_exp.data.tables.spelling import counted

_WINDOW_PIXELS = 1 << 22


def read_label_raster(path: Path, grid: Grid, unlabelled: float | None) -> Claims:
    own, bands = describe_images([path])
    if len(bands) != 1:
        raise UserError(f"{path} has {len(bands)} bands. data.labels needs one band of classes.")
    top, left = grid.offset_of(own)
    band = replace(bands[0], given_nodata=unlabelled)
    rows, columns, values = _labelled_pixels(band, own)
    _check_values(values, own)
    rows, columns = rows + top, columns + left
    inside = (rows >= 0) & (rows < grid.height) & (columns >= 0) & (columns < grid.width)
    if not inside.any():
        raise sites_miss(grid, str(own))
    levels, y = np.unique(values[inside], return_inverse=True)
    check_class_count(len(levels), own.name)
    pixels = rows[inside] * grid.width + columns[inside]
    firsts, sites = np.unique(_patches(pixels, y, grid.width), return_inverse=True)
    outside = f"Left out, as outside the image: {counted(int((~inside).sum()), 'labelled pixel')}."
    return Claims(
        classes=tuple(map(number_text, levels)),
        site_classes=y[firsts],
        pixels=pixels,
        sites=sites,
        remarks=() if inside.all() else (outside,),
    )


def _labelled_pixels(band: Band, grid: Grid) -> tuple[Ints, Ints, Array]:
    """Rows, columns and values, in row order."""
    step = max(1, _WINDOW_PIXELS // grid.width // band.block[0]) * band.block[0]
    found, count = [], 0
    with bounded_cache([band]), Stack([band]) as stack:
        for top in range(0, grid.height, step):
            values, hidden = stack.read(Window(0, top, grid.width, min(step, grid.height - top)))
            places = np.flatnonzero(stack.is_valid(values, hidden))
            if len(places) == len(values) and band.nodata is band.given_nodata is None:
                _refuse_zero_background(values, grid)
            found.append((places + top * grid.width, values[places, 0]))
            count += len(places)
            check_pixel_count(count, grid.name)
    pixels, values = map(np.concatenate, zip(*found, strict=True))
    return pixels // grid.width, pixels % grid.width, values


def _refuse_zero_background(values: Array, grid: Grid) -> None:
    if np.count_nonzero(values) < len(values) / 2:
        raise UserError(
            f"{grid.name} declares no nodata value and is mostly 0. If 0 means unlabelled, add "
            "data.unlabelled=0. If it is a class, give an unused value: data.unlabelled=-1"
        )


def _check_values(values: Array, grid: Grid) -> None:
    if not len(values):
        raise UserError(f"Every pixel of {grid.name} is nodata. Give a raster that holds labels.")
    if values.dtype.kind == "f" and (fractions := values[values != np.round(values)]).size:
        raise UserError(
            f"{grid.name} holds {fractions[0]:g}, and classes must be whole numbers. "
            "If it was resampled, do that again with nearest neighbour."
        )


def _patches(pixels: Ints, y: Ints, width: int) -> Ints:
    """For each of these sorted pixels, the first one of its patch. Corners connect."""
    columns = pixels % width
    starts = np.ones(len(pixels), bool)
    starts[1:] = (np.diff(pixels) != 1) | (np.diff(y) != 0) | (columns[1:] == 0)
    runs = np.cumsum(starts) - 1
    # Two runs of neighbouring rows touch only if the first pixel of one touches the other.
    firsts = np.flatnonzero(starts)
    these, those = [], []
    for down in (-width, width):
        for across in (-1, 0, 1):
            wanted, column = pixels[firsts] + down + across, columns[firsts] + across
            found = np.searchsorted(pixels, wanted).clip(max=len(pixels) - 1)
            touch = (pixels[found] == wanted) & (columns[found] == column) & (y[found] == y[firsts])
            these.append(np.flatnonzero(touch))
            those.append(runs[found[touch]])
    return firsts[lowest_connected(len(firsts), np.concatenate(these), np.concatenate(those))][runs]
