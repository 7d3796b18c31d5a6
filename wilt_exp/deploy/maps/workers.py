"""Threads that read and classify windows. GDAL, NumPy and our kernels all release the GIL."""

import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue
from typing import TypeAlias

from rasterio.windows import Window
from threadpoolctl import threadpool_limits

from wilt_exp.base.arrays import Array, Bools
from wilt_exp.base.threads import map_in_order
from wilt_exp.data.raster.bands import Band
from wilt_exp.data.raster.stack import Stack
from wilt_exp.deploy.maps.areas import PixelAreas
from wilt_exp.deploy.maps.pixels import Layers, PixelClassifier, PixelCounts
from wilt_exp.deploy.maps.windows import Tiling

Classified: TypeAlias = tuple[Window, Layers, PixelCounts]

_EARLY_BYTES = 160 << 20


class Workers:
    def __init__(
        self,
        classifier: PixelClassifier,
        bands: Sequence[Band],
        tiling: Tiling,
        areas: PixelAreas,
        on_progress: Callable[[int], None],
    ) -> None:
        self._classifier, self._bands, self._tiling, self._areas = classifier, bands, tiling, areas
        self._on_progress = on_progress
        self._stacks: SimpleQueue[Stack] = SimpleQueue()
        self._early: dict[Window, tuple[Array, Bools]] = {}
        self._stopped = threading.Event()

    def results(self, threads: int) -> Generator[Classified, None, None]:
        """In order, and only a few windows ahead of the writer, which bounds the memory."""
        windows = list(self._tiling.windows(self._areas.grid))
        threads = min(threads, len(windows))
        with ExitStack() as held:
            stacks = [held.enter_context(Stack(self._bands)) for _ in range(threads)]
            held.enter_context(threadpool_limits(1))
            if threads > 1:
                self._read_while_warming_up(stacks[0], windows)
            for stack in stacks:
                self._stacks.put(stack)
            yield from map_in_order(self._classify, windows, threads, self._stopped)

    def _read_while_warming_up(self, stack: Stack, windows: Sequence[Window]) -> None:
        """Loading a model's kernels takes as long as decoding a good part of a scene."""
        size = 0
        with ThreadPoolExecutor(1) as pool:
            ready = pool.submit(self._classifier.warm_up, stack.dtype)
            for rows in (rows for window in windows for rows in self._tiling.slices(window)):
                if ready.done() or size > _EARLY_BYTES:
                    break
                self._early[rows] = stack.read(rows)
                size += sum(array.nbytes for array in self._early[rows])
            ready.result()

    def _classify(self, window: Window) -> Classified:
        classifier, done = self._classifier, 0
        layers = classifier.empty_layers(window.height * window.width)
        counts = PixelCounts.empty(classifier.model)
        stack = self._stacks.get()
        try:
            for rows in self._tiling.slices(window):
                values, hidden = self._early.pop(rows) if rows in self._early else stack.read(rows)
                part, areas = layers[done : done + len(values)], self._areas.within(rows)
                counts.add(classifier.fill(part, stack, values, hidden, areas, self._advance))
                done += len(values)
        finally:
            self._stacks.put(stack)
        return window, layers, counts

    def _advance(self, pixels: int) -> None:
        if self._stopped.is_set():
            raise CancelledError
        self._on_progress(pixels)
