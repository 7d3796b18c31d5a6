"""The figures of one round, which make up the curves."""

import numpy as np

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.models.family import Problem

_LEAST_SCORE = 1e-15
"""As in LightGBM's own loss."""


class Validation:
    """Measures scores of the validation rows. A small table's round takes a tenth of a
    millisecond, which the full set of metrics would double.
    """

    def __init__(self, problem: Problem, class_weights: Floats) -> None:
        self._y, self._classes = problem.y_val, len(problem.classes)
        self._rows, self._weights = np.arange(len(self._y)), class_weights[self._y]
        self._actual = self._count(self._y)

    def figures(self, scores: Floats) -> dict[str, float]:
        """From (rows, classes), or from the second class's (rows,) if there are two."""
        if scores.ndim == 1:
            own, predicted = np.where(self._y, scores, 1 - scores), (scores >= 0.5).astype(int)
        else:
            own, predicted = scores[self._rows, self._y], scores.argmax(axis=1)
        losses = -np.log(np.maximum(own, _LEAST_SCORE)) * self._weights
        return {"val/loss": float(losses.sum()) / len(own), "val/macro_f1": self._f1(predicted)}

    def _f1(self, predicted: Ints) -> float:
        hits, named = self._count(self._y[predicted == self._y]), self._count(predicted)
        mentions = self._actual + named
        return float((2 * hits / np.maximum(mentions, 1)).sum() / np.count_nonzero(mentions))

    def _count(self, labels: Ints) -> Ints:
        return np.bincount(labels, minlength=self._classes)


def starting_figures(problem: Problem, class_weights: Floats) -> dict[str, float]:
    """Round 0: before any tree, every row's scores are the weighted shares of the classes."""
    mass = class_weights * problem.class_counts
    shares = mass / mass.sum()
    figures = {"train/loss": float(-(shares * np.log(shares)).sum())}
    if rows := len(problem.y_val):
        scores = np.full(rows, shares[1]) if len(shares) == 2 else np.tile(shares, (rows, 1))
        figures |= Validation(problem, class_weights).figures(scores)
    return figures
