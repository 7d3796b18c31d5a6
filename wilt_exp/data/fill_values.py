"""The numbers that instruments and GIS programs write where they have no value."""

import numpy as np

from wilt_exp.base.arrays import Bools, Floats

CODES = (
    *(-999, -9999, -99999, -999999, -99.9, -999.9, -9999.9, 9999, 99999, 999999),
    *(-32768, -32767, 32767, 65535, -2147483648, -2147483647, 2147483647, 4294967295),
)
HUGE = 1e20
"""From here on every number is one: 1e20, NetCDF's 9.97e36, the extremes of float32 and float64."""
_ASTRONOMICAL = 1e15


def far_limits(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Where "far from the range" starts: a factor of two beyond each end.

    So any negative number is far from a column that has none.
    """
    # Among such numbers even a huge one may be a measurement. NaN is a column without a range.
    ordinary = np.maximum(np.abs(low), np.abs(high)) < _ASTRONOMICAL
    low, high = np.where(ordinary, low, -np.inf), np.where(ordinary, high, np.inf)
    return np.minimum(low / 2, low * 2), np.maximum(high / 2, high * 2)


def fills_beyond(values: Floats, low: Floats, high: Floats) -> Bools:
    """The usual fill values that lie far from this range."""
    below, above = far_limits(low, high)
    fills = (values < below) | (values > above)
    fills[fills] = _are_usual(values[fills])
    return fills


def fills_among(values: Floats) -> Bools:
    """The usual fill values that lie far from the rest of their column."""
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    if _are_usual(ends).any():
        rest = values[np.isfinite(values) & ~_are_usual(values)]
        if len(rest):
            return fills_beyond(values, rest.min(keepdims=True), rest.max(keepdims=True))
    return np.zeros(len(values), bool)


def _are_usual(values: Floats) -> Bools:
    return np.isin(values, CODES) | (np.isfinite(values) & (np.abs(values) >= HUGE))
