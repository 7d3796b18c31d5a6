"""An arm's test results, in the form that gives intervals and paired differences."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from wilt_exp.arrays import Floats, Json
from wilt_exp.evaluation.statistics import Estimate, corrected_t

_Z = 1.959964


@dataclass(frozen=True, eq=False)
class Evidence:
    splits: tuple[str, ...]
    """A hash of the test rows of each repeat."""
    values: Mapping[str, Floats]
    """By metric, (repeats,)."""
    test_to_rest: float
    deviations: Mapping[str, Floats] | None
    """By metric, (resamples,): the bootstrap of the test rows, where all repeats share them."""

    def estimate(self, metric: str) -> Estimate:
        values = self.values[metric]
        if self.deviations is None:
            return corrected_t(values, self.test_to_rest)
        drawn = self.deviations[metric][~np.isnan(self.deviations[metric])]
        between_repeats = values.var(ddof=1) / len(values) if len(values) > 1 else 0
        mean = float(values.mean())
        error = math.sqrt(drawn.var() + between_repeats) if len(drawn) else math.nan
        p = math.erfc(abs(mean) / error / math.sqrt(2)) if error else float(mean == 0)
        return Estimate(mean, mean - _Z * error, mean + _Z * error, p)

    def minus(self, other: Self) -> Self | None:
        """The paired differences; None unless both were tested on the same rows."""
        metrics = [metric for metric in self.values if metric in other.values]
        if (self.deviations is None) != (other.deviations is None):
            return None
        if self.deviations is None or other.deviations is None:
            shared = min(len(self.splits), len(other.splits))
            if self.splits[:shared] != other.splits[:shared]:
                return None
            values = {m: self.values[m][:shared] - other.values[m][:shared] for m in metrics}
            return type(self)(self.splits[:shared], values, self.test_to_rest, None)
        if self.splits[0] != other.splits[0]:
            return None
        gaps = {m: _paired(self.values[m], other.values[m]) for m in metrics}
        deviations = {m: self.deviations[m] - other.deviations[m] for m in metrics}
        return type(self)(self.splits, gaps, self.test_to_rest, deviations)

    def only(self, wanted: Collection[str]) -> Self:
        metrics = [metric for metric in self.values if metric in wanted]
        deviations = self.deviations and {metric: self.deviations[metric] for metric in metrics}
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
