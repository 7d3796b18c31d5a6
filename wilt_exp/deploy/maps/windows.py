"""Cutting an image into windows that suit both its files and the map's tiles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from rasterio.windows import Window

from wilt_exp.data.raster.bands import Band
from wilt_exp.data.raster.grid import Grid

TILE = 256
_TALLEST = 4 * TILE
_READ_BYTES = 4 << 20
_RESULT_BYTES = 32 << 20


@dataclass(frozen=True)
class Tiling:
    """A window is one thread's task and whole tiles of the map. It is read in slices of rows."""

    height: int
    width: int
    slice_rows: int

    @classmethod
    def suited_to(cls, bands: Sequence[Band], grid: Grid, result_bytes: int) -> Self:
        """Whole blocks of the files where memory allows, so that each is decoded once.

        For a striped file that means the image's full width. `result_bytes` is for one pixel.
        """
        pixel_bytes = len(bands) * np.result_type(*(band.dtype for band in bands)).itemsize
        block_height, block_width = (max(band.block[side] for band in bands) for side in (0, 1))
        height = min(_whole(block_height, TILE), _TALLEST)
        unit = _whole(block_width, TILE)
        width = min(
            max(1, _READ_BYTES // (height * unit * pixel_bytes)) * unit,
            max(1, _RESULT_BYTES // (height * TILE * result_bytes)) * TILE,
        )
        return cls(height, width, max(1, _READ_BYTES // (min(width, grid.width) * pixel_bytes)))

    def windows(self, grid: Grid) -> Iterator[Window]:
        for top in range(0, grid.height, self.height):
            for left in range(0, grid.width, self.width):
                yield Window(
                    left,
                    top,
                    min(self.width, grid.width - left),
                    min(self.height, grid.height - top),
                )

    def slices(self, window: Window) -> Iterator[Window]:
        bottom = window.row_off + window.height
        for top in range(window.row_off, bottom, self.slice_rows):
            yield Window(window.col_off, top, window.width, min(self.slice_rows, bottom - top))


def _whole(size: int, unit: int) -> int:
    return -(-size // unit) * unit
