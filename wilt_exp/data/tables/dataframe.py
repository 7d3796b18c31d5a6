"""A pandas DataFrame as a table, with its columns' types and its index."""

import hashlib
from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wilt_exp.data.tables.cells import as_text, is_numeric, is_text, joined, plain
from wilt_exp.data.tables.options import Options
from wilt_exp.data.tables.table import OpenTable, Piece

Series: TypeAlias = "pd.Series[Any]"


@dataclass(frozen=True, eq=False, kw_only=True)
class FrameTable:
    """It stands wherever the path of a table can."""

    title: str
    """As messages name it."""
    names: list[str]
    piece: Piece
    declared: Mapping[int, tuple[str, ...]]
    """By place, the categories of the categorical columns."""
    index: Collection[int] = ()
    """The places of the index's levels. They come last, so that the columns keep their own."""

    name = "DataFrame"

    @classmethod
    def of(cls, frame: pd.DataFrame, title: str, used: Collection[int] | None = None) -> Self:
        """Without the index. The columns whose places are not among `used` are left blank."""
        columns, declared = [], {}
        for place, (_, series) in enumerate(frame.items()):
            is_used = used is None or place in used
            columns.append(_cells(series) if is_used else pa.nulls(len(frame)))
            if is_used and isinstance(series.dtype, pd.CategoricalDtype):
                present = pd.Series(series.cat.remove_unused_categories().cat.categories)
                labels = filter(None, as_text(_cells(present)).to_pylist())
                declared[place] = tuple(dict.fromkeys(labels))
        # Messages count the rows from 0, as `iloc` does.
        piece = Piece(columns, np.arange(len(frame)))
        return cls(title=title, names=column_names(frame), piece=piece, declared=declared)

    @classmethod
    def with_index(cls, frame: pd.DataFrame, title: str) -> Self:
        table = cls.of(frame, title)
        names, columns = list(table.names), list(table.piece.columns)
        for level, label in enumerate(frame.index.names):
            name = _level_name(level, frame.index.nlevels, names) if label is None else _name(label)
            # After `set_index(..., drop=False)` the column is there already.
            if name not in names:
                names.append(name)
                columns.append(_cells(pd.Series(frame.index.get_level_values(level))))
        return cls(
            title=title,
            names=names,
            piece=Piece(columns, table.piece.rows),
            declared=table.declared,
            index=range(len(table.names), len(names)),
        )

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.names, self.declared)).encode())
        for column in self.piece.columns:
            if is_numeric(column):
                numbers = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
                digest.update(numbers.data)
            else:
                text = as_text(column)
                digest.update(pc.binary_length(text).to_numpy().data)
                digest.update(joined(text))
        return digest.hexdigest()[:24]

    def open(self, options: Options) -> OpenTable:
        return OpenTable(
            title=self.title,
            names=list(self.names),
            pieces=[self.piece],
            options=options,
            declared=self.declared,
            index=self.index,
        )


def column_names(frame: pd.DataFrame) -> list[str]:
    return list(map(_name, frame.columns))


def _name(label: Hashable) -> str:
    """The levels of a column such as `("red", "mean")` are joined, as `red_mean`."""
    parts = label if isinstance(label, tuple) else (label,)
    return "_".join(filter(None, (str(part).strip() for part in parts)))


def _level_name(level: int, levels: int, taken: Sequence[str]) -> str:
    """As `reset_index` names it."""
    return "index" if levels == 1 and "index" not in taken else f"level_{level}"


def _cells(series: Series) -> pa.Array:
    """Numbers and booleans stay what they are, a duration is seconds, and the rest is text."""
    kind = series.dtype
    if isinstance(kind, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy()
        return _cells(pd.Series(kind.categories)).take(pa.array(codes, mask=codes < 0))
    if isinstance(kind, pd.SparseDtype):
        return _cells(pd.Series(series.to_numpy()))
    if isinstance(kind, pd.PeriodDtype):
        return _spelled(series.dt.start_time)
    if kind.kind == "m":
        return pa.array(series.dt.total_seconds())
    if kind.kind == "M" or isinstance(kind, pd.IntervalDtype):
        return _spelled(series)
    if kind == np.float16:
        series = series.astype(np.float32)
    with suppress(pa.ArrowException, TypeError, OverflowError):
        cells = plain(pa.array(series, from_pandas=True))
        return pc.utf8_trim_whitespace(cells) if is_text(cells) else cells
    # A column of Python objects may mix numbers and words.
    return pc.utf8_trim_whitespace(plain(pa.array(series.astype("str"))))


def _spelled(series: Series) -> pa.Array:
    """Each value by itself: pandas would spell a date in one way or another, to suit the others."""
    codes, values = pd.factorize(series)
    texts = [str(v).removesuffix(" 00:00:00") if isinstance(v, date) else str(v) for v in values]
    return pa.array(texts, pa.string()).take(pa.array(codes, mask=codes < 0))
