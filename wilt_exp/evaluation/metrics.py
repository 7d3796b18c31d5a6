"""Classification metrics. NaN means undefined.

Leading axes (...) are models or bootstrap resamples, which are scored in one pass.
"""

import numpy as np

from wilt_exp.base.arrays import Bools, Floats, Ints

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
LOWER_IS_BETTER = ("loss", "brier")
RANGES = {"mcc": (-1, 1), "kappa": (-1, 1), "brier": (0, 2)}
"""Of the metrics that can leave [0, 1]."""
PER_CLASS = ("recall", "precision", "specificity", "f1")


def confusion_matrix(y: Ints, predicted: Ints, class_count: int) -> Ints:
    """(rows,) and (..., rows) -> (..., actual, predicted)"""
    cells = y.astype(np.intp) * class_count + predicted
    batch = cells.shape[:-1]
    offsets = np.arange(np.prod(batch, dtype=int)).reshape(*batch, 1) * class_count**2
    counts = np.bincount((cells + offsets).ravel(), minlength=offsets.size * class_count**2)
    return counts.reshape(*batch, class_count, class_count)


def confusion_metrics(matrix: Ints | Floats) -> dict[str, Floats]:
    """(..., actual, predicted) -> (...), or (..., classes) for the metrics in PER_CLASS."""
    counts = matrix.astype(np.float64)
    hits = np.diagonal(counts, axis1=-2, axis2=-1)
    actual, predicted = counts.sum(axis=-1), counts.sum(axis=-2)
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
    } | ({"sensitivity": recall[..., 1]} if counts.shape[-1] == 2 else {})


def score_metrics(y: Ints, scores: Floats, weights: Floats | None = None) -> dict[str, Floats]:
    """(rows,), (..., rows, classes) and (..., rows) -> (...)

    Two classes are scored on the positive one. More are scored each against the rest, and then
    averaged over the classes that are present; their Brier score is the sum.
    """
    weights = np.ones(len(y)) if weights is None else weights
    by_class = []
    for label in scored_classes(scores.shape[-1]):
        hit, score = y == label, scores[..., label]
        brier = ratio(((score - hit) ** 2 * weights).sum(axis=-1), weights.sum(axis=-1))
        by_class.append((*_ranking_metrics(hit, score, weights), brier))
    areas, precisions, briers = np.moveaxis(np.array(by_class), 1, 0)
    return {
        "roc_auc": defined_mean(areas, axis=0),
        "average_precision": defined_mean(precisions, axis=0),
        "brier": briers.sum(axis=0),
    }


def scored_classes(class_count: int) -> range:
    return range(1 if class_count == 2 else 0, class_count)


def ratio(numerator: Floats | Ints, denominator: Floats | Ints) -> Floats:
    return numerator / np.where(denominator == 0, np.nan, denominator)


def defined_mean(values: Floats, axis: int) -> Floats:
    """The mean of the values that are defined; undefined if none is."""
    return ratio(np.nansum(values, axis=axis), np.sum(~np.isnan(values), axis=axis))


def _ranking_metrics(hit: Bools, score: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """ROC AUC and average precision. Rows with equal scores enter together."""
    order = np.argsort(-score, axis=-1)
    ranked, weights = np.take_along_axis(score, order, axis=-1), weights[..., order]
    positive, negative = weights * hit[order], weights * ~hit[order]
    found, alarms = positive.cumsum(axis=-1), negative.cumsum(axis=-1)
    ends_tie = np.diff(ranked, axis=-1, append=-np.inf) != 0

    def through_tie(running: Floats) -> Floats:
        at_ends = np.where(ends_tie, running, np.inf)
        return np.minimum.accumulate(at_ends[..., ::-1], axis=-1)[..., ::-1]

    starts_tie = np.roll(ends_tie, 1, axis=-1)
    before = np.maximum.accumulate(np.where(starts_tie, found - positive, 0), axis=-1)
    after = through_tie(found)
    area = (negative * (before + after)).sum(axis=-1) / 2
    precision = np.nansum(positive * ratio(after, after + through_tie(alarms)), axis=-1)
    return ratio(area, found[..., -1] * alarms[..., -1]), ratio(precision, found[..., -1])
