"""Classification metrics. NaN means undefined.

Leading axes (...) are models or bootstrap resamples, which are scored in one pass.
"""

from typing import Literal

import numpy as np

from wilt_exp.base.arrays import Array, Bools, Floats, Ints

TITLES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "sensitivity": "sensitivity",
    "macro_f1": "macro F1",
    "weighted_f1": "weighted F1",
    "mcc": "MCC",
    "kappa": "kappa",
    "roc_auc": "ROC AUC",
    "average_precision": "average precision",
    "brier": "Brier score",
    "loss": "loss",
}
RankingMetric = Literal[
    "loss",
    "accuracy",
    "balanced_accuracy",
    "macro_f1",
    "weighted_f1",
    "mcc",
    "kappa",
    "roc_auc",
    "average_precision",
    "brier",
]
LOWER_IS_BETTER = ("loss", "brier")
RANGES = {"mcc": (-1, 1), "kappa": (-1, 1), "brier": (0, 2)}
"""Of the metrics that can leave [0, 1]."""
PER_CLASS = ("recall", "precision", "specificity", "f1")


def confusion_matrix(y: Ints, predicted: Ints, class_count: int) -> Ints:
    """(rows,) and (..., rows) -> (..., actual, predicted)"""
    cells = y.astype(np.intp) * class_count + predicted
    return _totals(cells, class_count**2).reshape(*cells.shape[:-1], class_count, class_count)


def confusion_metrics(matrix: Ints | Floats) -> dict[str, Floats]:
    """`count_metrics` of (..., actual, predicted)."""
    hits: Array = np.diagonal(matrix, axis1=-2, axis2=-1)
    return count_metrics(hits, matrix.sum(axis=-1), matrix.sum(axis=-2))


def label_metrics(
    y: Ints, predicted: Ints, class_count: int, weights: Floats | None = None
) -> dict[str, Floats]:
    """`count_metrics` of (rows,), (..., rows) and (..., rows), without a class-by-class matrix."""
    weights = np.ones(len(y)) if weights is None else weights
    return count_metrics(
        _totals(y, class_count, weights * (predicted == y)),
        _totals(y, class_count, weights),
        _totals(predicted, class_count, weights),
    )


def count_metrics(
    hits: Ints | Floats, actual: Ints | Floats, predicted: Ints | Floats
) -> dict[str, Floats]:
    """From each class's rows that were found, that exist and that were predicted.

    (..., classes) -> (...), or (..., classes) for the metrics in PER_CLASS.
    """
    hits, actual, predicted = np.array(np.broadcast_arrays(hits, actual, predicted), np.float64)
    total, correct = actual.sum(axis=-1), hits.sum(axis=-1)
    others = total[..., None] - actual
    chance = (actual * predicted).sum(axis=-1)
    spreads = (total**2 - (actual**2).sum(axis=-1)) * (total**2 - (predicted**2).sum(axis=-1))
    recall, f1 = ratio(hits, actual), ratio(2 * hits, actual + predicted)
    return {
        "accuracy": ratio(correct, total),
        "balanced_accuracy": defined_mean(recall, axis=-1),
        "macro_f1": defined_mean(f1, axis=-1),
        "weighted_f1": ratio(np.nansum(f1 * actual, axis=-1), total),
        "mcc": ratio(correct * total - chance, np.sqrt(spreads)),
        "kappa": ratio(correct * total - chance, total**2 - chance),
        "recall": recall,
        "precision": ratio(hits, predicted),
        "specificity": ratio(others - (predicted - hits), others),
        "f1": f1,
    } | ({"sensitivity": recall[..., 1]} if hits.shape[-1] == 2 else {})


