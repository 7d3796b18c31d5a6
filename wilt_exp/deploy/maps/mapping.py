"""A whole image, window by window on several threads, into a GeoTIFF."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from wilt_exp.base.arrays import Ints
from wilt_exp.base.atomic import atomically
from wilt_exp.base.console import progress_bar
from wilt_exp.data.raster.bands import Band
from wilt_exp.data.raster.grid import Grid
from wilt_exp.data.raster.pictures import preview_shape, preview_step
from wilt_exp.data.raster.stack import bounded_cache
from wilt_exp.deploy.maps.areas import PixelAreas
from wilt_exp.deploy.maps.geotiff import new_geotiff
from wilt_exp.deploy.maps.legend import Legend
from wilt_exp.deploy.maps.marks import MARK
from wilt_exp.deploy.maps.pixels import Layers, PixelClassifier, PixelCounts
from wilt_exp.deploy.maps.summary import MapSummary
from wilt_exp.deploy.maps.windows import Tiling
from wilt_exp.deploy.maps.workers import Workers
from wilt_exp.models.saved import Model


@dataclass(frozen=True)
class MapFiles:
    """The map, and the files that take their names from it."""

    classes: Path
    with_scores: bool = False
    with_confidence: bool = False
    spares_png: bool = False
    """MAP.png is someone else's, so the quick-look is MAP.quicklook.png."""

    @property
    def scores(self) -> Path | None:
        return self.layer("scores") if self.with_scores else None

    @property
    def confidence(self) -> Path | None:
        return self.layer("confidence") if self.with_confidence else None

    @property
    def names(self) -> Path:
        return Path(f"{self.classes}.aux.xml")

    @property
    def png(self) -> Path:
        return self.classes.with_suffix(".png")

    @property
    def second_png(self) -> Path:
        return self.classes.with_suffix(".quicklook.png")

    @property
    def quicklook(self) -> Path:
        return self.second_png if self.spares_png else self.png

    def __iter__(self) -> Iterator[Path]:
        every = (self.classes, self.names, self.scores, self.confidence, self.quicklook)
        return (path for path in every if path)

    def layer(self, word: str) -> Path:
        return self.classes.with_suffix(f".{word}{self.classes.suffix}")


def write_map(
    model: Model,
    grid: Grid,
    bands: Sequence[Band],
    files: MapFiles,
    threads: int,
    tiling: Tiling | None = None,
) -> MapSummary:
    """`bands` holds one band for each input of the model."""
    floats = len(model.classes) * files.with_scores + files.with_confidence
    tiling = tiling or Tiling.suited_to(bands, grid, 2 + 4 * floats)
    classifier = PixelClassifier(model, files.with_scores, files.with_confidence)
    legend, areas, counts = classifier.legend, PixelAreas.of(grid), PixelCounts.empty(model)
    preview = np.empty(preview_shape(grid), legend.codes.dtype)
    with ExitStack() as held:
        held.enter_context(bounded_cache(bands, threads, min(tiling.width, grid.width)))
        writers = _open_writers(held, files, grid, legend, threads)
        bar = held.enter_context(progress_bar())
        task = bar.add_task("Classifying", total=grid.height * grid.width)
        workers = Workers(
            classifier, bands, tiling, areas, lambda pixels: bar.advance(task, pixels)
        )
        for window, layers, counted in held.enter_context(closing(workers.results(threads))):
            _write_window(writers, window, layers)
            _add_to_preview(preview, preview_step(grid), window, layers.codes)
            counts.add(counted)
    with atomically(files.names) as partial:
        partial.write_bytes(legend.sidecar(counts.pixels))
    return MapSummary.of(legend, counts, areas, preview)


def _open_writers(
    held: ExitStack, files: MapFiles, grid: Grid, legend: Legend, threads: int
) -> list[DatasetWriter]:
    """The map comes first, so that it is the last to take its name."""
    classes = held.enter_context(
        new_geotiff(files.classes, grid, ["class"], legend.codes.dtype, legend.nodata, threads)
    )
    classes.write_colormap(1, legend.colour_table())
    # Inside the file as well, for a map that is passed on without its sidecar.
    classes.update_tags(1, **{f"CLASS_{code}": name for code, name in legend.names().items()})
    writers = [classes]
    layers = {
        "scores": (files.scores, legend.classes),
        "confidence": (files.confidence, ["confidence"]),
    }
    for content, (path, names) in layers.items():
        if path:
            layer = new_geotiff(path, grid, names, np.dtype(np.float32), np.nan, threads)
            writers.append(held.enter_context(layer))
            writers[-1].update_tags(**{MARK: content})
    return writers


def _write_window(writers: Sequence[DatasetWriter], window: Window, layers: Layers) -> None:
    present = (a for a in (layers.codes, layers.scores, layers.confidence) if a is not None)
    for writer, planes in zip(writers, present, strict=True):
        writer.write(planes.reshape(-1, window.height, window.width), window=window)


def _add_to_preview(preview: Ints, step: int, window: Window, codes: Ints) -> None:
    top, left = -(-window.row_off // step), -(-window.col_off // step)
    picked = codes.reshape(window.height, window.width)[
        top * step - window.row_off :: step, left * step - window.col_off :: step
    ]
    preview[top : top + picked.shape[0], left : left + picked.shape[1]] = picked
