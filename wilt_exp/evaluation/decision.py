"""From a classifier's scores to a class: calibration, prevalence, then the threshold."""

from dataclasses import dataclass

import numpy as np

from wilt_exp.base.arrays import Floats, Ints

SCORE_FLOOR = 1e-7
"""Scores are kept this far from 0 and 1 before their log odds are taken."""


@dataclass(frozen=True)
class Decision:
    """With two classes, the positive score p becomes sigmoid(slope * logit(p) + intercept), and a
    row is positive when that reaches the threshold. With more, the highest score wins.
    """

    slope: float = 1.0
    intercept: float = 0.0
    threshold: float = 0.5
    calibrated: bool = False

    @property
    def adjusts(self) -> bool:
        return (self.slope, self.intercept) != (1.0, 0.0)

    def adjust(self, scores: Floats) -> Floats:
        if not self.adjusts:
            return scores
        positive = sigmoid(self.slope * log_odds(scores[:, 1]) + self.intercept)
        return np.column_stack([1 - positive, positive])

    def classify(self, adjusted: Floats) -> Ints:
        if adjusted.shape[1] == 2:
            return (adjusted[:, 1] >= self.threshold).astype(np.intp)
        return adjusted.argmax(axis=1)


def log_odds(scores: Floats) -> Floats:
    clipped = np.clip(scores.astype(np.float64), SCORE_FLOOR, 1 - SCORE_FLOOR)
    return np.log(clipped / (1 - clipped))


def sigmoid(values: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * values)
