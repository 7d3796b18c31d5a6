"""Finding the header among the first rows of a text file or a sheet."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from wilt_exp.base.errors import UserError
from wilt_exp.data.tables.numbers import MISSING_NUMBERS, decimal_of, is_number
from wilt_exp.data.tables.options import Decimal, Options
from wilt_exp.data.tables.orange import OrangeHeader, orange_header
from wilt_exp.data.tables.spelling import counted, name_key
from wilt_exp.data.tables.table import check_width

_SAMPLE_ROWS = 300
_SAMPLE_CELLS = 60_000


class Row(NamedTuple):
    number: int
    cells: list[str]
    last_line: int
    """Differs from `number` where a quoted cell holds a line break."""


@dataclass(frozen=True)
class Layout:
    names: list[str]
    has_header: bool
    skipped: int
    """The number of lines above the data."""
    decimal: Decimal | None
    remarks: list[str]
    orange: OrangeHeader = field(default_factory=OrangeHeader)


def sample(rows: Iterable[Row]) -> list[Row]:
    """The first rows that are not blank; fewer of them if they are long."""
    taken, cells = [], 0
    for row in rows:
        if any(row.cells):
            taken.append(row)
            cells += len(row.cells)
            if len(taken) == _SAMPLE_ROWS or cells > _SAMPLE_CELLS:
                break
    return taken


def find_layout(every_row: Iterable[Row], options: Options, title: str) -> Layout:
    number = options.header_row
    rows = sample(row for row in every_row if number is None or row.number >= number)
    if number is not None and (not rows or rows[0].number != number):
        setting = options.setting("header", str(number))
        raise UserError(f"{title} has no names in row {number}. Check {setting}.")
    if not rows:
        raise UserError(f"{title} is empty. Check that it was saved in full.")
    width = usual_width([row.cells for row in rows])
    check_width(width, title)
    if options.header is not False and (layout := _orange_layout(rows, options)):
        return layout
    shape = _Shape(rows, width, options)
    header = rows[0] if number else shape.header()
    if header is None:
        first = shape.first_row()
        body, skipped = rows[rows.index(first) :], first.number - 1
        names = [str(place + 1) for place in range(max(_reach(row.cells) for row in body))]
    else:
        first, body, skipped = header, rows[rows.index(header) + 1 :], header.last_line
        names = _names(header.cells, body, options)
    above = rows.index(first)
    remarks = [f"{title}: skipped {counted(above, 'row')} above the table."] if above else []
    if header and body and shape.holds_units(body[0]):
        skipped = body[0].last_line
        remarks.append(f"{title}: row {body[0].number} is left out as a row of units.")
    decimal = decimal_of([cell for row in body for cell in row.cells])
    return Layout(names, header is not None, skipped, decimal, remarks)


def _orange_layout(rows: Sequence[Row], options: Options) -> Layout | None:
    if len(rows) < 3 or rows[1].number != rows[0].number + 1:
        return None
    names, types, third = rows[:3]
    # The row of parts may be blank, and is then not among the rows.
    orange = orange_header(types.cells, third.cells if third.number == types.number + 1 else ())
    if orange is None:
        return None
    body = [row for row in rows if row.number > types.number + 1]
    decimal = decimal_of([cell for row in body for cell in row.cells])
    return Layout(_names(names.cells, body, options), True, types.number + 1, decimal, [], orange)


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells. Titles come first, so a tie goes to the later rows."""
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


