"""The classes of a training table."""

import numpy as np
import pyarrow.compute as pc

from wilt_exp.data.tables.labels import learn_labels
from wilt_exp.data.tables.numbers import numbers_and_words
from wilt_exp.data.tables.options import MAX_CLASSES
from wilt_exp.data.tables.spelling import label_key, listing
from wilt_exp.data.tables.table import Column
from wilt_exp.errors import UserError, suggestion

_MAX_NUMERIC_CODES = 256


def find_classes(target: Column, positive: str | None) -> tuple[str, ...]:
    """The classes that have rows. Of two, the positive one comes second."""
    where = f"{target.table.title}, column {target.name}"
    _check_discrete(target, where)
    declared, codes = learn_labels(target)
    counts = dict(zip(declared, np.bincount(codes[codes >= 0], None, len(declared)), strict=True))
    classes = tuple(label for label in declared if counts[label])
    if len(classes) < 2:
        found = f"only the class {classes[0]!r}" if classes else "no labels"
        raise UserError(f"{where} has {found}. Training needs two classes: check data.target.")
    if positive is not None:
        chosen = _named(positive, classes, where)
    elif len(classes) == 2:
        chosen = min(reversed(classes), key=counts.__getitem__)
    else:
        return classes
    return (*(label for label in classes if label != chosen), chosen)


def _check_discrete(target: Column, where: str) -> None:
    values, words = numbers_and_words(target)
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) > words.sum() and not target.table.declared.get(target.place):
        # Codes such as 3.1 or 311 are classes too, but each of them comes back many times.
        fractional = (distinct != np.round(distinct)).any()
        rare = np.median(counts) < 3 and len(distinct) > (5 if fractional else 20)
        if rare or len(distinct) > (50 if fractional else _MAX_NUMERIC_CODES):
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


def _named(positive: str, classes: tuple[str, ...], where: str) -> str:
    if len(classes) > 2:
        raise UserError(
            f"data.positive needs two classes, and {where} has {len(classes)}. Remove it."
        )
    matching = [label for label in classes if label_key(label) == label_key(positive)]
    if not matching:
        raise UserError(
            f"data.positive={positive} is no class of {where}, which has {listing(classes)}."
            f"{suggestion(positive, classes)}"
        )
    return positive if positive in matching else matching[0]
