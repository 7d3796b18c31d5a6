"""The filter syntax of docs/tracking.md. The page's filter.js is its twin.

A filter is a text of terms, which must all hold: `model.hidden = 2,4  val/loss<0.2  pilot`.
Case never counts.
"""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

from wilt_exp.base.errors import UserError, suggestion

Row: TypeAlias = Mapping[str, object]
"""Cells by column. One that is left out is empty."""
_CellTest: TypeAlias = Callable[[object], bool]

_SIGN = re.compile(r"\s*(<=|>=|!=|==|=|<|>)\s*")
_KEY = re.compile(r"""[^\s<>=!"']+""")
_ITEM = re.compile(r""""[^"]*"|'[^']*'|\[(?:[^\[\]]|\[[^\[\]]*\])*\]|\{[^{}]*\}|[^\s,]+""")
_WORD = re.compile(r""""[^"]*"|'[^']*'|\S+""")
_COMMA = re.compile(r"\s*,\s*")
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+))(e[-+]?\d+)?(%?)", re.ASCII)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d(-\d\d)?", re.ASCII)
_CLOSED = re.compile(r"""".*"|'.*'|\[.*\]""")
_FEWEST_ROUNDED_DIGITS, _MOST_PRINTED_DIGITS = 3, 5


@dataclass(frozen=True)
class Filter:
    tests: list[Callable[[Row], bool]]
    keys: list[str]
    """The columns that it names."""

    @classmethod
    def parse(cls, texts: Sequence[str], columns: Sequence[str]) -> Self:
        """All the texts must hold."""
        names = [name.lower() for name in columns]
        tests: list[Callable[[Row], bool]] = []
        keys = []
        for text in texts:
            terms = _Reader(text.lower(), names).terms()
            for place, term in enumerate(terms):
                try:
                    if term.key:
                        keys.append(column_named(term.key, columns))
                        tests.append(_in_column(keys[-1], _cell_test(term.sign, term.items)))
                    else:
                        tests.append(_word_test(term.text, is_between=0 < place < len(terms) - 1))
                except UserError as reason:
                    raise UserError(f'Cannot understand "{term.text}": {reason}') from None
        return cls(tests, keys)

    def matches(self, row: Row) -> bool:
        return all(test(row) for test in self.tests)


def column_named(key: str, columns: Sequence[str]) -> str:
    names = [name.lower() for name in columns]
    places = _places(key.lower(), names)
    if not places:
        ends = [re.split(r"[./]", name, maxsplit=1)[-1] for name in columns]
        raise UserError(f"there is no column {key}.{suggestion(key, [*columns, *ends])}")
    if len(places) > 1:
        raise UserError(f"{key} may be {' or '.join(names[place] for place in places)}.")
    return columns[places[0]]


def cell_text(cell: object) -> str:
    """As JavaScript writes it."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return json.dumps(cell, separators=(",", ":"), ensure_ascii=False, default=str)


def _places(key: str, names: Sequence[str]) -> list[int]:
    """A column's name, or the end of one: `hidden` for `model.hidden`. A dot does for a slash."""
    if key in names:
        return [names.index(key)]
    wanted, *dotted = (f".{name.replace('/', '.')}" for name in (key, *names))
    if wanted in dotted:
        return [dotted.index(wanted)]
    return [place for place, name in enumerate(dotted) if name.endswith(wanted)]


@dataclass(frozen=True)
class _Term:
    text: str
    key: str = ""
    """Empty for a word."""
    sign: str = ""
    items: Sequence[str] = ()


class _Reader:
    def __init__(self, text: str, names: Sequence[str]) -> None:
        self._rest, self._names = text.strip(), names

    def terms(self) -> list[_Term]:
        terms = []
        while start := self._rest:
            if key := self._next_key():
                self._rest = start[len(key) :]
                sign, items = self._take(_SIGN).strip(), self._take_items()
                terms.append(_Term(start.removesuffix(self._rest).strip(), key, sign, items))
            else:
                terms.append(_Term(self._take(_WORD)))
            self._rest = self._rest.strip()
        return terms

    def _next_key(self) -> str:
        """Empty unless a condition comes next. A column's own name may hold spaces."""
        rest = self._rest
        keys = [*self._names, typed[0] if (typed := _KEY.match(rest)) else ""]
        return next((k for k in keys if k and rest.startswith(k) and _SIGN.match(rest, len(k))), "")

    def _take(self, pattern: re.Pattern[str]) -> str:
        taken = found[0] if (found := pattern.match(self._rest)) else ""
        self._rest = self._rest[len(taken) :]
        return taken

    def _take_items(self) -> list[str]:
        items = []
        while item := self._take(_ITEM):
            items.append(item)
            if not self._take(_COMMA) or ((key := self._next_key()) and _places(key, self._names)):
                break
        return items


