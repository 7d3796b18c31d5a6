"""Reading several bands as one image, with the pixels as rows."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Self

import numpy as np
import rasterio
from rasterio.errors import RasterioIOError
from rasterio.windows import Window

from wilt_exp.base.arrays import Array, Bools, Floats
from wilt_exp.base.errors import UserError
from wilt_exp.data.raster.bands import Band, open_raster

_SPARE_CACHE_BYTES = 4 << 20
_FLOAT_NODATA_TOLERANCE = 4 * float(np.finfo(np.float32).eps)
"""Relative. Headers round a float's nodata value, so GDAL too compares it loosely."""


class Stack:
    """Open files. GDAL's handles are not thread-safe, so each thread needs a stack of its own."""

    def __init__(self, bands: Sequence[Band]) -> None:
        self.bands = bands
        self.dtype = np.result_type(*(band.dtype for band in bands))
        self._datasets = {path: open_raster(path) for path in {band.path for band in bands}}
        self._masked_files = {band.path: band.index for band in bands if band.has_mask}
        self._runs = list(_runs(bands))
        self._nodata = [list(_nodata_values(band)) for band in bands]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        for dataset in self._datasets.values():
            dataset.close()

    def read(self, window: Window) -> tuple[Array, Bools]:
        """The (pixels, bands) values, and the (pixels,) that a file's mask or alpha band hides."""
        shape = window.height, window.width
        values, hidden = np.empty((*shape, len(self.bands)), self.dtype), np.zeros(shape, bool)
        try:
            for path, indexes, places in self._runs:
                planes = values[:, :, places].transpose(2, 0, 1)
                self._datasets[path].read(indexes, window=window, out=planes)
            for path, index in self._masked_files.items():
                hidden |= self._datasets[path].read_masks(index, window=window) == 0
        except RasterioIOError as error:
            raise UserError(
                f"Cannot read {path}: {error.__cause__ or error} The file may be cut short or "
                "damaged. Copy it again."
            ) from None
        return values.reshape(-1, len(self.bands)), hidden.ravel()

    def is_nodata(self, values: Array, place: int) -> Bools:
        """(pixels,) whether band `place` of (pixels, bands) values holds no measurement."""
        column = np.ascontiguousarray(values[:, place])
        is_float = self.bands[place].dtype.startswith("float")
        missing = ~np.isfinite(column) if is_float else np.zeros(len(column), bool)
        for low, high in self._nodata[place]:
            missing |= column == low if low == high else (column >= low) & (column <= high)
        return missing

    def is_valid(self, values: Array, hidden: Bools) -> Bools:
        """(pixels,) whether every band has a value."""
        missing = hidden.copy()
        for place in range(len(self.bands)):
            missing |= self.is_nodata(values, place)
        return ~missing


def bounded_cache(bands: Sequence[Band], threads: int = 1, width: int = 0) -> rasterio.Env:
    """Room for a row of blocks, `width` pixels long, for each thread.

    GDAL's default is 5% of the machine's memory, which one pass over a large image would fill.
    """
    row = sum(b.block[0] * max(b.block[1], width) * np.dtype(b.dtype).itemsize for b in bands)
    return rasterio.Env(GDAL_CACHEMAX=_SPARE_CACHE_BYTES + threads * row)


def as_floats(values: Array) -> Floats:
    """In the narrowest float type that loses nothing."""
    return values.astype(np.result_type(values.dtype, np.float32), copy=False)


def category_codes(values: Floats, levels: Floats) -> Floats:
    """The place of each value among the `levels`; NaN for one that is not among them."""
    order = np.argsort(levels)
    places = order[np.searchsorted(levels[order], values).clip(max=len(levels) - 1)]
    return np.where(levels[places] == values, places, np.nan)


def _runs(bands: Sequence[Band]) -> Iterator[tuple[str, list[int], slice]]:
    """Neighbouring bands that one call can read."""
    start = 0
    for (path, _), run in groupby(bands, lambda band: (band.path, band.dtype)):
        indexes = [band.index for band in run]
        yield path, indexes, slice(start, start + len(indexes))
        start += len(indexes)


def _nodata_values(band: Band) -> Iterator[tuple[float, float]]:
    """The lowest and highest value that stands for each of the band's nodata values."""
    for value in (band.nodata, band.given_nodata):
        if value is None or not np.isfinite(value):
            continue
        if band.dtype.startswith("float"):
            largest, slack = float(np.finfo(band.dtype).max), abs(value) * _FLOAT_NODATA_TOLERANCE
            yield (
                min(max(value - slack, -largest), largest),
                max(min(value + slack, largest), -largest),
            )
        elif value == int(value):
            yield int(value), int(value)
