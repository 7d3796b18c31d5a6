"""95% intervals for test metrics, by resampling rows or whole groups."""

import warnings

import numpy as np

from wilt_exp.arrays import Floats, Ints
from wilt_exp.evaluation.metrics import confusion_metrics, score_metrics, scored_classes

RESAMPLES = 1000
_SCORE_BUDGET = 5_000_000
"""Resamples times rows times classes, for the metrics that need every row's score."""


def bootstrap_intervals(
    y: Ints, predicted: Ints, scores: Floats, groups: Ints | None
) -> dict[str, Floats]:
    """Each metric's (2,) or (classes, 2) percentile interval."""
    rng = np.random.default_rng(0)
    classes = scores.shape[1]
    cells = y.astype(np.intp) * classes + predicted
    matrices = resampled_counts(cells, classes**2, groups, rng).reshape(-1, classes, classes)
    resampled = confusion_metrics(matrices) | _resampled_score_metrics(y, scores, groups, rng)
    return {name: percentile_interval(values) for name, values in resampled.items()}


def resampled_counts(
    cells: Ints, cell_count: int, groups: Ints | None, rng: np.random.Generator
) -> Floats:
    """(resamples, cell_count): how many rows of each resample fall into each cell."""
    resamples = int(np.clip(_SCORE_BUDGET // cell_count, 200, RESAMPLES))
    if groups is None:
        shares = np.bincount(cells, minlength=cell_count) / len(cells)
        return rng.multinomial(len(cells), shares, resamples).astype(np.float64)
    _, units = np.unique(groups, return_inverse=True)
    pairs, counts = np.unique(units * cell_count + cells, return_counts=True)
    unit, cell = np.divmod(pairs, cell_count)
    draws = (_draws(units.max() + 1, rng) for _ in range(resamples))
    return np.array([np.bincount(cell, counts * drawn[unit], cell_count) for drawn in draws])


def percentile_interval(values: Floats) -> Floats:
    """(resamples, ...) -> (..., 2), over the resamples in which the metric is defined."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All-NaN slice")
        return np.moveaxis(np.nanquantile(values, [0.025, 0.975], axis=0), 0, -1)


def _resampled_score_metrics(
    y: Ints, scores: Floats, groups: Ints | None, rng: np.random.Generator
) -> dict[str, Floats]:
    """Past the budget, a sample of the rows is resampled and its spread scaled to the whole."""
    curves = len(scored_classes(scores.shape[1]))
    resamples = int(np.clip(_SCORE_BUDGET // (len(y) * curves), 200, RESAMPLES))
    rows = rng.permutation(len(y))[: max(1000, _SCORE_BUDGET // (resamples * curves))]
    all_units = np.arange(len(y)) if groups is None else groups
    _, units = np.unique(all_units[rows], return_inverse=True)
    weights = np.array([_draws(units.max() + 1, rng)[units] for _ in range(resamples)])
    resampled = score_metrics(y[rows], scores[rows], weights)
    if len(rows) == len(y):
        return resampled
    shrink = np.sqrt((units.max() + 1) / len(np.unique(all_units)))
    whole, sample = score_metrics(y, scores), score_metrics(y[rows], scores[rows])
    return {name: whole[name] + (resampled[name] - sample[name]) * shrink for name in whole}


def _draws(units: int, rng: np.random.Generator) -> Floats:
    """How often each unit is drawn in one resample."""
    return np.bincount(rng.integers(0, units, units), minlength=units).astype(np.float64)
