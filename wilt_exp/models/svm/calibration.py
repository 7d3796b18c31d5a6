"""Platt's (1999) scaling for any number of classes: one slope, and an offset for each class.

A sigmoid for each pair of classes would rest on a handful of rows wherever a class is small.
"""

import numpy as np
from scipy.optimize import minimize

from wilt_exp.base.arrays import Floats, Ints

_USUAL_SLOPE = 2.0
"""A row on the margin then scores 0.88."""
_SLOPE_DEVIATION, _OFFSET_DEVIATION = 3.0, 1.0
"""Of normal priors, which keep the SVM's own answer where few rows speak against it."""
_LEAST_SLOPE = 0.01
"""By chance, held-out rows can suggest turning the SVM's ranking upside down."""


def calibrate(logits: Floats, y: Ints, class_weights: Floats) -> tuple[float, Floats]:
    """The slope and offsets for which softmax(slope * logits + offsets) fits held-out rows best.

    A class without such rows keeps the offset 0: the others' rows could only speak against it.
    """
    offsets = np.zeros(len(class_weights))
    present, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(present) < 2:
        return _USUAL_SLOPE, offsets
    # (classes, rows) from here on, so that sums over classes run along whole rows.
    values, weights = np.ascontiguousarray(logits[:, present].T), class_weights[y]
    targets = _smoothed_targets(counts)[:, labels] * weights
    usual = np.append(_USUAL_SLOPE, np.zeros(len(present)))
    precisions = np.append(_SLOPE_DEVIATION, np.full(len(present), _OFFSET_DEVIATION)) ** -2

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        scaled = point[0] * values + point[1:, None]
        scaled -= scaled.max(axis=0)
        log_scores = scaled - np.log(np.exp(scaled).sum(axis=0))
        errors, prior_pull = np.exp(log_scores) * weights - targets, precisions * (point - usual)
        loss = prior_pull @ (point - usual) / 2 - np.sum(targets * log_scores)
        return float(loss), np.append(np.sum(errors * values), errors.sum(axis=1)) + prior_pull

    bounds = [(_LEAST_SLOPE, None), *[(None, None)] * len(present)]
    best = minimize(loss_and_gradient, usual, jac=True, method="L-BFGS-B", bounds=bounds).x
    offsets[present] = best[1:]
    return float(best[0]), offsets


def _smoothed_targets(counts: Ints) -> Floats:
    """(classes, true class). A class of n rows is trusted to (n + 1) / (n + 2), as by Platt."""
    doubt = 1 / (counts + 2)
    return np.where(np.eye(len(counts), dtype=bool), 1 - doubt, doubt / (len(counts) - 1))
