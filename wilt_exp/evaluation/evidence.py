"""An arm's test results, in the form that gives intervals and paired differences."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wilt_exp.base.arrays import Floats, Json
from wilt_exp.evaluation.metrics import RANGES
from wilt_exp.evaluation.statistics import Estimate, corrected_t, estimate_of

_DIGITS = 6


@dataclass(frozen=True, eq=False)
class Evidence:
    splits: tuple[str, ...]
    """A hash of the test rows of each repeat."""
    values: Mapping[str, Floats]
    """By metric, (repeats,)."""
    test_to_rest: float
    deviations: Mapping[str, Floats] | None
    """By metric, (resamples,): the bootstrap of the test rows, where all repeats share them."""
    is_difference: bool = False

    def estimate(self, metric: str) -> Estimate:
        values = self.values[metric]
        if self.deviations is None:
            estimate = corrected_t(values, self.test_to_rest)
        else:
            drawn = self.deviations[metric][~np.isnan(self.deviations[metric])]
            between_repeats = values.var(ddof=1) / len(values) if len(values) > 1 else 0
            error = math.sqrt(drawn.var() + between_repeats) if len(drawn) else math.nan
            estimate = estimate_of(float(values.mean()), error, len(drawn) - 1)
        if self.is_difference:
            return estimate
        low, high = np.clip([estimate.low, estimate.high], *RANGES.get(metric, (0, 1))).tolist()
        return replace(estimate, low=low, high=high)

    def minus(self, other: Self) -> Self | None:
        """The paired differences, on the test rows that both were tested on; None if none."""
        metrics = [metric for metric in self.values if metric in other.values]
        places = {split: place for place, split in enumerate(other.splits)}
        shared = [(n, places[split]) for n, split in enumerate(self.splits) if split in places]
        if not shared or (self.deviations is None) != (other.deviations is None):
            return None
        if self.deviations is None or other.deviations is None:
            own, theirs = np.transpose(shared)
            gaps = {m: self.values[m][own] - other.values[m][theirs] for m in metrics}
            return replace(self, values=gaps, is_difference=True)
        values = {m: _paired(self.values[m], other.values[m]) for m in metrics}
        deviations = {m: self.deviations[m] - other.deviations[m] for m in metrics}
        return replace(self, values=values, deviations=deviations, is_difference=True)

    def compact(self, wanted: Collection[str]) -> Self:
        """For storing."""
        metrics = [metric for metric in self.values if metric in wanted]
        deviations = self.deviations and {m: self.deviations[m].round(_DIGITS) for m in metrics}
        values = {metric: self.values[metric] for metric in metrics}
        return type(self)(self.splits, values, self.test_to_rest, deviations)

    @classmethod
    def from_json(cls, document: Json) -> Self:
        def arrays(by_metric: Json) -> dict[str, Floats]:
            return {metric: np.array(values, float) for metric, values in by_metric.items()}

        deviations = document["deviations"] and arrays(document["deviations"])
        splits = tuple(document["splits"])
        return cls(splits, arrays(document["values"]), document["test_to_rest"], deviations)


def _paired(first: Floats, second: Floats) -> Floats:
    """With unequal repeats on one test set, the longer series is set against the other's mean."""
    if len(first) == len(second):
        return first - second
    return first - second.mean() if len(first) > len(second) else first.mean() - second
