"""The training values as ranks, so that a forest's nodes can sort their cases by counting."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from wilt_exp.base.arrays import Bools, Floats, Ints

MISSING_RANK = 1
FIRST_RANK = 2
"""Rank 0 stays empty, as the search for a test takes it for cases that are not listed."""
_MOST_LEVELS, _LEAST_LEVELS = 4096, 256
_MOST_CELLS = 1 << 18


class Ranks(NamedTuple):
    ranks: Ints
    """(columns, rows) uint16"""
    starts: Ints
    """(columns + 1,) the place of each column's rank 0 in the next two."""
    lowest: Floats
    highest: Floats
    """The values of a rank. They differ only where a column has more values than ranks."""
    label_bits: int
    """A cell, which is a rank and a class, has the number `rank << label_bits | label`."""
    cells: int
    """The most that a column has."""


def ranks_of(
    x: Floats, categorical: Bools, classes: int, mapper: Callable[..., Iterable[Any]]
) -> Ranks:
    label_bits = (classes - 1).bit_length()
    most_levels = int(np.clip(_MOST_CELLS >> label_bits, _LEAST_LEVELS, _MOST_LEVELS))
    ranks = np.empty(x.shape[::-1], np.uint16)

    def rank_column(column: int) -> Floats:
        values = np.ascontiguousarray(x[:, column])
        bounds = _levels(values, None if categorical[column] else most_levels)
        ranks[column] = FIRST_RANK + np.searchsorted(bounds[1], values)
        ranks[column, np.isnan(values)] = MISSING_RANK
        return np.hstack([np.zeros((2, FIRST_RANK), x.dtype), bounds])

    levels = list(mapper(rank_column, range(x.shape[1])))
    sizes = [bounds.shape[1] for bounds in levels]
    lowest, highest = np.hstack(levels)
    return Ranks(
        ranks, np.cumsum([0, *sizes]), lowest, highest, label_bits, max(sizes) << label_bits
    )


def _levels(values: Floats, most: int | None) -> Floats:
    """(2, levels) the lowest and the highest value of each."""
    rising = np.sort(values[~np.isnan(values)])
    ends = np.flatnonzero(np.append(rising[1:] != rising[:-1], len(rising) > 0))
    if most is not None and len(ends) > most:
        # Equal numbers of distinct values, so that a frequent value takes no levels from the rest.
        ends = ends[np.arange(1, most + 1) * len(ends) // most - 1]
    starts = np.append(0, ends + 1)[:-1]
    return np.stack([rising[starts], rising[ends]])
