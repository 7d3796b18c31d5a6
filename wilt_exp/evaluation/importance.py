"""Permutation importance."""

from collections.abc import Callable

import numpy as np

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.base.threads import map_in_order
from wilt_exp.evaluation.metrics import label_metrics

MOST_INPUTS = 500
_MOST_ROWS, _MOST_SHUFFLES = 2000, 10
_ROW_BUDGET = 100_000
"""Rows classified in all, over every input and shuffle."""
_MOST_SCORES = 4_000_000
"""Rows times classes in one call of the classifier."""


def permutation_importance(
    classify: Callable[[Floats], Ints], x: Floats, y: Ints, rows: Ints, class_count: int
) -> list[float]:
    """By input, the mean fall in balanced accuracy on a sample of `rows` when it is shuffled.

    Empty past MOST_INPUTS, as the cost grows with the square of their number.
    """
    inputs, rng = x.shape[1], np.random.default_rng(0)
    if inputs > MOST_INPUTS:
        return []
    sample = rng.permutation(rows)[: min(_MOST_ROWS, _ROW_BUDGET // inputs)]
    shuffles = min(_MOST_SHUFFLES, _ROW_BUDGET // inputs // len(sample))
    shuffles = max(1, min(shuffles, _MOST_SCORES // (len(sample) * class_count)))
    copies, y = np.tile(x[sample], (shuffles, 1)), y[sample]

    def accuracy(table: Floats) -> float:
        metrics = label_metrics(y, classify(table).reshape(shuffles, -1), class_count)
        return float(metrics["balanced_accuracy"].mean())

    def with_shuffled(place: int) -> Floats:
        table = copies.copy()
        table[:, place] = rng.permuted(copies[:, place].reshape(shuffles, -1), axis=1).ravel()
        return table

    intact = accuracy(copies)
    return [intact - own for own in map_in_order(accuracy, map(with_shuffled, range(inputs)))]
