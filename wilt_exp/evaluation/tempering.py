"""Temperature scaling (Guo et al., 2017): making scores as sure as held-out rows bear out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wilt_exp.base.arrays import Floats, Ints

_LOG_POWERS = (-3.0, 2.0)
_PRIOR = 2.0
"""The penalty on the squared log of the power. A few rows that are all right prove little."""


@dataclass(frozen=True)
class Tempering:
    """Each score becomes (score + floor) ** power, and they are scaled to sum to 1 again."""

    power: float
    floor: float
    """Lifts a score of 0, such as that of a class for which no tree voted."""

    @classmethod
    def learned(cls, scores: Floats, y: Ints, row_weights: Floats, floor: float) -> Self:
        """With the power that gives these rows the lowest log loss."""
        from scipy.optimize import minimize_scalar

        # (classes, rows), so that sums over classes run along whole rows.
        logs = np.log(np.ascontiguousarray(scores.T, np.float64) + floor)
        of_true_class = logs[y, np.arange(len(y))] @ row_weights

        def penalised_loss(log_power: float) -> float:
            power = np.exp(log_power)
            totals = np.log(np.exp(power * logs).sum(axis=0)) @ row_weights
            return float(totals - power * of_true_class + _PRIOR * log_power**2)

        best = minimize_scalar(penalised_loss, bounds=_LOG_POWERS, options={"xatol": 0.01})
        return cls(float(np.exp(best.x)), floor)

    def __call__(self, scores: Floats) -> Floats:
        raised = np.add(scores, self.floor, dtype=np.float64)
        raised **= self.power
        raised /= np.einsum("rc->r", raised)[:, None]
        return raised
