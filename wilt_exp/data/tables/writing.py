"""Writing CSV, TSV or Parquet, whole or not at all."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from wilt_exp.base.atomic import atomically
from wilt_exp.base.errors import UserError
from wilt_exp.base.threads import map_in_order
from wilt_exp.data.tables.cells import as_text, is_numeric, joined, plain
from wilt_exp.data.tables.spelling import FORMULA_STARTS

_SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t"}
_PIECE_CELLS = 1 << 20
_PASS_CELLS = 1 << 14
_HARMLESS = r"^[+-]([\d.,]+([eE][+-]?\d+)?%?|-*)$"


def write_table(table: pa.Table, path: Path) -> None:
    step = max(1, _PIECE_CELLS // max(table.num_columns, 1))
    write_pieces((table.slice(at, step) for at in range(0, max(len(table), 1), step)), path)


def write_pieces(pieces: Iterable[pa.Table], path: Path) -> None:
    """Write one or more pieces with the same columns, in the format that the suffix names."""
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in _SEPARATORS and not name.endswith(".parquet"):
        raise UserError(
            f"Cannot write a table as {path}. End it in .csv, .tsv, .csv.gz or .parquet."
        )
    rest = iter(pieces)
    first = next(rest)
    with atomically(path) as target:
        if suffix in _SEPARATORS:
            compression = "gzip" if name.endswith(".gz") else None
            with pa.output_stream(target, compression=compression) as stream:
                for lines in _all_lines(first, rest, _SEPARATORS[suffix]):
                    stream.write(lines)
        else:
            _write_parquet(first, rest, target)


def _write_parquet(first: pa.Table, rest: Iterator[pa.Table], path: Path) -> None:
    from pyarrow.parquet import ParquetWriter

    with ParquetWriter(path, first.schema) as writer:
        for piece in chain([first], rest):
            writer.write_table(piece)


def _all_lines(first: pa.Table, rest: Iterator[pa.Table], separator: str) -> Iterator[pa.Buffer]:
    yield _lines([pa.array([name]) for name in first.column_names], separator)
    pieces = (piece.columns for piece in chain([first], rest) if len(piece))
    yield from map_in_order(partial(_lines, separator=separator), pieces)


def _lines(columns: list[pa.Array], separator: str) -> pa.Buffer:
    """Arrow's own writer quotes either every text cell or none."""
    columns = [plain(column) for column in columns]
    cells, rows = [as_text(column) for column in columns], len(columns[0])
    textual = [place for place, column in enumerate(columns) if not is_numeric(column)]
    # A wide table has many short columns, which are cheaper to treat several at a time.
    step = max(1, _PASS_CELLS // rows)
    for places in (textual[at : at + step] for at in range(0, len(textual), step)):
        safe = _escaped(pa.concat_arrays([cells[place] for place in places]), separator)
        for number, place in enumerate(places):
            cells[place] = safe.slice(number * rows, rows)
    cells[-1] = pc.binary_join_element_wise(cells[-1], "", "\n")
    return joined(pc.binary_join_element_wise(*cells, separator))


def _escaped(text: pa.Array, separator: str) -> pa.Array:
    # A spreadsheet may split at a semicolon or tab too, and so start a cell with a formula.
    special = f'{separator};\t"\r\n'
    everything = joined(text).to_pybytes()
    if any(byte in everything for byte in FORMULA_STARTS.encode()):
        text = _defused(text)
    if any(byte in everything for byte in special.encode()):
        text = _quoted(text, special)
    return text


def _defused(text: pa.Array) -> pa.Array:
    """Put an apostrophe before text that a spreadsheet would run; signed numbers are harmless."""
    suspects = pc.is_in(pc.utf8_slice_codeunits(text, 0, 1), pa.array(list(FORMULA_STARTS)))
    harmful = pc.invert(pc.match_substring_regex(text.filter(suspects), _HARMLESS))
    if not harmful.true_count:
        return text
    formulas = pc.replace_with_mask(suspects, suspects, harmful)
    return pc.if_else(formulas, pc.binary_join_element_wise("'", text, ""), text)


def _quoted(text: pa.Array, special: str) -> pa.Array:
    needs_quotes = pc.match_substring_regex(text, f"[{special}]")
    doubled = pc.replace_substring(text.filter(needs_quotes), '"', '""')
    quoted = pc.binary_join_element_wise('"', doubled, '"', "")
    return pc.replace_with_mask(text, needs_quotes, quoted)
