"""Intervals and paired tests over repeated, overlapping splits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wilt_exp.base.arrays import Floats

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    p: float
    """Two-sided, against a mean of 0."""


def corrected_t(values: Floats, test_to_rest: float) -> Estimate:
    """The corrected resampled t (Nadeau and Bengio, 2003), over the values that are defined.

    Splits share rows, so the variance of the mean has a floor that more repeats do not lower.
    """
    values = values[~np.isnan(values)]
    mean = float(values.mean()) if len(values) else np.nan
    if len(values) < 2:
        return Estimate(mean, np.nan, np.nan, np.nan)
    error = float(np.sqrt((1 / len(values) + test_to_rest) * values.var(ddof=1)))
    return estimate_of(mean, error, len(values) - 1)


def estimate_of(mean: float, error: float, freedom: float) -> Estimate:
    """By Student's t. Values that happen not to vary prove nothing, and get no interval."""
    from scipy.special import stdtr, stdtrit

    if not error > _ROUNDING:
        return Estimate(mean, np.nan, np.nan, np.nan)
    reach = float(stdtrit(freedom, 0.975)) * error
    return Estimate(mean, mean - reach, mean + reach, float(2 * stdtr(freedom, -abs(mean) / error)))


def holm(p_values: Sequence[float]) -> Floats:
    """Holm's step-down adjustment. An undefined p stays undefined."""
    p = np.array(p_values, float)
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
