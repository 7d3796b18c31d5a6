"""Weights for a mean of models, by greedy selection with replacement (Caruana et al., 2004)."""

import numpy as np

from wilt_exp.base.arrays import Floats, Ints

_STEPS = 25
_RIDGE = 4.0
"""Times the sum of squared weights, beside the sum of squared errors. Where few rows speak, it
spreads the weight instead of trusting the model that was luckiest."""
_LEAST_GAIN = 0.01
"""The models that are dropped may raise the error by this share in all."""


def selected_weights(scores: Floats, y: Ints, row_weights: Floats) -> Floats:
    """(models, rows, classes) -> (models,), summing to 1, for a low Brier score of the mean."""
    products = _error_products(scores, y, row_weights) + _RIDGE * np.eye(len(scores))

    def error(weights: Floats) -> float:
        return float(weights @ products @ weights)

    weights = _greedy(products, np.arange(len(scores)))
    allowed = (1 + _LEAST_GAIN) * error(weights)
    while len(kept := np.flatnonzero(weights)) > 1:
        with_one_less = min((_greedy(products, kept[kept != own]) for own in kept), key=error)
        if error(with_one_less) > allowed:
            break
        weights = with_one_less
    return weights


def _error_products(scores: Floats, y: Ints, row_weights: Floats) -> Floats:
    """(models, models). With weights w, the mean's squared error is w @ products @ w."""
    errors = scores.astype(np.float64)
    errors[:, np.arange(len(y)), y] -= 1
    errors *= np.sqrt(row_weights)[:, None]
    by_model = errors.reshape(len(scores), -1)
    return by_model @ by_model.T


def _greedy(products: Floats, candidates: Ints) -> Floats:
    """Each step adds the candidate that lowers the error most, which may be in the mean already."""
    counts = np.zeros(len(products))
    for _ in range(_STEPS):
        rises = 2 * products @ counts + products.diagonal()
        counts[candidates[rises[candidates].argmin()]] += 1
    return counts / _STEPS
