"""The table of `wilt-exp list`, for the terminal and as CSV."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from wilt_exp.base.arrays import Keys
from wilt_exp.base.atomic import atomically
from wilt_exp.base.console import output
from wilt_exp.base.filters import cell_text
from wilt_exp.data.tables.spelling import FORMULA_STARTS
from wilt_exp.record.overview import Overview

_MOST_ARMS, _LONGEST_CELL = 6, 40
_WHOLE_COLUMNS = ("record", "result", "data", "tags")
_SHARED_WITH_ARMS = ("status", "fits", "study", "tags", "note", "created", "seconds", "arms")


def print_listing(records: Sequence[Overview], columns: Sequence[str], *, every_arm: bool) -> None:
    rows = [line for record in records for line in _lines(record, columns, every_arm=every_arm)]
    # Rich's tables would take a millisecond a row.
    widths = [max(map(len, column)) for column in zip(columns, *rows, strict=True)]
    header, *lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (columns, *rows))
    output.print(header, style="dim", soft_wrap=True)
    output.out("\n".join(lines))


def write_listing(rows: Sequence[Keys], columns: Sequence[str], path: Path) -> None:
    """Not by way of Arrow, which would take longer to load than a thousand records to read."""
    with atomically(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_csv_cell, columns))
        writer.writerows(map(_csv_cell, map(row.get, columns)) for row in rows)


def _lines(record: Overview, columns: Sequence[str], *, every_arm: bool) -> Iterator[list[str]]:
    """Its own, and one for each arm below it. The first column is `record`."""
    yield [_shown(record.row, column) for column in columns]
    arms = record.named_arms
    shown = arms if every_arm or len(arms) <= _MOST_ARMS else arms[: _MOST_ARMS - 1]
    for arm in shown:
        cells = ("" if name in _SHARED_WITH_ARMS else _shown(arm, name) for name in columns[1:])
        yield [f"  {record.arm_title(arm)}", *cells]
    if len(shown) < len(arms):
        yield [f"  {len(arms) - len(shown):,} more: add --arms", *[""] * (len(columns) - 1)]


def _shown(row: Keys, column: str) -> str:
    cell = row.get(column)
    if column == "fits" and cell is not None:
        return f"{cell} of {row['planned']}" if row.get("planned") else str(cell)
    if column == "tags" and isinstance(cell, list):
        return " ".join(map(str, cell))
    # Never fewer than three digits, from which a filter takes a number as rounded.
    text = f"{cell:#.4g}" if isinstance(cell, float) and len(repr(cell)) > 7 else cell_text(cell)
    if column in _WHOLE_COLUMNS:
        return text
    text = " ".join(text.split())
    if len(text) <= _LONGEST_CELL:
        return text
    is_path = text.startswith("/")
    return f"…{text[1 - _LONGEST_CELL :]}" if is_path else f"{text[: _LONGEST_CELL - 1]}…"


def _csv_cell(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running a text."""
    if isinstance(cell, str):
        return f"'{cell}" if cell and cell[0] in FORMULA_STARTS else cell
    return cell_text(cell) if isinstance(cell, list | dict | bool) else cell
