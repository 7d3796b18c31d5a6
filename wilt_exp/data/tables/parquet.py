"""Parquet files, whose columns come with names and types."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from wilt_exp.base.errors import UserError
from wilt_exp.data.tables.cells import plain
from wilt_exp.data.tables.options import Options
from wilt_exp.data.tables.table import OpenTable, Piece

_PIECE_CELLS = 1 << 20


def open_parquet(path: Path, options: Options) -> OpenTable:
    with _explaining_faults(path):
        file = ParquetFile(path, pre_buffer=False)
    names = [name.strip() for name in file.schema_arrow.names]
    return OpenTable(title=str(path), names=names, pieces=_pieces(file, path), options=options)


def _pieces(file: ParquetFile, path: Path) -> Iterator[Piece]:
    first = 1
    with _explaining_faults(path), file:
        for batch in file.iter_batches(max(1024, _PIECE_CELLS // max(len(file.schema_arrow), 1))):
            yield Piece([plain(c) for c in batch.columns], first + np.arange(len(batch))).trimmed()
            first += len(batch)


@contextmanager
def _explaining_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"Cannot read {path} as Parquet: {error}. Write it again.") from None
