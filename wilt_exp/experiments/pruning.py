"""Stopping a slow fit that trails those before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from wilt_exp.base.arrays import Floats

_LEAST_FINISHED = 4
_GRACE = 1 / 3
"""The share of the epochs in which no fit is judged."""


@dataclass(frozen=True, eq=False)
class MedianPruner:
    """A fit stops when its best value so far is worse than the median of the finished fits' at
    that epoch. It holds plain data, so that it can travel to a cluster job.
    """

    curve: str
    bars: Floats
    """By epoch, as a loss."""
    _best: dict[int, float] = field(default_factory=dict)

    @classmethod
    def after(cls, curve: str, finished: Sequence[Floats]) -> Self | None:
        if len(finished) < _LEAST_FINISHED:
            return None
        epochs = min(map(len, finished))
        best = np.fmin.accumulate([_as_loss(curve, values[:epochs]) for values in finished], axis=1)
        bars = np.median(best, axis=0)
        bars[: int(epochs * _GRACE) + 1] = np.inf
        return cls(curve, bars)

    def allows(self, trial: int, epoch: int, figures: Mapping[str, float]) -> bool:
        value = _as_loss(self.curve, np.array(figures.get(self.curve, np.nan)))
        best = self._best[trial] = float(np.fmin(self._best.get(trial, np.nan), value))
        return not (epoch < len(self.bars) - 1 and best > self.bars[epoch])


def _as_loss(curve: str, values: Floats) -> Floats:
    return values if curve.endswith("loss") else -values
