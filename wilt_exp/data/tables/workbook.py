"""Excel and OpenDocument workbooks."""

from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.data.tables.header import Row, find_layout
from wilt_exp.data.tables.numbers import decimal_of
from wilt_exp.data.tables.options import Decimal, Options
from wilt_exp.data.tables.spelling import listing, name_key
from wilt_exp.data.tables.table import OpenTable, Piece


def open_workbook(path: Path, options: Options) -> OpenTable:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [_named(book, options, path)] if options.sheet else book.sheet_names
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for name in names
            }
    except CalamineError as error:
        raise UserError(f"Cannot read {path} as a workbook: {error}. Save it again.") from None
    name = _choose(sheets, options, path)
    title = str(path) if len(sheets) == 1 and not options.sheet else f"{path}, sheet {name}"
    # Numbers typed as text show their decimal mark, and true numbers are then spelled to match.
    typed = [value for row in sheets[name] for value in row if isinstance(value, str)]
    decimal = options.decimal or decimal_of(typed)
    rows = [[_text(value, decimal) for value in row] for row in sheets[name]]
    filled = [Row(number, cells, number) for number, cells in enumerate(rows, 1) if any(cells)]
    layout = find_layout(filled, options, title)
    width, body = len(layout.names), [row for row in filled if row.number > layout.skipped]
    piece = Piece.of_cells([row.cells[:width] for row in body], [row.number for row in body], width)
    return OpenTable(
        title=title,
        names=layout.names,
        pieces=[piece.without_blank_rows()],
        options=options,
        has_header=layout.has_header,
        decimal=decimal,
        orange=layout.orange,
        remarks=layout.remarks,
    )


def _named(book: CalamineWorkbook, options: Options, path: Path) -> str:
    typed, names = str(options.sheet), book.sheet_names
    by_position = {str(place): name for place, name in enumerate(names, 1)}
    found = (by_position | {name_key(name): name for name in names}).get(name_key(typed))
    if found is None:
        raise UserError(
            f"{path} has no sheet {typed!r}.{suggestion(typed, names)} It has {listing(names)}."
        )
    return found


def _choose(sheets: dict[str, list[list[Any]]], options: Options, path: Path) -> str:
    """The one sheet that has cells, or the one with the most of the expected names in a row."""
    expected = {name_key(name) for name in options.expected}

    def fit(rows: list[list[Any]]) -> tuple[int, bool]:
        heads = ({name_key(_text(value)) for value in row} for row in rows[:30])
        return max((len(expected & head) for head in heads), default=0), bool(rows)

    fits = {name: fit(rows) for name, rows in sheets.items()}
    best = [name for name in sheets if fits[name] == max(fits.values())]
    if len(best) > 1 and sheets[best[0]]:
        raise UserError(
            f"{path} has the sheets {listing(best)}. "
            f"Choose one with {options.setting('sheet', 'NAME')}."
        )
    return best[0]


def _text(value: object, decimal: Decimal | None = None) -> str:
    if not isinstance(value, float):
        return str(value).strip()
    # A workbook holds every number as a float, class codes and plot numbers too.
    return repr(value).removesuffix(".0").replace(".", "," if decimal == "comma" else ".")
