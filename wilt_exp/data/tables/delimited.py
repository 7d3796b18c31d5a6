"""CSV and its relatives."""

import csv
import io
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from wilt_exp.base.errors import UserError
from wilt_exp.base.threads import map_in_order
from wilt_exp.data.tables.cells import joined, plain
from wilt_exp.data.tables.faults import SCREENFUL, BadCell, BadCells
from wilt_exp.data.tables.header import Row, find_layout, sample, usual_width
from wilt_exp.data.tables.numbers import is_number
from wilt_exp.data.tables.options import SEPARATORS, Options
from wilt_exp.data.tables.spelling import counted, quoted
from wilt_exp.data.tables.table import OpenTable, Piece
from wilt_exp.data.tables.text import MAX_LINE, Chunk, read_chunks

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_GAPS = ("  ", "\t", "\n ", " \n")
_END = "\x1e"
_CELL_LIMIT_LOCK = threading.Lock()


def open_delimited(path: Path, options: Options) -> OpenTable:
    title, chunks = str(path), read_chunks(path, options)
    first = next(chunks, Chunk(1, "", 0))
    announced = _SEPARATOR_LINE.match(first.text)
    first = first.after(options.header_row - 1 if options.header_row else 1 if announced else 0)
    with _long_cells():
        if options.separator:
            separator = SEPARATORS[options.separator]
        elif announced:
            separator = announced[1]
        else:
            separator = max(SEPARATORS.values(), key=lambda candidate: _fit(first, candidate))
        layout = find_layout(_rows(first, separator, title), options, title)
    parser = _Parser(title, separator, len(layout.names), options)
    return OpenTable(
        title=title,
        names=layout.names,
        pieces=map_in_order(parser.parse, chain([first.after(layout.skipped)], chunks)),
        options=options,
        has_header=layout.has_header,
        decimal=layout.decimal,
        # Semicolons are the mark of the countries that write 1.319 for 1319.
        doubts_point="always" if separator == ";" else "beside whole numbers",
        orange=layout.orange,
        remarks=layout.remarks,
    )


@contextmanager
def _long_cells() -> Iterator[None]:
    """Lift the csv module's limit on a cell, which is the whole process's, only while we parse."""
    with _CELL_LIMIT_LOCK:
        before = csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE))
        try:
            yield
        finally:
            csv.field_size_limit(before)


def parse_regular(chunk: Chunk, separator: str, width: int, quote: str = '"') -> Piece | None:
    """Arrow's fast parser, for a chunk in which each line is a row of the same length."""
    data = chunk.text.encode()
    # The first line shows whether rows end in spare separators.
    line = chunk.text[: chunk.text.find("\n")]
    with _long_cells():
        first = next(csv.reader([line], delimiter=separator, quotechar=quote))
    names = [str(place) for place in range(max(width, len(first)))]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, quote_char=quote, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [plain(column) for column in table.columns]
    if len(table) != chunk.line_count or any(len(joined(c)) for c in columns[width:]):
        return None
    piece = Piece(columns[:width], chunk.first_line + np.arange(len(table)))
    padded = not chunk.text.isascii() or any(c in chunk.text for c in {" ", "\t"} - {separator})
    return (piece.trimmed() if padded or quote in chunk.text else piece).without_blank_rows()


@dataclass(frozen=True)
class _Parser:
    title: str
    separator: str
    width: int
    options: Options

    def parse(self, chunk: Chunk) -> Piece:
        regular = self._regular(chunk)
        piece = None if regular is None else parse_regular(regular, self.separator, self.width)
        return self._row_by_row(chunk) if piece is None else piece

    def _regular(self, chunk: Chunk) -> Chunk | None:
        """The chunk in a form that Arrow reads as the csv module does, if there is one."""
        text = chunk.text
        if "#" in text and (text.startswith("#") or "\n#" in text):
            return None
        aligned = self.separator == " " and any(gap in f"\n{text}" for gap in _GAPS)
        if '"' in text:
            padded = aligned or f'{self.separator} "' in text
            return None if padded or text.count('"') % 2 else chunk
        if aligned:
            return chunk._replace(text="\n".join(" ".join(x.split()) for x in text.split("\n")))
        return chunk

    def _row_by_row(self, chunk: Chunk) -> Piece:
        with _long_cells():
            rows = list(filter(self._is_data, _rows(chunk, self.separator, self.title)))
        if misfits := [r for r in rows if len(r.cells) < self.width or any(r.cells[self.width :])]:
            raise BadCells([self._misfit(row) for row in misfits[: SCREENFUL + 1]])
        cells = [row.cells[: self.width] for row in rows]
        return Piece.of_cells(cells, [row.number for row in rows], self.width)

    def _is_data(self, row: Row) -> bool:
        return any(row.cells) and not (row.cells[0].startswith("#") and len(row.cells) < self.width)

    def _misfit(self, row: Row) -> BadCell:
        return BadCell(
            row.number,
            f"{self.title}, row {row.number}",
            f"{quoted(self.separator.join(row.cells))} has {counted(len(row.cells), 'cell')}, "
            f"but the table has {self.width:,}.",
            f"Correct or delete the row, or check {self.options.setting('separator', 'NAME')} "
            f"and {self.options.setting('header', 'ROW')}.",
        )


def _rows(chunk: Chunk, separator: str, title: str) -> Iterator[Row]:
    lines: Iterable[str] = io.StringIO(chunk.text)
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    number = chunk.first_line
    for cells in reader:
        if reader.line_num > chunk.line_count:
            if cells != [_END]:
                raise UserError(f'{title}, row {number}: a quote (") is never closed. Close it.')
            return
        last_line = chunk.first_line + reader.line_num - 1
        yield Row(number, [cell.strip() for cell in cells], last_line)
        number = last_line + 1


def _fit(chunk: Chunk, separator: str) -> tuple[int, int]:
    """How many of the first rows the separator splits alike, and how many numbers it sets free."""
    lines = (line.strip(" \n") for line in io.StringIO(chunk.text[: 1 << 19]) if line.strip())
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [row.cells for row in sample(Row(0, cells, 0) for cells in reader)]
    width = usual_width(rows) if rows else 0
    if width < 2:
        return 0, int(separator == ",")
    alike = [row for row in rows if len(row) == width]
    if separator == " ":
        # Spaces also stand beside other separators, and between the words of a cell.
        alike = [row for row in alike if not re.search(r"[;|\t]|,\D|\D,", " ".join(row))]
    return len(alike), sum(is_number(cell.strip()) for row in alike for cell in row[:100])
