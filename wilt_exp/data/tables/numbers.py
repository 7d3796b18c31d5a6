"""Reading cells as numbers, with either decimal mark."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wilt_exp.base.arrays import Bools, Floats
from wilt_exp.base.errors import UserError
from wilt_exp.data.tables.cells import is_numeric, is_text, joined_bytes
from wilt_exp.data.tables.options import Decimal
from wilt_exp.data.tables.spelling import quoted
from wilt_exp.data.tables.table import Column

MISSING_LABELS = ("?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")
MISSING_NUMBERS = (*MISSING_LABELS, "na", "None", "-", "--", ".")
"""Some of these are fine names for a class or a category, but none is a number."""

_LARGEST = float(np.finfo(np.float32).max)
_EVIDENCE_CELLS = 20_000
_PROBE_ABOVE = 4_000
_SPACERS = " '\u2019\u00a0\u202f"


def _pattern(mark: str, grouper: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{grouper}{_SPACERS}][0-9]{{3}})+)"
    return rf"^[+−-]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?$"


_PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_EITHER = re.compile("|".join(_PATTERNS.values()))
_PLAIN = r"(?i)^[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)$"


def is_number(cell: str) -> bool:
    return _EITHER.match(cell) is not None


def decimal_of(cells: Iterable[str] | pa.Array) -> Decimal | None:
    """The mark of the cells that read only one way, as `12,5` does and `1,234` does not."""
    text = cells if isinstance(cells, pa.Array) else pa.array(cells, pa.string())
    point, comma = (_matches(text, _PATTERNS[mark]) for mark in ("point", "comma"))
    lead = int(point.sum()) - int(comma.sum())
    return None if lead == 0 else "point" if lead > 0 else "comma"


def numbers(column: Column) -> Floats:
    """The column as finite numbers and NaN. Anything else is an error that points at the cell."""
    values, words = numbers_and_words(column)
    if column.table.doubts_point and is_text(column.values) and decimal_of(column.text) is None:
        words = words | _matches(column.text, r"[0-9]\.[0-9]")
    if words.any():
        raise not_a_number(column, int(words.argmax()))
    check_finite(column, values)
    return values


def numbers_and_words(column: Column) -> tuple[Floats, Bools]:
    """The numbers, and which of their NaNs stand for a word and not for a missing value."""
    missing = column.table.options.missing
    if is_numeric(column.values) or pa.types.is_boolean(column.values.type):
        values, words = _floats(column.values), np.zeros(len(column.rows), bool)
    else:
        values, words = _parse(column, ("", *(MISSING_NUMBERS if missing is None else missing)))
    codes = missing_codes(missing)
    return (np.where(np.isin(values, codes), np.nan, values) if codes else values), words


def missing_codes(missing: Iterable[str] | None) -> list[float]:
    """The numbers among the words for a missing value: -9999 covers -9999.0, and inf Inf."""
    return [float(word) for word in missing or () if re.match(_PLAIN, word)]


def check_finite(column: Column, values: Floats) -> None:
    beyond = np.abs(values) > _LARGEST
    if beyond.any():
        index = int(beyond.argmax())
        cell = column.cell(index)
        problem = "infinite" if np.isinf(values[index]) else "too large to be a measurement"
        raise column.fault(index, f"{quoted(cell)} is {problem}. {_remedy(column, cell)}")


def not_a_number(column: Column, index: int, advice: str = "") -> UserError:
    cell, options = column.cell(index), column.table.options
    if is_number(cell):
        choices = " or ".join(options.setting("decimal", mark) for mark in _PATTERNS)
        return column.fault(
            index, f"the decimal mark of {quoted(cell)} is unclear. Correct it, or add {choices}."
        )
    return column.fault(index, f"{quoted(cell)} is not a number. {_remedy(column, cell)}{advice}")


def _remedy(column: Column, cell: str) -> str:
    word = cell if re.fullmatch(r"[\w.+/-]{1,40}", cell) else "WORD"
    setting = column.table.options.setting("missing", word)
    return f"Correct it, or add {setting} if it means no value."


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
    if mark == "comma" and b"." not in joined_bytes(text).to_pybytes():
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
    well_formed = _matches(text, _PATTERNS[mark or "point"]) | _matches(text, r"(?i)^[+-]?inf")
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
