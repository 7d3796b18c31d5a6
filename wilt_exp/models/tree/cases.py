"""The training cases at a node, sorted once by every column and kept sorted as they are divided.

An entry of a column's list is `rank << 32 | case`, where the rank is the place of the case's value
among the column's distinct values. A list runs from missing values down to rank 1. Cases of rank 0
are left out, since subtraction gives their counts: so 0/1 columns cost almost nothing.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from wilt_exp.arrays import Array, Floats, Ints

MISSING = 2**31 - 1
_CASE_BITS = 32
_CASE_MASK = 2**_CASE_BITS - 1
_PASSES, _FAILS, _UNKNOWN = 0, 1, 2
_TILE_VALUES = 1 << 15

Mapper = Callable[..., Iterable[Array]]


class Cases(NamedTuple):
    labels: Ints
    weights: Floats
    """The class weight, times the part of the case that missing values have left here."""
    entries: Ints
    starts: Ints
    """(columns + 1,) where each column's list begins in `entries`."""


def sort_cases(x: Floats, y: Ints, weights: Floats, mapper: Mapper) -> tuple[Cases, list[Floats]]:
    """The root's cases, and each column's distinct values in rising order."""
    columns = _transposed(x)
    lowest = np.fmin.reduce(columns, axis=1)
    starts = np.cumsum([0, *map(np.count_nonzero, map(np.not_equal, columns, lowest))])
    entries = np.empty(starts[-1], np.int64)
    lists = np.split(entries, starts[1:-1])
    levels = list(mapper(_sort_column, columns, lowest, lists))
    return Cases(y.astype(np.uint32), weights.copy(), entries, starts), levels


def _transposed(x: Floats) -> Floats:
    """Tile by tile, which keeps the reads in the cache."""
    columns, step = np.empty(x.shape[::-1], x.dtype), max(64, _TILE_VALUES // x.shape[1])
    for start in range(0, len(x), step):
        columns[:, start : start + step] = x[start : start + step].T
    return columns


def _sort_column(values: Floats, lowest: float, entries: Ints) -> Floats:
    higher = np.flatnonzero(values > lowest)
    higher = higher[np.argsort(values[higher])]
    rising = np.append(lowest, values[higher])
    is_new = rising[1:] != rising[:-1]
    lacking = len(entries) - len(higher)
    entries[:lacking] = MISSING << _CASE_BITS | np.flatnonzero(np.isnan(values))
    entries[lacking:] = (np.cumsum(is_new) << _CASE_BITS | higher)[::-1]
    return rising[np.append(True, is_new)]


@register_jitable
def rank_of(entry: int) -> int:
    return entry >> _CASE_BITS


@register_jitable
def case_of(entry: int) -> np.uint64:
    """Unsigned, so that Numba does not test it for a negative index."""
    return np.uint64(entry & _CASE_MASK)


@register_jitable
def varying_entries(cases: Cases, column: int) -> Ints:
    """A column's list; empty if all the cases agree in it."""
    start, end = cases.starts[column], cases.starts[column + 1]
    lists_all = end - start == len(cases.labels)
    constant = lists_all and rank_of(cases.entries[start]) == rank_of(cases.entries[end - 1])
    return cases.entries[start : start if constant else end]


@register_jitable
def divide(cases: Cases, column: int, low: int, high: int) -> tuple[Cases, Cases, int]:
    """The larger and the smaller branch of `low <= rank <= high`, and 1 if the larger fails it.

    The larger takes over the arrays of `cases`. A case with a missing value goes to both.
    """
    sides = _sides(cases, column, low, high)
    passing, failing, pass_weight, fail_weight = 0, 0, 0.0, 0.0
    for case in range(len(sides)):
        passing += sides[case] != _FAILS
        failing += sides[case] != _PASSES
        pass_weight += cases.weights[case] * (sides[case] == _PASSES)
        fail_weight += cases.weights[case] * (sides[case] == _FAILS)
    major = _FAILS if failing > passing else _PASSES
    share = (fail_weight if major == _FAILS else pass_weight) / (pass_weight + fail_weight)
    larger, smaller = _deal(cases, sides, major, share, min(passing, failing))
    return larger, smaller, major


@register_jitable
def _sides(cases: Cases, column: int, low: int, high: int) -> Ints:
    sides = np.empty(len(cases.labels), np.int64)
    sides[:] = _PASSES if low == 0 else _FAILS
    for entry in varying_entries(cases, column):
        rank = rank_of(entry)
        sides[case_of(entry)] = _UNKNOWN if rank == MISSING else int(rank < low or rank > high)
    return sides


@register_jitable
def _deal(cases: Cases, sides: Ints, major: int, share: float, fewer: int) -> tuple[Cases, Cases]:
    """Everything is written to both branches, and only the right one's cursor moves on.

    That leaves the processor no branch to mispredict, and needs one spare place in each array.
    """
    labels, weights = np.empty(fewer + 1, np.uint32), np.empty(fewer + 1)
    numbers = np.empty((len(sides), 2), np.int32)
    kept, moved = 0, 0
    for case in range(len(sides)):
        label, weight, side = cases.labels[case], cases.weights[case], sides[case]
        cases.labels[kept], labels[moved] = label, label
        cases.weights[kept] = weight * share if side == _UNKNOWN else weight
        weights[moved] = weight * (1 - share) if side == _UNKNOWN else weight
        stays, leaves = side != 1 - major, side != major
        numbers[case, 0], numbers[case, 1] = kept if stays else -1, moved if leaves else -1
        kept, moved = kept + stays, moved + leaves
    columns = len(cases.starts) - 1
    entries = np.empty(min(cases.starts[-1], fewer * columns) + 1, np.int64)
    kept_starts, starts = np.empty(columns + 1, np.int64), np.empty(columns + 1, np.int64)
    larger = Cases(cases.labels[:kept], cases.weights[:kept], cases.entries, kept_starts)
    smaller = Cases(labels[:moved], weights[:moved], entries, starts)
    _deal_entries(cases, numbers, larger, smaller)
    return larger, smaller


@register_jitable
def _deal_entries(cases: Cases, numbers: Ints, larger: Cases, smaller: Cases) -> None:
    kept, moved = np.uint64(0), np.uint64(0)
    larger.starts[0], smaller.starts[0] = 0, 0
    for column in range(len(cases.starts) - 1):
        if cases.starts[column] < cases.starts[column + 1]:
            for entry in varying_entries(cases, column):
                stays_as, leaves_as = numbers[case_of(entry), 0], numbers[case_of(entry), 1]
                larger.entries[kept] = entry & ~_CASE_MASK | stays_as
                smaller.entries[moved] = entry & ~_CASE_MASK | leaves_as
                kept, moved = kept + np.uint64(stays_as >= 0), moved + np.uint64(leaves_as >= 0)
        larger.starts[column + 1], smaller.starts[column + 1] = kept, moved
