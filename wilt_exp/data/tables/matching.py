"""Reading another table for inputs that are already fixed: a test file, or rows to classify."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from wilt_exp.base.arrays import Bools, Floats
from wilt_exp.base.errors import UserError
from wilt_exp.data.dataset import Input
from wilt_exp.data.origin import Origin
from wilt_exp.data.tables.labels import UNKNOWN, Labels, as_input
from wilt_exp.data.tables.numbers import numbers
from wilt_exp.data.tables.options import Options
from wilt_exp.data.tables.reading import open_table
from wilt_exp.data.tables.spelling import listing
from wilt_exp.data.tables.table import OpenTable, Piece, is_summary

_LISTED_INPUTS = 100


def origin_of(table: OpenTable, inputs: Sequence[Input], classes: Sequence[str]) -> Origin:
    labels = chain(classes, *(column.categories or () for column in inputs))
    return Origin(
        missing=table.options.missing,
        decimal=table.options.decimal or table.decimal,
        header=tuple(table.names) if table.has_header else None,
        headerless_columns=None if table.has_header else len(table.names),
        summary_labels=tuple(filter(is_summary, labels)),
    )


def with_origin(options: Options, origin: Origin) -> Options:
    """The training table's words for a missing value hold unless others are given."""
    missing = origin.missing if options.missing is None else options.missing
    return replace(options, missing=missing)


def open_like(
    path: Path, options: Options, inputs: Sequence[Input], target: str, origin: Origin
) -> OpenTable:
    named = origin.headerless_columns is None
    expected = (*(column.name for column in inputs), target) if named else ()
    table = open_table(path, replace(with_origin(options, origin), expected=expected))
    names = table.names if table.has_header else _names_by_position(table, target, origin)
    return replace(
        table,
        names=names,
        doubts_point=origin.decimal == "comma" and not (options.decimal or table.decimal),
        summary_labels=origin.summary_labels,
    )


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


@dataclass(frozen=True)
class Matched:
    """Where a table holds each input."""

    table: OpenTable
    inputs: Sequence[Input]
    places: list[int]

    @classmethod
    def by_name(cls, table: OpenTable, inputs: Sequence[Input]) -> "Matched":
        places = {column.name: table.find(column.name) for column in inputs}
        absent = [name for name, place in places.items() if place is None]
        if absent:
            raise UserError(
                f"{table.title} lacks {listing(absent)}. The model needs "
                f"{listing(list(places), _LISTED_INPUTS)}. {table.describe_columns()}"
            )
        return cls(table, inputs, [place for place in places.values() if place is not None])

    def read(self, piece: Piece) -> tuple[Floats, Bools]:
        """(rows, inputs) values, and which of their NaNs are categories not seen in training."""
        x = np.empty((len(piece), len(self.inputs)), order="F")
        unseen = np.zeros(x.shape, bool, order="F")
        for index, (wanted, place) in enumerate(zip(self.inputs, self.places, strict=True)):
            column = self.table.column(piece, place)
            if wanted.categories is None:
                x[:, index] = numbers(column)
            else:
                codes = Labels.of(column, wanted.categories).codes(wanted.categories)
                x[:, index], unseen[:, index] = as_input(codes), codes == UNKNOWN
        return x, unseen
