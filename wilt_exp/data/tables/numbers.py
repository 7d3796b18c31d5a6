"""Reading cells as numbers, with either decimal mark."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wilt_exp.base.arrays import Bools, Floats
from wilt_exp.data.fill_values import fills_among
from wilt_exp.data.tables.cells import is_numeric, is_text, joined
from wilt_exp.data.tables.options import Decimal, Options
from wilt_exp.data.tables.spelling import quoted
from wilt_exp.data.tables.table import Column

SHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#N/D", "#VALEUR!", "#¡DIV/0!", "#¡VALOR!"),
)
"""A workbook's error cells, as a CSV file saved from it has them. They are always missing."""
MISSING_LABELS = ("?", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null")
MISSING_NUMBERS = (*SHEET_ERRORS, *MISSING_LABELS, "na", "None", "-", "--", ".")
"""Some of these are fine names for a class or a category, but none is a number."""

LARGEST = float(np.finfo(np.float32).max)
_EVIDENCE_CELLS = 20_000
_PROBE_ABOVE = 4_000
_SPACERS = " '\u2019\u00a0\u202f"


def _pattern(mark: str, grouper: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{grouper}{_SPACERS}][0-9]{{3}})+)"
    return rf"^[+−-]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?$"


PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_EITHER = re.compile("|".join(PATTERNS.values()))
_PLAIN = r"(?i)^[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)$"


def is_number(cell: str) -> bool:
    return _EITHER.match(cell) is not None


def decimal_of(cells: Iterable[str] | pa.Array) -> Decimal | None:
    """The mark of the cells that read only one way, as `12,5` does and `1,234` does not."""
    text = cells if isinstance(cells, pa.Array) else pa.array(cells, pa.string())
    point, comma = (_matches(text, PATTERNS[mark]) for mark in ("point", "comma"))
    lead = int(point.sum()) - int(comma.sum())
    return None if lead == 0 else "point" if lead > 0 else "comma"


def numbers_and_words(column: Column) -> tuple[Floats, Bools]:
    """The numbers, and which of their NaNs stand for a word and not for a missing value."""
    missing = column.table.options.missing
    if is_numeric(column.values) or pa.types.is_boolean(column.values.type):
        values, words = _floats(column.values), np.zeros(len(column.rows), bool)
    else:
        values, words = _parse(column, ("", *MISSING_NUMBERS, *(missing or ())))
        if (unclear := _unclear_points(column)) is not None:
            values, words = np.where(unclear, np.nan, values), words | unclear
    codes = missing_codes(missing)
    return (np.where(np.isin(values, codes), np.nan, values) if codes else values), words


def missing_codes(missing: Iterable[str] | None) -> list[float]:
    """The numbers among the words for a missing value: -9999 covers -9999.0, and inf Inf."""
    return [float(word) for word in missing or () if re.match(_PLAIN, word)]


def training_fills(column: Column, values: Floats) -> Bools:
    return fills_among(values) if column.table.options.fill_values else np.zeros(len(values), bool)


def check_numbers(column: Column, values: Floats, words: Bools, advice: str = "") -> None:
    """Refuse the words, and the numbers that no model can compute with."""
    if (bad := words | (np.abs(values) > LARGEST)).any():
        raise column.faults(bad, lambda cell: _explained(cell, column.table.options, advice))


def _explained(cell: str, options: Options, advice: str) -> tuple[str, str]:
    word = cell if re.fullmatch(r"[\w.+/-]{1,40}", cell) else "WORD"
    remedy = f"Correct it, or add {options.setting('missing', word)} if it means no value."
    if re.match(_PLAIN, cell) and abs(float(cell)) > LARGEST:
        problem = "infinite" if np.isinf(float(cell)) else "too large to be a measurement"
        return f"{quoted(cell)} is {problem}.", remedy
    if is_number(cell):
        choices = " or ".join(options.setting("decimal", mark) for mark in PATTERNS)
        return f"the decimal mark of {quoted(cell)} is unclear.", f"Correct it, or add {choices}."
    return f"{quoted(cell)} is not a number.", remedy + advice


def _unclear_points(column: Column) -> Bools | None:
    """The cells like `1.319`, if nothing shows whether their point marks thousands."""
    table, text = column.table, column.text
    if table.doubts_point == "never" or table.options.decimal or table.decimal:
        return None
    if b"." not in joined(text).to_pybytes() or decimal_of(text):
        return None
    if table.doubts_point == "always" or _matches(text, r"^[+−-]?[0-9]{1,3}$").any():
        return _matches(text, r"^[+−-]?[0-9]{1,3}\.[0-9]{3}$")
    return None


def _parse(column: Column, missing: tuple[str, ...]) -> tuple[Floats, Bools]:
    table, text = column.table, column.values if is_text(column.values) else column.text
    no_words = np.zeros(len(text), bool)
    commas = (table.options.decimal or table.decimal) == "comma"
    if not commas and (values := _try_floats(text)) is not None:
        return values, no_words
    text = pc.if_else(pc.is_in(text, pa.array(missing)), None, text)
    if not commas and (values := _try_floats(text)) is not None:
        return values, no_words
    mark = table.options.decimal or decimal_of(text[:_EVIDENCE_CELLS]) or table.decimal
    if mark == "comma" and b"." not in joined(text).to_pybytes():
        values = _try_floats(pc.replace_substring(text, ",", "."))
        if values is not None:
            return values, no_words
    values = _floats(_in_plain_form(text, mark or decimal_of(text)))
    return values, np.isnan(values) & text.is_valid().to_numpy(zero_copy_only=False)


def _in_plain_form(text: pa.Array, mark: Decimal | None) -> pa.Array:
    """Each number as a program would write it, and null for each word."""
    # Without a known mark a comma is left in, so that `1,234` is refused and not guessed at.
    groupers = {"point": ",", "comma": ".", None: ""}[mark] + _SPACERS
    plain = pc.replace_substring(pc.replace_substring_regex(text, f"[{groupers}]", ""), "−", "-")
    if mark == "comma":
        plain = pc.replace_substring(plain, ",", ".")
    well_formed = _matches(text, PATTERNS[mark or "point"]) | _matches(text, r"(?i)^[+-]?inf")
    return pc.if_else(well_formed & _matches(plain, _PLAIN), plain, None)


def _matches(text: pa.Array, pattern: str) -> Bools:
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def _try_floats(text: pa.Array) -> Floats | None:
    try:
        # Arrow goes through a whole array before it reports a failure, and slowly so.
        if len(text) > _PROBE_ABOVE:
            _floats(text[:64])
        return _floats(text)
    except pa.ArrowInvalid:
        return None


def _floats(values: pa.Array) -> Floats:
    return values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
