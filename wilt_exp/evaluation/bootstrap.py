"""95% intervals for test metrics, by resampling rows or whole groups."""

import warnings

import numpy as np

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.evaluation.metrics import label_metrics, score_metrics, scored_classes

RESAMPLES = 1000
LEAST_UNITS = 5
"""Resampling fewer rows or groups says nothing about others, so the interval is undefined."""
_SCORE_BUDGET = 3_000_000
"""Resamples times rows times classes, for the metrics that need every row's score."""


def bootstrap_intervals(
    y: Ints, predicted: Ints, scores: Floats, groups: Ints | None, deviations: dict[str, Floats]
) -> dict[str, Floats]:
    """Each metric's (2,) or (classes, 2) percentile interval.

    Metrics of the confusion matrix are resampled on all rows; those of the scores take
    `deviations`, from `resampled_deviations`.
    """
    classes = scores.shape[1]
    cells, counts = _resampled_cells(y.astype(np.intp) * classes + predicted, classes**2, groups)
    by_label = label_metrics(cells // classes, cells % classes, classes, counts)
    by_score = {name: value + deviations[name] for name, value in score_metrics(y, scores).items()}
    resampled = by_label | by_score
    defined = 1 if len(y if groups is None else np.unique(groups)) >= LEAST_UNITS else np.nan
    return {name: _percentile_interval(values) * defined for name, values in resampled.items()}


def _resampled_cells(cells: Ints, cell_count: int, groups: Ints | None) -> tuple[Ints, Floats]:
    """The confusion matrix's cells that are in use, and each resample's rows in them."""
    rng = np.random.default_rng(0)
    resamples = int(np.clip(_SCORE_BUDGET // cell_count, 200, RESAMPLES))
    # The last cell takes what a multinomial draw leaves, so with it the draws are those of the
    # whole matrix.
    used = np.union1d(cells, [cell_count - 1])
    places = np.searchsorted(used, cells)
    if groups is None:
        shares = np.bincount(places, minlength=len(used)) / len(cells)
        return used, rng.multinomial(len(cells), shares, resamples).astype(np.float64)
    _, units = np.unique(groups, return_inverse=True)
    pairs, counts = np.unique(units * len(used) + places, return_counts=True)
    unit, place = np.divmod(pairs, len(used))
    draws = (_draws(units.max() + 1, rng) for _ in range(resamples))
    return used, np.array([np.bincount(place, counts * drawn[unit], len(used)) for drawn in draws])


def _percentile_interval(values: Floats) -> Floats:
    """(resamples, ...) -> (..., 2), over the resamples in which the metric is defined."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All-NaN slice")
        ends = np.moveaxis(np.nanquantile(values, [0.025, 0.975], axis=0), 0, -1)
    # No resample of a flawless result has a flaw, which does not make the result certain.
    return np.where(np.diff(ends) > 1e-12, ends, np.nan)


def resampled_deviations(
    y: Ints, predicted: Ints, scores: Floats, groups: Ints | None
) -> dict[str, Floats]:
    """How far the mean of each metric over some models moves from resample to resample.

    Takes (models, rows) and (models, rows, classes). The resamples depend on the test rows alone,
    so those of two calls are paired. Past the budget, a sample of the rows stands for all, and its
    spread is scaled down to match.
    """
    rng, classes = np.random.default_rng(0), scores.shape[-1]
    curves = len(scored_classes(classes))
    resamples = int(np.clip(_SCORE_BUDGET // (len(y) * curves), 200, RESAMPLES))
    rows = rng.permutation(len(y))[: max(1000, _SCORE_BUDGET // (resamples * curves))]
    all_units = np.arange(len(y)) if groups is None else groups
    _, units = np.unique(all_units[rows], return_inverse=True)
    draws = (_draws(units.max() + 1, rng)[units] for _ in range(resamples))
    weights = np.array([np.ones(len(rows)), *draws])
    by_model = [
        label_metrics(y[rows], own_predicted, classes, weights)
        | score_metrics(y[rows], own_scores, weights)
        for own_predicted, own_scores in zip(predicted[:, rows], scores[:, rows], strict=True)
    ]
    means = {name: np.mean([own[name] for own in by_model], axis=0) for name in by_model[0]}
    count = len(np.unique(all_units))
    shrink = np.sqrt((units.max() + 1) / count) if count >= LEAST_UNITS else np.nan
    return {name: (values[1:] - values[0]) * shrink for name, values in means.items()}


def _draws(units: int, rng: np.random.Generator) -> Floats:
    """How often each unit is drawn in one resample."""
    return np.bincount(rng.integers(0, units, units), minlength=units).astype(np.float64)
