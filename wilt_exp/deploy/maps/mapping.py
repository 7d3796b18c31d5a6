"""A whole image, window by window on several threads, into a GeoTIFF."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue

import numpy as np
from rasterio.io import DatasetWriter
from rasterio.windows import Window
from threadpoolctl import threadpool_limits

from wilt_exp.arrays import Ints
from wilt_exp.atomic import atomically
from wilt_exp.console import progress_bar
from wilt_exp.data.raster.bands import Band
from wilt_exp.data.raster.grid import Grid
from wilt_exp.data.raster.pictures import preview_shape, preview_step
from wilt_exp.data.raster.stack import Stack, bounded_cache
from wilt_exp.deploy.maps.areas import PixelAreas
from wilt_exp.deploy.maps.geotiff import new_geotiff
from wilt_exp.deploy.maps.legend import Legend
from wilt_exp.deploy.maps.outcome import Outcome
from wilt_exp.deploy.maps.pixels import Layers, PixelClassifier, Tally
from wilt_exp.deploy.maps.windows import Tiling
from wilt_exp.models.saved import Model


@dataclass(frozen=True)
class MapFiles:
    """The map, and the files that take their names from it."""

    classes: Path
    with_scores: bool = False
    with_confidence: bool = False

    @property
    def scores(self) -> Path | None:
        return self._beside("scores") if self.with_scores else None

    @property
    def confidence(self) -> Path | None:
        return self._beside("confidence") if self.with_confidence else None

    @property
    def names(self) -> Path:
        return Path(f"{self.classes}.aux.xml")

    @property
    def quicklook(self) -> Path:
        return self.classes.with_suffix(".png")

    def __iter__(self) -> Iterator[Path]:
        every = (self.classes, self.names, self.scores, self.confidence, self.quicklook)
        return (path for path in every if path)

    def _beside(self, word: str) -> Path:
        return self.classes.with_suffix(f".{word}{self.classes.suffix}")


def write_map(
    model: Model,
    grid: Grid,
    bands: Sequence[Band],
    files: MapFiles,
    threads: int,
    tiling: Tiling | None = None,
) -> Outcome:
    """`bands` holds one band for each input of the model."""
    floats = len(model.classes) * files.with_scores + files.with_confidence
    tiling = tiling or Tiling.suited_to(bands, grid, 2 + 4 * floats)
    legend, areas, tally = Legend.of(model.classes), PixelAreas.of(grid), Tally.empty(model)
    preview = np.empty(preview_shape(grid), legend.codes.dtype)
    with ExitStack() as held:
        held.enter_context(bounded_cache(bands, threads, min(tiling.width, grid.width)))
        writers = _open_writers(held, files, grid, legend, threads)
        bar = held.enter_context(progress_bar())
        task = bar.add_task("Classifying", total=grid.height * grid.width)
        crew = _Crew(model, bands, files, tiling, areas, lambda pixels: bar.advance(task, pixels))
        for window, layers, counted in held.enter_context(closing(crew.results(grid, threads))):
            _write_window(writers, window, layers)
            _add_to_preview(preview, preview_step(grid), window, layers.codes)
            tally.add(counted)
    with atomically(files.names) as partial:
        partial.write_bytes(legend.sidecar(tally.pixels))
    return Outcome.of(legend, tally, areas, preview)


class _Crew:
    """Threads that read and classify windows. GDAL, NumPy and our kernels all release the GIL."""

    def __init__(
        self,
        model: Model,
        bands: Sequence[Band],
        files: MapFiles,
        tiling: Tiling,
        areas: PixelAreas,
        on_progress: Callable[[int], None],
    ) -> None:
        self._bands, self._files, self._tiling, self._areas = bands, files, tiling, areas
        self._on_progress = on_progress
        self._classifier = PixelClassifier(model, self._advance)
        self._stacks: SimpleQueue[Stack] = SimpleQueue()
        self._stopped = threading.Event()

    def results(
        self, grid: Grid, threads: int
    ) -> Generator[tuple[Window, Layers, Tally], None, None]:
        """In order, and only a few windows ahead of the writer, which bounds the memory."""
        windows = list(self._tiling.windows(grid))
        threads = min(threads, len(windows))
        pending: deque[Future[tuple[Window, Layers, Tally]]] = deque()
        with ExitStack() as held:
            for _ in range(threads):
                self._stacks.put(held.enter_context(Stack(self._bands)))
            held.enter_context(threadpool_limits(1))
            pool = held.enter_context(ThreadPoolExecutor(threads))
            held.callback(self._stopped.set)
            for window in windows:
                pending.append(pool.submit(self._classify, window))
                if len(pending) > threads + 1:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def _classify(self, window: Window) -> tuple[Window, Layers, Tally]:
        classifier, files = self._classifier, self._files
        layers = Layers.empty(
            window.height * window.width,
            classifier.legend,
            scores=files.with_scores,
            confidence=files.with_confidence,
        )
        tally, done = Tally.empty(classifier.model), 0
        stack = self._stacks.get()
        try:
            for rows in self._tiling.slices(window):
                values, hidden = stack.read(rows)
                part = layers[done : done + len(values)]
                tally.add(classifier.fill(part, stack, values, hidden, self._areas.within(rows)))
                done += len(values)
        finally:
            self._stacks.put(stack)
        return window, layers, tally

    def _advance(self, pixels: int) -> None:
        if self._stopped.is_set():
            raise CancelledError
        self._on_progress(pixels)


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
    extras = ((files.scores, legend.classes), (files.confidence, ["confidence"]))
    return [classes] + [
        held.enter_context(new_geotiff(path, grid, names, np.dtype(np.float32), np.nan, threads))
        for path, names in extras
        if path
    ]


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
