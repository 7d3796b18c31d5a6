"""Reading another table for inputs that are already fixed: a test file, or rows to classify."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from wilt_exp.arrays import Bools, Floats, Json
from wilt_exp.data.dataset import Input
from wilt_exp.data.tables.labels import UNKNOWN, Labels, as_input
from wilt_exp.data.tables.numbers import numbers
from wilt_exp.data.tables.options import Options
from wilt_exp.data.tables.reading import open_table
from wilt_exp.data.tables.spelling import listing
from wilt_exp.data.tables.table import Block, Table
from wilt_exp.errors import UserError

_LISTED_INPUTS = 100


def origin_of(table: Table) -> Json:
    """What later tables need to be read like this one."""
    width = None if table.has_header else len(table.names)
    return {"missing": table.options.missing, "headerless_columns": width}


def with_origin(options: Options, origin: Json) -> Options:
    """The training table's words for a missing value hold unless others are given."""
    missing = origin.get("missing")
    if options.missing is not None or missing is None:
        return options
    return replace(options, missing=tuple(missing))


def open_like(
    path: Path, options: Options, inputs: Sequence[Input], target: str, origin: Json
) -> Table:
    width = origin.get("headerless_columns")
    expected = (*(column.name for column in inputs), target) if width is None else ()
    table = open_table(path, replace(with_origin(options, origin), expected=expected))
    if width is None or table.has_header or len(table.names) == width:
        return table
    if len(table.names) != width - 1:
        raise UserError(
            f"{path} has no header and {len(table.names)} columns. It needs the {width} columns "
            f"of the training table, or {width - 1} without the class."
        )
    return replace(table, names=[str(n) for n in range(1, width + 1) if str(n) != target])


@dataclass(frozen=True)
class Matched:
    """Where a table holds each input."""

    table: Table
    inputs: Sequence[Input]
    places: list[int]

    @classmethod
    def by_name(cls, table: Table, inputs: Sequence[Input]) -> "Matched":
        places = {column.name: table.find(column.name) for column in inputs}
        absent = [name for name, place in places.items() if place is None]
        if absent:
            raise UserError(
                f"{table.title} lacks {listing(absent)}. The model needs "
                f"{listing(list(places), _LISTED_INPUTS)}. {table.describe_columns()}"
            )
        return cls(table, inputs, [place for place in places.values() if place is not None])

    def read(self, block: Block) -> tuple[Floats, Bools]:
        """(rows, inputs) values, and which of their NaNs are categories not seen in training."""
        x = np.empty((len(block), len(self.inputs)), order="F")
        unseen = np.zeros(x.shape, bool, order="F")
        for index, (wanted, place) in enumerate(zip(self.inputs, self.places, strict=True)):
            column = self.table.column(block, place)
            if wanted.categories is None:
                x[:, index] = numbers(column)
            else:
                codes = Labels.of(column, wanted.categories).codes(wanted.categories)
                x[:, index], unseen[:, index] = as_input(codes), codes == UNKNOWN
        return x, unseen
