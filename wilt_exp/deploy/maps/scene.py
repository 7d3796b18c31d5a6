"""The map of the scene that a model was trained on, for its record."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from rasterio.windows import Window

from wilt_exp.base.arrays import Array, Bools
from wilt_exp.base.cores import available_cores
from wilt_exp.base.scenes import Photo, SceneMap
from wilt_exp.data.raster.bands import Band, describe_images
from wilt_exp.data.raster.grid import Grid
from wilt_exp.data.raster.pictures import embedded, preview_shape, preview_step
from wilt_exp.data.raster.stack import Stack, bounded_cache
from wilt_exp.deploy.maps.areas import PixelAreas
from wilt_exp.deploy.maps.mapping import MapFiles, write_map
from wilt_exp.deploy.maps.matching import match_bands
from wilt_exp.deploy.maps.pixels import PixelClassifier
from wilt_exp.deploy.maps.quicklook import write_quicklook
from wilt_exp.deploy.maps.summary import MapSummary
from wilt_exp.models.saved import Model

LARGEST_FULL_MAP = 4_000_000
"""In pixels. A larger scene gets only a quick-look, so that training stays quick."""
_STRETCH_PERCENTILES = (2, 98)


def draw_training_scene(
    model: Model, images: Sequence[Path], folder: Path
) -> tuple[Photo, SceneMap]:
    """Write map.png and, for a small scene, map.tif. Returns what the report shows of them."""
    grid, every_band = describe_images(images)
    bands, files = match_bands(model, every_band).bands, MapFiles(folder / "map.tif")
    complete = grid.height * grid.width <= LARGEST_FULL_MAP
    with bounded_cache(bands, width=grid.width), Stack(bands) as stack:
        values, hidden = _read_preview(stack, grid)
        shown = _shown_bands(model, bands)
        photo = _photo(values[:, shown], stack.is_valid(values, hidden), grid)
        if complete:
            summary = write_map(model, grid, bands, files, available_cores())
        else:
            summary = _from_preview(model, grid, stack, values, hidden)
    write_quicklook(summary, files.quicklook)
    drawn = SceneMap(
        picture=embedded(summary.picture),
        file=files.classes.name if complete else None,
        codes=summary.legend.codes.tolist(),
        pixels=summary.pixels.round().tolist(),
        hectares=None if summary.hectares is None else summary.hectares.tolist(),
        areas=summary.area_texts(),
        shares=summary.shares.tolist(),
    )
    return Photo(picture=embedded(photo, "webp"), bands=[bands[n].name for n in shown]), drawn


def _read_preview(stack: Stack, grid: Grid) -> tuple[Array, Bools]:
    """Evenly spaced pixels. GDAL's own decimation would take them from pyramids, which blend."""
    step, values, hidden = preview_step(grid), [], []
    for row in range(0, grid.height, step):
        row_values, row_hidden = stack.read(Window(0, row, grid.width, 1))
        values.append(row_values[::step].copy())
        hidden.append(row_hidden[::step].copy())
    return np.concatenate(values), np.concatenate(hidden)


def _from_preview(
    model: Model, grid: Grid, stack: Stack, values: Array, hidden: Bools
) -> MapSummary:
    """Classify only the preview's pixels, as a coarser image of the same ground."""
    height, width = preview_shape(grid)
    areas = PixelAreas.of(grid.resized(height, width))
    classifier = PixelClassifier(model)
    layers = classifier.empty_layers(len(values))
    counts = classifier.fill(
        layers, stack, values, hidden, areas.within(Window(0, 0, width, height))
    )
    summary = MapSummary.of(classifier.legend, counts, areas, layers.codes.reshape(height, width))
    return replace(summary, pixels=summary.pixels * (grid.height * grid.width / len(values)))


def _shown_bands(model: Model, bands: Sequence[Band]) -> list[int]:
    """Red, green and blue where the files say which they are, else the first three reversed.

    Most sensors number their bands from blue upwards.
    """
    for labels in ([band.name.casefold() for band in bands], [band.colour for band in bands]):
        if {"red", "green", "blue"} <= set(labels):
            return [labels.index(colour) for colour in ("red", "green", "blue")]
    numeric = model.frame.transform.numeric or [0]
    return numeric[2::-1] if len(numeric) >= 3 else numeric[:1]


def _photo(values: Array, valid: Bools, grid: Grid) -> Image.Image:
    """One or three bands, each stretched on its own; transparent where there is no data."""
    colours = np.zeros((len(values), 4), np.uint8)
    if valid.any():
        known = values[valid].astype(np.float64)
        low, high = np.percentile(known, _STRETCH_PERCENTILES, axis=0)
        stretched = ((known - low) / np.where(high > low, high - low, 1)).clip(0, 1)
        colours[valid, :3], colours[valid, 3] = 255 * np.sqrt(stretched), 255
    return Image.fromarray(colours.reshape(*preview_shape(grid), 4))
