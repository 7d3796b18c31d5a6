"""The classes of a training table."""

import numpy as np
import pyarrow.compute as pc

from wilt_exp.base.arrays import Bools, Floats, Ints
from wilt_exp.base.errors import UserError
from wilt_exp.data.tables.labels import MISSING, learn_labels
from wilt_exp.data.tables.numbers import numbers_and_words, training_fills
from wilt_exp.data.tables.options import MAX_CLASSES
from wilt_exp.data.tables.positive import positive_last
from wilt_exp.data.tables.spelling import counted, quoted
from wilt_exp.data.tables.table import Column

_MAX_WHOLE_CODES = 256
_MAX_FRACTIONAL_CODES = 50
_SCALE_STEPS = 12
_POSSIBLE_CLASSES = ("NA", "N/A", "n/a", "NULL", "null")
"""The words for a missing value that someone may also have named a class with."""
_LEAST_CLASS_ROWS = 5
_CLASS_SHARE = 0.1


def find_classes(target: Column, positive: str | None) -> tuple[str, ...]:
    where = f"{target.table.title}, column {target.name}"
    values, words = numbers_and_words(target)
    _check_discrete(target, values, words, where)
    _check_no_fill_value(target, values, where)
    declared, codes = learn_labels(target)
    counts = dict(zip(declared, np.bincount(codes[codes >= 0], None, len(declared)), strict=True))
    classes = tuple(label for label in declared if counts[label])
    if classes and target.table.options.missing is None:
        _check_no_class_vanishes(target, codes, where)
    if len(classes) < 2:
        found = f"only the class {classes[0]!r}" if classes else "no labels"
        raise UserError(f"{where} has {found}. Training needs two classes: check data.target.")
    return positive_last(counts, positive, where)


def _check_no_class_vanishes(target: Column, codes: Ints, where: str) -> None:
    """Stop if a word for a missing value is as frequent as a class."""
    sizes = np.bincount(codes[codes >= 0])
    least = max(_LEAST_CLASS_ROWS, min(sizes[sizes > 0].min(), _CLASS_SHARE * len(codes)))
    unlabelled = target.text.filter(codes == MISSING)
    for word in _POSSIBLE_CLASSES:
        if (count := pc.equal(unlabelled, word).true_count) >= least:
            raise UserError(
                f"{where}: {word!r} is the label of {counted(count, 'row')}, and it usually means "
                f"no value. Add 'data.missing=[]' if it is a class, or "
                f'"data.missing=[{word!r}]" to leave those rows out.'
            )


def _check_no_fill_value(target: Column, values: Floats, where: str) -> None:
    if (fills := training_fills(target, values)).any():
        cell = target.cell(int(fills.argmax()))
        raise UserError(
            f"{where}: {quoted(cell)} looks like a fill value. Add data.missing={cell} to leave "
            "those rows out, or data.fill_values=false if it is a class."
        )


def _check_discrete(target: Column, values: Floats, words: Bools, where: str) -> None:
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    numeric = len(distinct) > words.sum() and not target.table.declared.get(target.place)
    if numeric and _are_measurements(distinct, counts):
        raise UserError(
            f"{where} looks continuous: {len(distinct):,} different numbers from "
            f"{distinct[0]:g} to {distinct[-1]:g}. wilt-exp predicts classes, so set "
            "data.target to a column of labels, or bin this one."
        )
    count = pc.count_distinct(target.text.filter(pc.not_equal(target.text, ""))).as_py()
    if count > MAX_CLASSES:
        raise UserError(
            f"{where} has {count:,} classes; the limit is {MAX_CLASSES:,}. Check data.target."
        )


def _are_measurements(distinct: Floats, counts: Ints) -> bool:
    """Codes such as 3.1 or 311 are classes too, but each of them comes back many times."""
    rare = np.median(counts) < 3
    if (distinct == np.round(distinct)).all():
        return len(distinct) > (20 if rare else _MAX_WHOLE_CODES)
    return len(distinct) > (5 if rare else _MAX_FRACTIONAL_CODES) or _fill_a_scale(distinct)


def _fill_a_scale(distinct: Floats) -> bool:
    """A rounded measurement goes on from 5.9 to 6.0, where codes leave a gap."""
    spans = distinct[_SCALE_STEPS:] - distinct[:-_SCALE_STEPS]
    return len(spans) > 0 and np.isclose(spans.min(), _SCALE_STEPS * np.diff(distinct).min())
