"""Telling what a training column holds: numbers, categories, an identifier or nothing."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wilt_exp.base.arrays import Bools, Floats
from wilt_exp.base.errors import UserError
from wilt_exp.data.dataset import Input
from wilt_exp.data.tables.cells import is_compound
from wilt_exp.data.tables.labels import as_input, learn_labels
from wilt_exp.data.tables.numbers import check_finite, not_a_number, numbers_and_words
from wilt_exp.data.tables.options import MAX_CATEGORIES
from wilt_exp.data.tables.spelling import quoted
from wilt_exp.data.tables.table import Column

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(f?id|oid|gid|uu?id|objectid)([\W_]\d*)?$|^id[\W_])|[a-z](ID|Id)$"
    r"|(?i:^(plot|tree|site|stand|point|seg|segment|sample|row|poly|polygon|field)id$)"
)
_ID_NAME_IF_UNIQUE = re.compile(
    r"(?i)^(column_\d+|unnamed: \d+|__index_level_\d+__|index|idx|#|cat|row|plot|tree|site|point"
    r"|segment|sample|record|case|obs)$|(^|[\W_])(no|nr|num|number|code|key)\.?$"
)
_WITH_UNIT = r"^[$€£]?[+-]?[0-9]+([.,][0-9]+)?\s*(%|°C?|[$€£]|[ckm]?m[²³23]?|ha|k?g|ft|in)?$"
_DATE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
    r"|\d\d?[-. ]+\pL{3,9}[-., ]+\d{2,4}|\pL{3,9}\.? \d\d?,? \d{4})([T ]\d.*)?$"
)
_DATE_NAME = re.compile(r"(?i)(^|[\W_])(date|datum|timestamp)($|[\W_])")
_FIRST_SERIAL_DATE = 20_000
_FEW = 10
"""Fewer distinct values than this tell nothing about their column."""


@dataclass(frozen=True)
class Taken:
    input: Input
    values: Floats


@dataclass(frozen=True)
class LeftOut:
    reason: str
    carried: bool = False
    """Whether the column still goes to the outputs."""


_IDENTIFIER = LeftOut("identifiers", carried=True)
# An acquisition date tells the scenes of one table apart, and is of no use on the next one.
_DATES = LeftOut("dates", carried=True)


def take(column: Column, *, chosen: bool, categorical: bool) -> Taken | LeftOut:
    """A column that the user has `chosen` is taken even if it looks useless."""
    if is_compound(column.values):
        if chosen:
            raise column.fault(0, "lists and bytes cannot be inputs. Leave the column out.")
        return LeftOut("neither numbers nor text")
    if not chosen and _ID_NAME.search(column.name):
        return _IDENTIFIER
    if categorical or column.table.declared.get(column.place):
        taken: Taken | LeftOut = _categories(column, chosen=True)
    elif pa.types.is_boolean(column.values.type):
        taken = _categories(column, chosen=chosen)
    else:
        taken = _numbers_or_categories(column, chosen=chosen)
    return taken if chosen or isinstance(taken, LeftOut) else _unless_constant(taken)


def _numbers_or_categories(column: Column, *, chosen: bool) -> Taken | LeftOut:
    values, words = numbers_and_words(column)
    if not chosen and _holds_dates(column, values, words):
        return _DATES
    if words.any():
        if _has_stray_words(column, values, words):
            advice = " If the column holds codes, name it in data.categorical or data.ids."
            raise not_a_number(column, int(words.argmax()), advice)
        return _categories(column, chosen=chosen)
    check_finite(column, values)
    if not chosen and _numbers_rows(column, values):
        return _IDENTIFIER
    return Taken(Input(column.name), values)


def _holds_dates(column: Column, values: Floats, words: Bools) -> bool:
    if words.sum() > np.sum(~np.isnan(values)):
        first = column.text.filter(words)[:100]
        return pc.match_substring_regex(first, _DATE).true_count > 0.9 * len(first)
    return bool(_DATE_NAME.search(column.name) and np.fmin.reduce(values) > _FIRST_SERIAL_DATE)


def _has_stray_words(column: Column, values: Floats, words: Bools) -> bool:
    known = values[~np.isnan(values)]
    if column.place in column.table.declared or len(known) >= words.sum():
        return True
    distinct = column.text.filter(words).unique()
    if len(np.unique(known)) > max(_FEW, len(distinct)):
        return True
    # Measurements with a unit or an unclear decimal mark are no categories either.
    measured = pc.match_substring_regex(distinct, _WITH_UNIT).true_count
    commas = pc.match_substring_regex(distinct, r"^[+-]?[0-9]+(,[0-9]{3})+$").true_count
    return commas == len(distinct) or (measured > _FEW and 2 * measured > len(distinct))


def _numbers_rows(column: Column, values: Floats) -> bool:
    """Whether these are distinct whole numbers that count, only rise, or are named as a key."""
    head = values[:1000]
    if len(values) < 3 or (head != np.round(head)).any() or len(np.unique(head)) < len(head):
        return False
    if (values != np.round(values)).any() or len(np.unique(values)) < len(values):
        return False
    if _ID_NAME_IF_UNIQUE.search(column.name):
        return True
    counts = len(values) >= _FEW and np.ptp(values) < 1.1 * len(values)
    rises = len(values) >= 3 * _FEW and (np.diff(values) > 0).all()
    padded = pc.match_substring_regex(column.text, "^0[0-9]").true_count > 0
    return bool(counts or rises or padded)


def _categories(column: Column, *, chosen: bool) -> Taken | LeftOut:
    count, rows = pc.count_distinct(column.text).as_py(), len(column.rows)
    if not chosen and count >= _FEW and count > (0.5 if count > 5 * _FEW else 0.9) * rows:
        return _IDENTIFIER
    if count > MAX_CATEGORIES + _FEW:
        raise _too_many(column, count)
    categories, codes = learn_labels(column)
    if len(categories) > MAX_CATEGORIES:
        raise _too_many(column, len(categories))
    return Taken(Input(column.name, categories), as_input(codes))


def _too_many(column: Column, count: int) -> UserError:
    return UserError(
        f"{column.table.title}, column {column.name} has {count:,} categories, such as "
        f"{quoted(column.cell(0))}; the limit is {MAX_CATEGORIES:,}. Name it in data.ids."
    )


def _unless_constant(taken: Taken) -> Taken | LeftOut:
    low, high = np.fmin.reduce(taken.values), np.fmax.reduce(taken.values)
    if np.isnan(low):
        return LeftOut("empty")
    # A mark that is either there or blank is not constant.
    marks = taken.input.categories is not None and np.isnan(taken.values).any()
    return LeftOut("constant") if low == high and not marks else taken
