"""Reading another table for inputs that are already fixed: a test file, or rows to classify."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from wilt_exp.base.arrays import Bools, Floats, Ints
from wilt_exp.base.errors import UserError
from wilt_exp.data.dataset import Input
from wilt_exp.data.fill_values import fills_beyond
from wilt_exp.data.origin import Origin
from wilt_exp.data.tables.faults import map_gathering
from wilt_exp.data.tables.labels import UNKNOWN, Labels, as_input
from wilt_exp.data.tables.numbers import check_numbers, numbers_and_words
from wilt_exp.data.tables.options import Options
from wilt_exp.data.tables.reading import open_table
from wilt_exp.data.tables.spelling import BOOLEANS, listing
from wilt_exp.data.tables.table import Column, InMemory, OpenTable, Piece, is_summary

_LISTED_INPUTS = 100


def origin_of(table: OpenTable, inputs: Sequence[Input], classes: Sequence[str]) -> Origin:
    labels = chain(classes, *(column.categories or () for column in inputs))
    header = tuple(name for place, name in enumerate(table.names) if place not in table.index)
    return Origin(
        missing=table.options.missing,
        fill_values=table.options.fill_values,
        decimal=table.options.decimal or table.decimal,
        header=header if table.has_header else None,
        headerless_columns=None if table.has_header else len(table.names),
        summary_labels=tuple(filter(is_summary, labels)),
    )


def with_origin(options: Options, origin: Origin) -> Options:
    """The training table's words for a missing value hold unless others are given."""
    missing = origin.missing if options.missing is None else options.missing
    return replace(options, missing=missing, fill_values=origin.fill_values)


def open_like(
    source: Path | InMemory, options: Options, inputs: Sequence[Input], target: str, origin: Origin
) -> OpenTable:
    named = origin.headerless_columns is None
    expected = (*(column.name for column in inputs), target) if named else ()
    table = open_table(
        source, replace(with_origin(options, origin), target=target, expected=expected)
    )
    names = table.names if table.has_header else _names_by_position(table, target, origin)
    table = replace(table, names=names, summary_labels=origin.summary_labels)
    if table.doubts_point != "never" and origin.decimal:
        table.doubts_point = "always" if origin.decimal == "comma" else "never"
    return table


def _names_by_position(table: OpenTable, target: str, origin: Origin) -> list[str]:
    header, width = origin.header, origin.headerless_columns
    if header is not None and len(header) == len(table.names):
        table.remarks.append(
            f"{table.title} has no header, so its columns are taken to be those of the training "
            f"table: {listing(header)}."
        )
        return list(header)
    if width is None or width == len(table.names):
        return table.names
    if len(table.names) != width - 1:
        raise UserError(
            f"{table.title} has no header and {len(table.names)} columns. It needs the {width} "
            f"columns of the training table, or {width - 1} without the class."
        )
    return [str(n) for n in range(1, width + 1) if str(n) != target]


def fills_remark(inputs: Sequence[Input], counts: Ints) -> str:
    named = [f"{c.name} ({count:,})" for c, count in zip(inputs, counts, strict=True) if count]
    return f"Fill values such as -9999 count as missing: {listing(named)} (see data.fill_values)."


@dataclass(frozen=True)
class Values:
    x: Floats
    """(rows, inputs)"""
    unseen: Bools
    """Which NaNs of `x` are categories that training lacked."""
    fills: Bools
    """Which are fill values."""


@dataclass(frozen=True)
class Matched:
    """Where a table holds each input."""

    table: OpenTable
    inputs: Sequence[Input]
    places: list[int]
    low: Floats
    high: Floats
    """(inputs,) the training range."""

    @classmethod
    def by_name(
        cls, table: OpenTable, inputs: Sequence[Input], low: Floats, high: Floats
    ) -> "Matched":
        places = {column.name: table.find(column.name) for column in inputs}
        absent = [name for name, place in places.items() if place is None]
        if absent:
            raise UserError(
                f"{table.title} lacks {listing(absent)}. The model needs "
                f"{listing(list(places), _LISTED_INPUTS)}. {table.describe_columns()}"
            )
        found = [place for place in places.values() if place is not None]
        return cls(table, inputs, found, low, high)

    def read(self, piece: Piece) -> Values:
        x = np.empty((len(piece), len(self.inputs)), order="F")
        unseen, fills = np.zeros_like(x, bool), np.zeros_like(x, bool)

        def read_input(index: int) -> None:
            column = self.table.column(piece, self.places[index])
            categories = self.inputs[index].categories
            if categories is None:
                x[:, index], fills[:, index] = _numbers(column, self.low[index], self.high[index])
            else:
                codes = Labels.of(column, categories).codes(categories)
                x[:, index], unseen[:, index] = as_input(codes), codes == UNKNOWN

        map_gathering(read_input, range(len(self.inputs)))
        return Values(x, unseen, fills)


def _numbers(column: Column, low: Floats, high: Floats) -> tuple[Floats, Bools]:
    """The numbers, and which of their NaNs were fill values."""
    values, words = numbers_and_words(column)
    if words.any() and {low, high} <= {0, 1}:
        for word, digit in BOOLEANS.items():
            cells = pc.equal(pc.utf8_lower(column.text), word).to_numpy(zero_copy_only=False)
            values, words = np.where(cells, float(digit), values), words & ~cells
    fills = fills_beyond(values, low, high) & column.table.options.fill_values
    if fills.any():
        values = np.where(fills, np.nan, values)
    check_numbers(column, values, words)
    return values, fills
