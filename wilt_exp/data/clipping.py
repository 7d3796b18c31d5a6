"""Bounds for the inputs in which a few extreme values would flatten all others when scaled."""

import numpy as np

from wilt_exp.base.arrays import Floats, Ints

_SAMPLE_ROWS = 20_000
_TAIL = 0.1
_SPANS = 3
"""For a normal distribution, the fences then lie 9 standard deviations from the mean."""
_DOMINANCE = 2
_LEAST_CLASS_ROWS = 3


def clipping_bounds(values: Floats, y: Ints) -> tuple[Floats, Floats] | None:
    """(columns,) floors and ceilings, infinite for most columns; None if they are for all."""
    step = len(values) // _SAMPLE_ROWS + 1
    floor, ceiling = _fences(*_central_range(values[::step]))
    reaches_beyond = (np.fmin.reduce(values) < floor) | (np.fmax.reduce(values) > ceiling)
    bounds = np.tile([-np.inf, np.inf], (values.shape[1], 1))
    for place in np.flatnonzero(reaches_beyond):
        column = values[:, place]
        known = ~np.isnan(column)
        # The first test only saves time: the fences that count are wider, and cost more.
        if _is_dominated(column[known], floor[place], ceiling[place]):
            fences = _fences(*_usual_range(column[known], y[known]))
            if fences[0] < fences[1] and _is_dominated(column[known], *fences):
                bounds[place] = fences
    return None if np.isinf(bounds).all() else (bounds[:, 0].copy(), bounds[:, 1].copy())


def _central_range(values: Floats) -> tuple[Floats, Floats]:
    """Each column's range without its tails and gaps. `np.nanquantile` loops over the columns."""
    ordered = np.sort(values, axis=0)
    last = np.maximum(np.sum(~np.isnan(values), axis=0) - 1, 0)
    tail = np.minimum(np.ceil(_TAIL * last).astype(int), last // 2)
    low, high = np.take_along_axis(ordered, np.array([tail, last - tail]), axis=0)
    return low, high


def _usual_range(values: Floats, y: Ints) -> tuple[Floats, Floats]:
    """The central range, widened for values that are rare and yet are what the column tells:
    the ones among many zeros, and a small class that lies far from the others.
    """
    median = np.median(values)
    others = values[values != median]
    varying = others if 0 < len(others) < len(values) / 2 else values
    classes = np.flatnonzero(np.bincount(y) >= _LEAST_CLASS_ROWS)
    medians = [np.median(values[y == label]) for label in classes]
    usual = np.array([median, *medians, *_central_range(varying)])
    return usual.min(), usual.max()


def _fences(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    return low - _SPANS * (high - low), high + _SPANS * (high - low)


def _is_dominated(values: Floats, floor: Floats, ceiling: Floats) -> bool:
    return bool(values.std() > _DOMINANCE * values.clip(floor, ceiling).std())
