"""Telling what a training column holds: numbers, categories, an identifier or nothing."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wilt_exp.base.arrays import Bools, Floats
from wilt_exp.base.errors import UserError
from wilt_exp.data.dataset import Input
from wilt_exp.data.tables.cells import is_compound
from wilt_exp.data.tables.labels import as_input, learn_labels
from wilt_exp.data.tables.numbers import check_numbers, numbers_and_words, training_fills
from wilt_exp.data.tables.options import MAX_CATEGORIES
from wilt_exp.data.tables.rules import is_named_as
from wilt_exp.data.tables.spelling import quoted
from wilt_exp.data.tables.table import Column

_WITH_UNIT = r"^[$€£]?[+-]?[0-9]+([.,][0-9]+)?\s*(%|°C?|[$€£]|[ckm]?m[²³23]?|ha|k?g|ft|in)?$"
_UNCLEAR_MARK = r"^[+-]?[0-9]+((,[0-9]{3})+|\.[0-9]{3})$"
_DATE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
    r"|\d\d?[-. ]+\pL{3,9}[-., ]+\d{2,4}|\pL{3,9}\.? \d\d?,? \d{4})([T ]\d.*)?$"
)
_FIRST_SERIAL_DATE = 20_000
_FEW = 10
"""Fewer distinct values than this tell nothing about their column."""


@dataclass(frozen=True)
class Taken:
    input: Input
    values: Floats
    fills: int = 0
    """The number of fill values that were taken as missing."""


@dataclass(frozen=True)
class LeftOut:
    reason: str
    carried: bool = False
    """Whether the column still goes to the outputs."""


IDENTIFIER = LeftOut("identifiers", carried=True)
# An acquisition date tells the scenes of one table apart, and is of no use on the next one.
_DATES = LeftOut("dates", carried=True)


def take(column: Column) -> Taken | LeftOut:
    """A column that the user has said nothing about."""
    if _is_declared_categorical(column):
        return _unless_constant(_categories(column))
    values, words = numbers_and_words(column)
    if _holds_dates(column, values, words):
        return _DATES
    if _holds_categories(column, values, words):
        return IDENTIFIER if _is_mostly_distinct(column) else _unless_constant(_categories(column))
    taken = _numbers(column, values, words)
    return IDENTIFIER if _numbers_rows(column, values) else _unless_constant(taken)


def take_chosen(column: Column, *, categorical: bool) -> Taken:
    """A column that the user has named is taken even if it looks useless."""
    if is_compound(column.values):
        raise UserError(
            f"{column.table.title}, column {column.name}: lists and bytes cannot be inputs. "
            "Leave the column out."
        )
    if categorical or _is_declared_categorical(column):
        return _categories(column)
    values, words = numbers_and_words(column)
    if _holds_categories(column, values, words):
        return _categories(column)
    return _numbers(column, values, words)


def narrowed(values: Floats) -> Floats:
    narrow = values.astype(np.float32)
    return narrow if np.array_equal(narrow, values, equal_nan=True) else values


def _is_declared_categorical(column: Column) -> bool:
    table, place = column.table, column.place
    boolean = pa.types.is_boolean(column.values.type)
    return boolean or bool(table.declared.get(place)) or place in table.orange.discrete


def _holds_categories(column: Column, values: Floats, words: Bools) -> bool:
    return bool(words.any()) and not _has_stray_words(column, values, words)


def _numbers(column: Column, values: Floats, words: Bools) -> Taken:
    fills = training_fills(column, values)
    values = np.where(fills, np.nan, values)
    advice = " If the column holds codes, name it in data.categorical or data.ids."
    check_numbers(column, values, words, advice)
    return Taken(Input(column.name), narrowed(values), int(fills.sum()))


def _holds_dates(column: Column, values: Floats, words: Bools) -> bool:
    if words.sum() > np.sum(~np.isnan(values)):
        first = column.text.filter(words)[:100]
        return pc.match_substring_regex(first, _DATE).true_count > 0.9 * len(first)
    return is_named_as("date", column.name) and bool(np.fmin.reduce(values) > _FIRST_SERIAL_DATE)


def _has_stray_words(column: Column, values: Floats, words: Bools) -> bool:
    known = values[~np.isnan(values)]
    if column.place in column.table.declared or len(known) >= words.sum():
        return True
    distinct = column.text.filter(words).unique()
    if len(np.unique(known)) > max(_FEW, len(distinct)):
        return True
    # Measurements with a unit or an unclear decimal mark are no categories either.
    measured = pc.match_substring_regex(distinct, _WITH_UNIT).true_count
    unclear = pc.match_substring_regex(distinct, _UNCLEAR_MARK).true_count
    return unclear == len(distinct) or (measured > _FEW and 2 * measured > len(distinct))


def _numbers_rows(column: Column, values: Floats) -> bool:
    """Whether these are distinct whole numbers that count, only rise, or are named as a key."""
    head = values[:1000]
    if len(values) < 3 or (head != np.round(head)).any() or len(np.unique(head)) < len(head):
        return False
    if (values != np.round(values)).any() or len(np.unique(values)) < len(values):
        return False
    if is_named_as("row number", column.name):
        return True
    counts = len(values) >= _FEW and np.ptp(values) < 1.1 * len(values)
    rises = len(values) >= 3 * _FEW and (np.diff(values) > 0).all()
    padded = pc.match_substring_regex(column.text, "^0[0-9]").true_count > 0
    return bool(counts or rises or padded)


def _is_mostly_distinct(column: Column) -> bool:
    count, rows = column.distinct_cells, len(column.rows)
    return count >= _FEW and count > (0.5 if count > 5 * _FEW else 0.9) * rows


def _categories(column: Column) -> Taken:
    if column.distinct_cells > MAX_CATEGORIES + _FEW:
        raise _too_many(column, column.distinct_cells)
    categories, codes = learn_labels(column)
    if len(categories) > MAX_CATEGORIES:
        raise _too_many(column, len(categories))
    return Taken(Input(column.name, categories), narrowed(as_input(codes)))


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
