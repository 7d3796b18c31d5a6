"""An opened table: its column names, and its cells a piece at a time."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Protocol, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wilt_exp.base.arrays import Bools, Ints
from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.data.tables.cells import as_text, is_text
from wilt_exp.data.tables.faults import SCREENFUL, BadCell, BadCells
from wilt_exp.data.tables.options import MAX_COLUMNS, Decimal, Options
from wilt_exp.data.tables.orange import OrangeHeader
from wilt_exp.data.tables.spelling import label_key, listing, name_key, printable

_SUMMARIES = {"total", "totals", "grand total", "sum", "subtotal", "mean", "average", "summe"}


@dataclass(frozen=True)
class Piece:
    """Consecutive rows. Text is trimmed; other cells have the type that their file gave them."""

    columns: Sequence[pa.Array]
    rows: Ints
    """Each row's number as an editor or a spreadsheet shows it."""

    @classmethod
    def of_cells(cls, cells: Sequence[Sequence[str]], rows: Sequence[int], width: int) -> Self:
        columns = zip(*cells, strict=True) if cells else [()] * width
        return cls([pa.array(column, pa.string()) for column in columns], np.array(rows, np.int64))

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, kept: Bools) -> "Piece":
        if kept.all():
            return self
        mask = pa.array(kept)
        return Piece([column.filter(mask) for column in self.columns], self.rows[kept])

    def trimmed(self) -> "Piece":
        columns = [pc.utf8_trim_whitespace(c) if is_text(c) else c for c in self.columns]
        return Piece(columns, self.rows)

    def without_blank_rows(self) -> "Piece":
        filled = np.zeros(len(self), bool)
        for column in self.columns:
            if filled.all():
                break
            filled |= pc.binary_length(column).to_numpy() > 0
        return self.where(filled)


@dataclass(frozen=True)
class Column:
    """One column of a piece, which can say where a cell stands."""

    table: "OpenTable"
    place: int
    values: pa.Array
    rows: Ints

    @property
    def name(self) -> str:
        return self.table.names[self.place]

    @cached_property
    def text(self) -> pa.Array:
        return as_text(self.values)

    @cached_property
    def distinct_cells(self) -> int:
        return pc.count_distinct(self.text).as_py()

    def cell(self, index: int) -> str:
        return as_text(self.values.slice(index, 1))[0].as_py()

    def faults(self, bad: Bools, explain: Callable[[str], tuple[str, str]]) -> BadCells:
        """`explain` gives the problem with a cell's text, and the remedy."""
        indices = np.flatnonzero(bad)
        spellings = pc.dictionary_encode(self.text.take(indices)).indices.to_numpy()
        firsts = indices[np.unique(spellings, return_index=True)[1]]
        cells = []
        for index in np.union1d(firsts[:SCREENFUL], indices[: SCREENFUL + 1]).tolist():
            row = int(self.rows[index])
            where = f"{self.table.title}, row {row}, column {printable(self.name)}"
            cells.append(BadCell(row, where, *explain(self.cell(index))))
        return BadCells(cells)


@dataclass(eq=False, kw_only=True)
class OpenTable:
    title: str
    """The file, as messages name it."""
    names: list[str]
    pieces: Iterable[Piece]
    """Can be gone through once."""
    options: Options
    has_header: bool = True
    decimal: Decimal | None = None
    """The decimal mark, where the file as a whole shows it."""
    doubts_point: Literal["never", "beside whole numbers", "always"] = "never"
    """When `1.234` may be a thousand and more, in a column that does not show its mark."""
    declared: Mapping[int, tuple[str, ...] | None] = field(default_factory=dict)
    """By place, the categories that the file declares; None declares a number."""
    index: Collection[int] = ()
    """The places that hold a DataFrame's index."""
    orange: OrangeHeader = field(default_factory=OrangeHeader)
    summary_labels: Sequence[str] = ()
    """Classes and categories, such as `average`, that would otherwise mark a summary row."""
    remarks: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_width(len(self.names), self.title)

    def column(self, piece: Piece, place: int) -> Column:
        return Column(self, place, piece.columns[place], piece.rows)

    def find(self, name: str) -> int | None:
        """The place of the column spelled like this, or else nearly like this."""
        places = self._places.get(name_key(name), [])
        places = [place for place in places if self.names[place] == name] or places
        if len(places) > 1:
            numbers = " and ".join(str(place + 1) for place in places[:2])
            raise UserError(f"{self.title}: columns {numbers} are both named {name}. Rename one.")
        return places[0] if places else None

    def require(self, name: str, key: str) -> int:
        """The place of the column that a config key gives by name, or by position from 1."""
        place = self.find(name)
        if place is not None:
            return place
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        raise UserError(
            f"{self.title} has no column {name!r} for {key}.{suggestion(name, self.names)} "
            f"{self.describe_columns()}"
        )

    def describe_columns(self) -> str:
        if self.has_header:
            return f"Its columns are {listing(self.names, 40)}."
        return (
            f"It seems to have no header, so its columns are named 1 to {len(self.names)}; "
            f"if a row holds names, add {self.options.setting('header', 'ROW')}."
        )

    def stream(self) -> Iterator[Piece]:
        """The pieces that have rows, of which there is at least one."""
        filled = filter(len, self.pieces)
        held = next(filled, None)
        if held is None:
            raise UserError(f"{self.title} has no data rows. Check that it was saved in full.")
        for piece in filled:
            yield held
            held = piece
        yield self._without_summary(held)

    def read(self) -> Piece:
        pieces = list(self.stream())
        parts = zip(*(piece.columns for piece in pieces), strict=True)
        rows = np.concatenate([piece.rows for piece in pieces])
        return Piece([pa.concat_arrays(part) for part in parts], rows)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, name in enumerate(self.names):
            places[name_key(name)].append(place)
        return places

    def _without_summary(self, piece: Piece) -> Piece:
        """A spreadsheet's closing `Total` row would otherwise be a sample, and even a class."""
        first = piece.columns[0]
        if len(piece) < 3 or not is_text(first) or 0 in self.declared:
            return piece
        word = first[-1].as_py() or ""
        if not is_summary(word) or label_key(word) in map(label_key, self.summary_labels):
            return piece
        if first.index(word).as_py() < len(piece) - 1:
            return piece
        self.remarks.append(
            f"{self.title}: row {piece.rows[-1]} ({word}) is left out as a summary."
        )
        return piece.where(piece.rows != piece.rows[-1])


class InMemory(Protocol):
    """A table that is no file."""

    @property
    def name(self) -> str: ...

    def open(self, options: Options) -> OpenTable: ...


def is_summary(word: str) -> bool:
    return word.casefold().rstrip(":") in _SUMMARIES


def check_width(columns: int, title: str) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(
            f"{title} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Each sample must be a row, and each input a column."
        )
