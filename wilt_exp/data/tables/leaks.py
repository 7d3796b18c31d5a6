"""Columns that give the class away."""

import numpy as np

from wilt_exp.base.arrays import Floats, Ints

_SAMPLE_ROWS = 500
_CHANCE = 1e-4
"""In a table of a dozen rows, an honest column can agree with the class throughout."""


def copies_class(values: Floats, y: Ints) -> bool:
    """Whether the values and the classes map one to one, as Class_ID and Class do."""
    classes = y.max() + 1
    few = len(np.unique(values[:_SAMPLE_ROWS])) <= classes + 1
    return few and _settling_values(values, y) == classes


def settles_class(values: Floats, y: Ints) -> bool:
    """Whether each value occurs in one class only, as a species does in its genus."""
    return _settling_values(values, y) > 0


def _settling_values(values: Floats, y: Ints) -> int:
    """The number of values if they settle the class beyond chance, and otherwise 0."""
    known = ~np.isnan(values)
    step = len(y) // _SAMPLE_ROWS + 1
    if not _is_pure(values[known][::step], y[known][::step]):
        return 0
    # A blank counts as a value where it marks a class, as no disease does the healthy trees.
    rows = known | ~np.isin(y, y[known])
    values, y = values[rows], y[rows]
    if rows.mean() <= 0.5 or not _is_pure(values, y):
        return 0
    _, firsts, counts = np.unique(values, return_index=True, return_counts=True)
    # By chance, a repeat of a value has the class of its first row as often as any row has.
    shares = np.bincount(y)[y[firsts]] / len(y)
    return len(counts) if (counts - 1) @ np.log(shares) < np.log(_CHANCE) else 0


def _is_pure(values: Floats, y: Ints) -> bool:
    _, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
    return bool((y[firsts][codes] == y).all())
