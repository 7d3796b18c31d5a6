"""The training cases at a node, sorted once by every column and kept sorted as they are divided.

An entry of a column's list is `rank << 32 | case`, where the rank is the place of the case's value
among the column's distinct values. A list runs from missing values down to rank 1. Cases of rank 0
are left out, since subtraction gives their counts: so 0/1 columns cost almost nothing.
"""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from wilt_exp.base.arrays import Array, Floats, Ints
from wilt_exp.models.compiling import cached_kernel
from wilt_exp.models.tree.kernels import AHEAD, inner, kernel_input, prefetch

MISSING = 2**31 - 1
_CASE_BITS = 32
_CASE_MASK = 2**_CASE_BITS - 1
_PASSES, _FAILS, _UNKNOWN = 0, 1, 2
_TILE_ROWS = 128

Mapper = Callable[..., Iterable[Array]]


class Cases(NamedTuple):
    labels: Ints
    weights: Floats
    """The class weight, times the part of the case that missing values have left here."""
    entries: Ints
    starts: Ints
    """(columns + 1,) where each column's list begins in `entries`."""


def sort_cases(x: Floats, y: Ints, weights: Floats, mapper: Mapper) -> tuple[Cases, list[Floats]]:
    """The root's cases, and each column's distinct values in rising order. Uses up `weights`."""
    x, lowest = kernel_input(x), np.fmin.reduce(x, axis=0)
    starts = np.zeros(x.shape[1] + 1, np.int64)
    _count_entries(x, lowest, starts[1:])
    starts = starts.cumsum()
    entries, values = np.empty(starts[-1], np.int64), np.empty(starts[-1], x.dtype)
    _list_entries(x, lowest, starts[:-1].copy(), entries, values)
    lists = [slice(start, end) for start, end in pairwise(starts)]
    levels = mapper(_sort_list, (entries[at] for at in lists), (values[at] for at in lists), lowest)
    return Cases(y.astype(np.uint32), weights, entries, starts), list(levels)


@cached_kernel
def _count_entries(x: Floats, lowest: Floats, counts: Ints) -> None:
    for row in range(len(x)):
        for column in range(len(lowest)):
            counts[column] += x[row, column] != lowest[column]


@cached_kernel
def _list_entries(x: Floats, lowest: Floats, cursors: Ints, entries: Ints, values: Floats) -> None:
    for start in range(0, len(x), _TILE_ROWS):
        for column in range(len(lowest)):
            place = cursors[column]
            for row in range(start, min(start + _TILE_ROWS, len(x))):
                if x[row, column] != lowest[column]:
                    entries[place], values[place] = row, x[row, column]
                    place += 1
            cursors[column] = place


def _sort_list(entries: Ints, values: Floats, lowest: float) -> Floats:
    """Turn a column's case numbers into its list; return its distinct values."""
    missing = np.isnan(values)
    lacking = np.count_nonzero(missing)
    known = entries
    if lacking:
        # NumPy's vectorised sort gives way to a far slower one if there is a NaN.
        known, values = entries[~missing], values[~missing]
        entries[:lacking] = MISSING << _CASE_BITS | entries[missing]
    order = values.argsort()
    rising = np.concatenate([[lowest], values[order]])
    is_new = rising[1:] != rising[:-1]
    entries[lacking:] = (is_new.cumsum() << _CASE_BITS | known[order])[::-1]
    return np.concatenate([[lowest], rising[1:][is_new]])


@inner
def entry_of(rank: int, case: int) -> int:
    return rank << _CASE_BITS | case


@inner
def rank_of(entry: int) -> int:
    return entry >> _CASE_BITS


@inner
def case_of(entry: int) -> np.uint64:
    """Unsigned, so that Numba does not test it for a negative index."""
    return np.uint64(entry & _CASE_MASK)


@inner
def case_ahead(entries: Ints, place: int) -> int:
    return entries[np.uint64(min(place + AHEAD, len(entries) - 1))] & _CASE_MASK


@inner
def varying_range(cases: Cases, column: int) -> tuple[int, int]:
    """Where a column's list lies in `entries`; nowhere if all the cases agree in it."""
    start, end = cases.starts[column], cases.starts[column + 1]
    lists_all = end - start == len(cases.labels)
    constant = lists_all and rank_of(cases.entries[start]) == rank_of(cases.entries[end - 1])
    return start, start if constant else end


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
    start, end = varying_range(cases, column)
    for entry in cases.entries[start:end]:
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


@inner
def _deal_entries(cases: Cases, numbers: Ints, larger: Cases, smaller: Cases) -> None:
    kept, moved = np.uint64(0), np.uint64(0)
    larger.starts[0], smaller.starts[0] = 0, 0
    for column in range(len(cases.starts) - 1):
        start, end = varying_range(cases, column)
        for place in range(start, end):
            entry = cases.entries[np.uint64(place)]
            prefetch(numbers, 2 * case_ahead(cases.entries, place))
            stays_as, leaves_as = numbers[case_of(entry), 0], numbers[case_of(entry), 1]
            larger.entries[kept] = entry & ~_CASE_MASK | stays_as
            smaller.entries[moved] = entry & ~_CASE_MASK | leaves_as
            kept, moved = kept + np.uint64(stays_as >= 0), moved + np.uint64(leaves_as >= 0)
        larger.starts[column + 1], smaller.starts[column + 1] = kept, moved
