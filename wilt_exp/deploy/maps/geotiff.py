"""Writing the map's files so that each appears whole or not at all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.io import DatasetWriter

from wilt_exp.base.atomic import atomically
from wilt_exp.data.raster.grid import Grid
from wilt_exp.deploy.maps.windows import TILE

COMPRESSION = {
    "compress": "deflate",
    "zlevel": 1,
    "tiled": True,
    "blockxsize": TILE,
    "blockysize": TILE,
}
_COMPANIONS = (".aux.xml", ".ovr", ".msk")


@contextmanager
def new_geotiff(
    path: Path, grid: Grid, bands: Sequence[str], dtype: np.dtype[Any], nodata: float, threads: int
) -> Iterator[DatasetWriter]:
    with atomically(path) as partial:
        # Opened by Python first, whose errors name their cause.
        partial.touch()
        with rasterio.open(
            partial,
            "w",
            driver="GTiff",
            height=grid.height,
            width=grid.width,
            count=len(bands),
            dtype=dtype,
            nodata=nodata,
            interleave="band",
            bigtiff="if_safer",
            num_threads=threads,
            **{"crs": grid.crs, "transform": grid.transform} | grid.control,
            **COMPRESSION,
        ) as dataset:
            dataset.descriptions = bands
            yield dataset
        _check_complete(partial)
        remove_companions(path)


def remove_companions(path: Path) -> None:
    """An earlier image's pyramids, names and statistics would be shown in place of a new one's."""
    for suffix in _COMPANIONS:
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _check_complete(path: Path) -> None:
    """GDAL only logs a write that fails in its own threads or on closing, as on a full disk."""
    size = path.stat().st_size
    with rasterio.open(path) as dataset:
        for band in dataset.indexes:
            for (row, column), _ in dataset.block_windows(band):
                offset, length = (
                    int(dataset.get_tag_item(f"BLOCK_{item}_{column}_{row}", "TIFF", band) or 0)
                    for item in ("OFFSET", "SIZE")
                )
                if not length or offset + length > size:
                    raise OSError("some tiles were not written")