class _Shape:
    """Which rows span the table, and which columns hold numbers."""

    def __init__(self, rows: Sequence[Row], width: int, options: Options) -> None:
        self.rows, self.options = rows, options
        self.expected = {name_key(name) for name in options.expected}
        usual = [row.cells for row in rows if len(row.cells) == width]
        filled = sorted(sum(map(bool, cells)) for cells in usual)[len(usual) // 2]
        self.full_rows = [row for row in rows if 2 * sum(map(bool, row.cells)) > filled]
        self.numeric = [
            place
            for place, cells in enumerate(zip(*(usual[1:] or usual)[-30:], strict=True))
            if 2 * sum(map(is_number, cells)) > sum(map(self._says_something, cells))
        ]
        self.width = width

    def header(self) -> Row | None:
        if self.options.header is False:
            return None
        data = next(filter(self._is_data, self.full_rows), None)
        named = max(self.full_rows, key=self._expected_names)
        if not self._expected_names(named):
            return self._unexpected_header(data)
        if data is not None and named.number > data.number:
            # Either export details hold a number, or a label is spelled like the target.
            return self._unexpected_header(data) if self._is_data(named) else named
        above = (row for row in self.full_rows if row.number <= (data or named).number)
        return max(above, key=lambda row: (self._expected_names(row), _variety(row)))

    def first_row(self) -> Row:
        """Where a table without a header starts."""
        spanning = [row for row in self.rows if len(row.cells) >= self.width]
        return next((r for r in spanning if r in self.full_rows or self._is_data(r)), spanning[0])

    def holds_units(self, row: Row) -> bool:
        """Words in two or more numeric columns and a number in none: more than a stray word.

        A dash stands for no unit. A row with a label that comes again further down is a sample.
        """
        numbers, words = self._numbers_and_words(row)
        labelled = any(
            place not in self.numeric and self._says_something(cell)
            for place, cell in self._recurring(row)
        )
        return (not numbers and words >= 2 and not labelled) or set(row.cells) <= {"", "-"}

    def _unexpected_header(self, data: Row | None) -> Row | None:
        if data is None:
            first = self.first_row()
            return first if self.options.header or not self._recurs(first) else None
        above = [
            row
            for row in self.full_rows
            if row.number < data.number and abs(len(row.cells) - self.width) <= 1
        ]
        worded = [row for row in above if self._numbers_and_words(row)[1]]
        if worded:
            return max(worded, key=_variety)
        return data if self.options.header or _counts_columns(data.cells) else None

    def _expected_names(self, row: Row) -> int:
        found = self.expected.intersection(map(name_key, row.cells)) if self.expected else set()
        # Names such as wavelengths can equal a value by chance, but not most of them at once.
        telling = 2 * len(found) > len(self.expected) or not all(map(is_number, found))
        return len(found) if telling else 0

    def _is_data(self, row: Row) -> bool:
        numbers, words = self._numbers_and_words(row)
        return numbers > 0 and numbers >= words and len(row.cells) >= min(self.width, 2)

    def _numbers_and_words(self, row: Row) -> tuple[int, int]:
        cells = [row.cells[place] for place in self.numeric if place < len(row.cells)]
        said = [cell for cell in cells if self._says_something(cell)]
        numbers = sum(map(is_number, said))
        return numbers, len(said) - numbers

    def _says_something(self, cell: str) -> bool:
        return bool(cell) and cell not in MISSING_NUMBERS + (self.options.missing or ())

    def _recurs(self, first: Row) -> bool:
        """In a table of words alone, values come again further down and names do not."""
        return 2 * len(self._recurring(first)) >= len(first.cells)

    def _recurring(self, row: Row) -> set[tuple[int, str]]:
        """The row's cells, with their places, that come again further down their column."""
        below = {pair for r in self.rows if r.number > row.number for pair in enumerate(r.cells)}
        return below.intersection(enumerate(row.cells))


def _variety(row: Row) -> int:
    """Group titles and units repeat or leave gaps, and names do not."""
    return len(set(row.cells) - {""})


def _counts_columns(cells: list[str]) -> bool:
    """Whether the row is `0, 1, 2, 3`, which pandas writes for columns without names."""
    cells = cells[1:] if cells[0] == "" else cells
    return len(cells) >= 4 and cells == [str(place) for place in range(len(cells))]


def _names(cells: list[str], body: Sequence[Row], options: Options) -> list[str]:
    # NumPy's savetxt writes the header as a comment.
    cells = [cells[0].removeprefix("# "), *cells[1:]]
    if cells[0] == "#" and body and len(cells) == len(body[0].cells) + 1:
        cells = cells[1:]
    if _leaves_first_unnamed(cells, body, options):
        cells = ["", *cells]
    reach = max(_reach(row[: len(cells)]) for row in (cells, *(row.cells for row in body)))
    return [cell or f"column_{place + 1}" for place, cell in enumerate(cells[:reach])]


def _leaves_first_unnamed(names: list[str], body: Sequence[Row], options: Options) -> bool:
    """Whether the header is a name short, and the first column holds row names or the class."""
    if len(body) < 3 or any(len(row.cells) != len(names) + 1 for row in body):
        return False
    if not any(row.cells[-1] for row in body):
        return False  # The rows only end in a spare separator.
    # R's write.table gives its row names no header cell.
    row_names = all(row.cells[-1] for row in body) and len({r.cells[0] for r in body}) == len(body)
    return row_names or options.target in ("1", "column_1")


def _reach(cells: Sequence[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1]), 0)