def score_metrics(y: Ints, scores: Floats, weights: Floats | None = None) -> dict[str, Floats]:
    """(rows,), (..., rows, classes) and (..., rows) -> (...)

    Two classes are scored on the positive one. More are scored each against the rest, and then
    averaged over the classes that are present; their Brier score is the sum.
    """
    weights = np.ones(len(y)) if weights is None else weights
    squared_errors, rankings = np.zeros(scores.shape[:-1]), []
    for label in scored_classes(scores.shape[-1]):
        hit, score = y == label, scores[..., label]
        squared_errors += (score - hit) ** 2
        if hit.any():
            rankings.append(_ranking_metrics(hit, score, weights))
    brier = ratio((squared_errors * weights).sum(axis=-1), weights.sum(axis=-1))
    by_class = np.reshape(rankings, (len(rankings), 2, *brier.shape))
    area, precision = defined_mean(by_class, axis=0)
    return {"roc_auc": area, "average_precision": precision, "brier": brier}


def scored_classes(class_count: int) -> range:
    return range(1 if class_count == 2 else 0, class_count)


def ratio(numerator: Floats | Ints, denominator: Floats | Ints) -> Floats:
    return numerator / np.where(denominator == 0, np.nan, denominator)


def defined_mean(values: Floats, axis: int) -> Floats:
    """The mean of the values that are defined; undefined if none is."""
    return ratio(np.nansum(values, axis=axis), np.sum(~np.isnan(values), axis=axis))


def _totals(labels: Ints, label_count: int, weights: Floats | None = None) -> Array:
    """`np.bincount` along the last axis: (..., rows) -> (..., label_count)."""
    if weights is not None:
        labels, weights = np.broadcast_arrays(labels, weights)
        weights = weights.ravel()
    batch = labels.shape[:-1]
    offsets = np.arange(np.prod(batch, dtype=int)).reshape(*batch, 1) * label_count
    totals = np.bincount((labels + offsets).ravel(), weights, offsets.size * label_count)
    return totals.reshape(*batch, label_count)


def _ranking_metrics(hit: Bools, score: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """ROC AUC and average precision. Rows with equal scores enter together.

    Both are sums over the class's own rows, which are few where classes are many.
    """
    order = np.argsort(-score, axis=-1)
    is_own = hit[order]

    def at_own_rows(ranked: Ints) -> Ints:
        return ranked[is_own].reshape(*score.shape[:-1], -1)

    tie_start, tie_end = map(at_own_rows, _tie_bounds(np.take_along_axis(score, order, axis=-1)))
    own_weights = weights[..., at_own_rows(order)]
    own_in_or_above_tie = np.take_along_axis(is_own.cumsum(axis=-1), tie_end - 1, axis=-1)
    above, flagged = _leading_sums(weights[..., order], tie_start, tie_end)
    (found,) = _leading_sums(own_weights, own_in_or_above_tie)
    total, positives = weights.sum(axis=-1), own_weights.sum(axis=-1)
    # Mann and Whitney's U: the pairs that the class's rows win, less those among themselves.
    lost = (own_weights * (above + flagged)).sum(axis=-1) / 2
    won = positives * total - lost - positives**2 / 2
    precision = np.nansum(own_weights * ratio(found, flagged), axis=-1)
    return ratio(won, positives * (total - positives)), ratio(precision, positives)


def _tie_bounds(ranked: Floats) -> tuple[Ints, Ints]:
    """For each of the sorted (..., rows), where its run of equal values starts and has ended."""
    places = np.arange(ranked.shape[-1])
    is_last = np.diff(ranked, axis=-1, append=-np.inf) != 0
    is_first = np.roll(is_last, 1, axis=-1)
    starts = np.maximum.accumulate(np.where(is_first, places, 0), axis=-1)
    ends = np.where(is_last, places + 1, len(places))
    return starts, np.minimum.accumulate(ends[..., ::-1], axis=-1)[..., ::-1]


def _leading_sums(values: Floats, *lengths: Ints) -> list[Floats]:
    """For each n in each of `lengths`, the sum of the first n values along the last axis."""
    sums = np.cumulative_sum(values, axis=-1, include_initial=True)
    indexes = (np.broadcast_to(own, (*sums.shape[:-1], own.shape[-1])) for own in lengths)
    return [np.take_along_axis(sums, own, axis=-1) for own in indexes]
