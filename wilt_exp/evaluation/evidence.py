"""An arm's test results, in the form that gives intervals and paired differences."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wilt_exp.base.arrays import Floats
from wilt_exp.evaluation.metrics import RANGES
from wilt_exp.evaluation.permutation import Answers, permutation_p
from wilt_exp.evaluation.statistics import Estimate, corrected_t, estimate_of

LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Evidence:
    splits: tuple[str, ...]
    """A hash of the test rows of each repeat."""
    values: Mapping[str, Floats]
    """By metric, (repeats,)."""
    test_to_rest: float
    deviations: Mapping[str, Floats] | None
    """By metric, (resamples,): the bootstrap of the test rows, where all repeats share them."""
    answers: Answers | None = None
    """Those of some repeats, where all share their test rows."""

    def estimate(self, metric: str) -> Estimate:
        estimate = self._estimate(metric)
        low, high = np.clip([estimate.low, estimate.high], *RANGES.get(metric, (0, 1))).tolist()
        return replace(estimate, low=low, high=high)

    def is_paired_with(self, other: Self) -> bool:
        """Whether the two were tested on the same rows, in some repeats at least."""
        is_alike = (self.deviations is None) == (other.deviations is None)
        return is_alike and not set(self.splits).isdisjoint(other.splits)

    def difference(self, other: Self, metric: str) -> Estimate:
        """This less the other, on the test rows that both were tested on."""
        own, theirs = self.values[metric], other.values[metric]
        if self.deviations is None or other.deviations is None:
            places = {split: place for place, split in enumerate(other.splits)}
            shared = [n for n, split in enumerate(self.splits) if split in places]
            matching = [places[self.splits[n]] for n in shared]
            return corrected_t(own[shared] - theirs[matching], self.test_to_rest)
        gaps = _paired(own, theirs)
        estimate = _bootstrapped(gaps, self.deviations[metric] - other.deviations[metric])
        if self.answers is None or other.answers is None:
            return estimate
        if (p := permutation_p(self.answers, other.answers, metric)) is None:
            return estimate
        # Swapping answers is blind to the variation between repeats, which the estimate has.
        return _with_p(estimate, float(np.fmax(p, estimate.p)) if len(gaps) > 1 else p)

    def _estimate(self, metric: str) -> Estimate:
        if self.deviations is None:
            return corrected_t(self.values[metric], self.test_to_rest)
        return _bootstrapped(self.values[metric], self.deviations[metric])


def _bootstrapped(values: Floats, deviations: Floats) -> Estimate:
    drawn = deviations[~np.isnan(deviations)]
    between_repeats = values.var(ddof=1) / len(values) if len(values) > 1 else 0
    error = math.sqrt(drawn.var() + between_repeats) if len(drawn) else math.nan
    return estimate_of(float(values.mean()), error, len(drawn) - 1)


def _with_p(estimate: Estimate, p: float) -> Estimate:
    """An interval must not rule out a difference of zero that the exact test allows."""
    if p < LEVEL:
        return replace(estimate, p=p)
    low, high = float(np.minimum(estimate.low, 0)), float(np.maximum(estimate.high, 0))
    return Estimate(estimate.mean, low, high, p)


def _paired(first: Floats, second: Floats) -> Floats:
    """With unequal repeats on one test set, the longer series is set against the other's mean."""
    if len(first) == len(second):
        return first - second
    return first - second.mean() if len(first) > len(second) else first.mean() - second
