"""Building the table of labelled pixels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from wilt_exp.base.arrays import Array, Bools, Floats, Ints
from wilt_exp.base.errors import UserError
from wilt_exp.data.dataset import Dataset, Input
from wilt_exp.data.origin import Origin
from wilt_exp.data.raster import RasterSource
from wilt_exp.data.raster.bands import (
    Band,
    describe_images,
    find_band,
    find_images,
    open_raster,
    with_nodata,
)
from wilt_exp.data.raster.grid import Grid
from wilt_exp.data.raster.label_raster import read_label_raster
from wilt_exp.data.raster.overview import CAVEAT, class_sizes_remark, describe_sites
from wilt_exp.data.raster.sites import Claims, Labelled, number_text, settle
from wilt_exp.data.raster.stack import Stack, as_floats, bounded_cache, category_codes
from wilt_exp.data.raster.vectors import read_vectors, vector_layers
from wilt_exp.data.tables.options import MAX_CATEGORIES
from wilt_exp.data.tables.positive import positive_last
from wilt_exp.data.tables.spelling import counted, listing

_TALLEST_READ = 1024


def sample_sites(source: RasterSource, name: str) -> Dataset:
    files = find_images(source.images)
    grid, every_band = describe_images(files)
    every_band = with_nodata(every_band, source.nodata)
    used, categorical = _chosen_bands(every_band, source)
    bands = [every_band[place] for place in used]
    claims = _read_labels(source, grid)
    labelled, contested = settle(claims)
    values, missing = _read_pixels(bands, grid, labelled.pixels)
    valid = missing.sum(axis=1) == 0
    remarks = (*claims.remarks, *_losses(claims, labelled, contested, bands, missing))
    labelled = labelled.where(valid)
    classes, y = _remaining_classes(claims.classes, labelled.y, source, remarks)
    inputs, x = _coded(bands, as_floats(values[valid]), [place in categorical for place in used])
    rows, columns = np.divmod(labelled.pixels, grid.width)
    scene = describe_sites(grid, inputs, classes, x, Labelled(labelled.pixels, labelled.sites, y))
    return Dataset(
        name=name,
        inputs=inputs,
        target=source.target,
        classes=classes,
        x=x,
        y=y,
        source_rows=np.arange(1, len(y) + 1),
        groups=np.unique(labelled.sites, return_inverse=True)[1],
        coordinates=np.column_stack([columns, rows]).astype(np.float64),
        ids={"site": labelled.sites + 1, "pixel_row": rows, "pixel_column": columns},
        remarks=(class_sizes_remark(scene), *remarks),
        caveats=(CAVEAT,),
        origin=Origin(bands=tuple(band.remembered() for band in every_band), used=tuple(used)),
        scene=scene,
        images=tuple(files),
    )


def _chosen_bands(bands: Sequence[Band], source: RasterSource) -> tuple[list[int], set[int]]:
    """The places of the model's inputs, and of the categorical bands."""
    named = [find_band(bands, name, "data.features") for name in source.features or ()]
    categorical = {find_band(bands, name, "data.categorical") for name in source.categorical or ()}
    return list(dict.fromkeys(named or range(len(bands)))), categorical


def _read_labels(source: RasterSource, grid: Grid) -> Claims:
    path, *others = find_images([source.labels])
    if others:
        raise UserError(f"data.labels matches {len(others) + 1} files. Name one.")
    layers = vector_layers(path)
    if not layers:
        open_raster(str(path), "polygons, points or a label raster").close()
        return read_label_raster(path, grid, source.unlabelled)
    if source.layer in layers or (source.layer is None and len(layers) == 1):
        return read_vectors(path, source.layer or layers[0], source.target, grid)
    raise UserError(f"{path.name} has the layers {', '.join(layers)}. Set data.layer to one.")


def _read_pixels(bands: Sequence[Band], grid: Grid, pixels: Ints) -> tuple[Array, Bools]:
    """(pixels, bands) values and which are missing. Only blocks that hold a label are read."""
    rows, columns = np.divmod(pixels, grid.width)
    height = min(max(band.block[0] for band in bands), _TALLEST_READ)
    blocks = rows // height * grid.width + columns // max(band.block[1] for band in bands)
    order = np.argsort(blocks, kind="stable")
    starts = np.flatnonzero(np.diff(blocks[order], prepend=-1))
    with bounded_cache(bands), Stack(bands) as stack:
        values = np.empty((len(pixels), len(bands)), stack.dtype)
        hidden = np.empty(len(pixels), bool)
        for part in np.split(order, starts)[1:]:
            top, left = rows[part].min(), columns[part].min()
            down, across = rows[part] - top, columns[part] - left
            width = across.max() + 1
            block, block_hidden = stack.read(Window(left, top, width, down.max() + 1))
            places = down * width + across
            values[part], hidden[part] = block[places], block_hidden[places]
        missing = [
            stack.is_nodata(values, place) | (hidden & band.has_mask)
            for place, band in enumerate(bands)
        ]
    return values, np.column_stack(missing)


def _losses(
    claims: Claims, labelled: Labelled, contested: int, bands: Sequence[Band], missing: Bools
) -> list[str]:
    """Sentences on the pixels and the whole classes that cannot be used."""

    def culprits(among: Bools) -> str:
        counts = missing[among].sum(axis=0)
        worst = [band.name for band, n in zip(bands, counts, strict=True) if n == counts.max()]
        return "every band" if len(worst) == len(bands) > 1 else listing(worst)

    masked = missing.sum(axis=1) > 0
    remarks = []
    if contested:
        remarks.append(f"Left out, as claimed by two classes: {counted(contested, 'pixel')}.")
    if masked.any():
        count = counted(int(masked.sum()), "pixel")
        remarks.append(f"Left out, as masked: {count} (most in {culprits(masked)}).")
    for lost in np.setdiff1d(np.arange(len(claims.classes)), labelled.y[~masked]):
        own = labelled.y == lost
        why = f"all its pixels are masked in {culprits(own)}" if own.any() else "no pixel is left"
        remarks.append(f"Class {claims.classes[lost]} is not in the model: {why}.")
    return remarks


def _remaining_classes(
    classes: tuple[str, ...], y: Ints, source: RasterSource, remarks: Sequence[str]
) -> tuple[tuple[str, ...], Ints]:
    """The classes that have pixels, and each pixel's place among them."""
    present, counts = np.unique(y, return_counts=True)
    names = [classes[place] for place in present]
    if len(names) < 2:
        found = f"only {names[0]} has" if names else "none has"
        raise UserError(" ".join([f"Training needs two classes, and {found} pixels.", *remarks]))
    sizes = dict(zip(names, counts.tolist(), strict=True))
    kept = positive_last(sizes, source.positive, Path(source.labels).name)
    return kept, np.array([kept.index(name) if name in sizes else -1 for name in classes])[y]


def _coded(
    bands: Sequence[Band], x: Floats, categorical: Sequence[bool]
) -> tuple[tuple[Input, ...], Floats]:
    inputs = [Input(band.name) for band in bands]
    for place in np.flatnonzero(categorical).tolist():
        levels = np.unique(x[:, place])
        if len(levels) > MAX_CATEGORIES:
            raise UserError(
                f"{bands[place].name} has {len(levels):,} different values, and the limit is "
                f"{MAX_CATEGORIES:,} categories. Take it out of data.categorical."
            )
        inputs[place] = Input(bands[place].name, tuple(map(number_text, levels)))
        x[:, place] = category_codes(x[:, place], levels)
    return tuple(inputs), x