def _in_column(column: str, test: _CellTest) -> Callable[[Row], bool]:
    return lambda row: test(row.get(column))


def _word_test(word: str, *, is_between: bool) -> Callable[[Row], bool]:
    if is_between and word in ("and", "&&"):
        return lambda row: True
    if is_between and word in ("or", "||", "not", "in"):
        raise UserError(
            "every term must hold. For a choice write KEY=A,B, and for its opposite KEY!=A,B."
        )
    if _SIGN.match(word):
        raise UserError("a column's name must come before the sign.")
    wanted = _unquoted(word)
    return lambda row: any(wanted in _folded(cell) for cell in row.values())


def _cell_test(sign: str, items: Sequence[str]) -> _CellTest:
    whole = ",".join(items)
    if not items:
        raise UserError(f"a value must follow {sign}.")
    if any(item[0] in "\"'[" and not _CLOSED.fullmatch(item) for item in items):
        raise UserError("a quote or bracket is not closed.")
    if whole[0] in "<>=" and _Number.of(whole[1:]):
        raise UserError("the signs are =, !=, <, <=, > and >=.")
    if sign[0] in "<>":
        return _with_items(_beyond(sign, whole))
    # The whole, too, since 1,200 may be one number and a,b one text.
    tests = [_equal_to(item) for item in {*items, whole}]
    is_listed = _with_items(lambda cell: any(test(cell) for test in tests))
    return (lambda cell: not is_listed(cell)) if sign == "!=" else is_listed


def _with_items(test: _CellTest) -> _CellTest:
    return lambda cell: test(cell) or (isinstance(cell, list) and any(map(test, cell)))


def _equal_to(item: str) -> _CellTest:
    wanted = _unquoted(item)
    if item == "null" or not wanted:
        return lambda cell: _folded(cell) in ("", "[]", wanted)
    if wanted != item:
        return lambda cell: _folded(cell) == wanted
    if number := _Number.of(item):
        return lambda cell: abs(_number_in(cell) - number.value) <= number.margin
    if _DATE.fullmatch(item):
        return lambda cell: _folded(cell).startswith(item)
    if item[0] in "[{":
        return _same_list(item)
    pattern = re.compile(".*".join(map(re.escape, re.split(r"\*+", item))), re.DOTALL)
    return lambda cell: cell is not None and bool(pattern.fullmatch(_folded(cell)))


def _same_list(item: str) -> _CellTest:
    tests = [_equal_to(part) for part in _parts(item)]

    def is_same(cell: object) -> bool:
        text = _folded(cell)
        if text[:1] != item[0] or len(parts := _parts(text)) != len(tests):
            return False
        return all(test(part) for test, part in zip(tests, parts, strict=True))

    return is_same


def _beyond(sign: str, wanted: str) -> _CellTest:
    number, is_equal = _Number.of(wanted), _equal_to(wanted)
    if not (number or _DATE.fullmatch(wanted)):
        raise UserError(f"{sign} needs one number or date, such as 0.9 or 2025-06-30.")

    def is_beyond(cell: object) -> bool:
        if number:
            own = _number_in(cell)
            return own < number.value if sign[0] == "<" else own > number.value
        day = _folded(cell)[: len(wanted)]
        return bool(_DATE.fullmatch(day)) and (day < wanted if sign[0] == "<" else day > wanted)

    return lambda cell: is_beyond(cell) or (sign.endswith("=") and is_equal(cell))


@dataclass(frozen=True)
class _Number:
    value: float
    margin: float
    """Within it, a value is printed like this one. 0.1 and 100 are exact; 0.100 may be rounded."""

    @classmethod
    def of(cls, text: str) -> Self | None:
        found = _NUMBER.fullmatch(text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)
        if not found:
            return None
        mantissa, exponent, percent = found.groups("")
        value = float(mantissa + exponent) / (100 if percent else 1)
        digits = min(len(re.sub(r"\D", "", mantissa).lstrip("0")), _MOST_PRINTED_DIGITS)
        may_be_rounded = "." in mantissa and digits >= _FEWEST_ROUNDED_DIGITS
        if not (may_be_rounded and value and math.isfinite(value)):
            return cls(value, 0)
        return cls(value, 0.5000001 * 10.0 ** (math.floor(math.log10(abs(value))) + 1 - digits))


def _number_in(cell: object) -> float:
    if isinstance(cell, str):
        return number.value if (number := _Number.of(cell)) else math.nan
    return cell if isinstance(cell, int | float) and not isinstance(cell, bool) else math.nan


def _folded(cell: object) -> str:
    return cell_text(cell).lower()


def _unquoted(text: str) -> str:
    return text[1:-1] if text[0] in "\"'" and _CLOSED.fullmatch(text) else text


def _parts(text: str) -> list[str]:
    return re.findall(r"""[^\s,:\[\]{}"']+""", text)
