"""How one class's score behaves over all thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wilt_exp.base.arrays import Bools, Floats, Ints
from wilt_exp.evaluation.metrics import ratio, scored_classes

_MOST_POINTS, _MOST_CLASSES = 300, 16


@dataclass(frozen=True)
class Cuts:
    """For each distinct score, from the highest: the weight of the rows that reach it."""

    scores: Floats
    found: Floats
    alarms: Floats


@dataclass(frozen=True, kw_only=True)
class ScoreCurves:
    """The points of the ROC, precision-recall, gain and lift curves, the histogram of the scores,
    and the reliability diagram. None is undefined.
    """

    recall: list[float]
    false_alarms: list[float]
    precision: list[float]
    flagged: list[float]
    lift: list[float]
    histogram_own: list[int]
    histogram_others: list[int]
    mean_score: list[float | None]
    observed_share: list[float | None]


def cuts(hit: Bools, score: Floats, weights: Floats | None = None) -> Cuts:
    weights = np.ones(len(hit)) if weights is None else weights
    negated, place = np.unique(-score, return_inverse=True)
    found, alarms = (np.bincount(place, weights * side).cumsum() for side in (hit, ~hit))
    return Cuts(-negated, found, alarms)


def curves_by_class(y: Ints, scores: Floats, classes: Sequence[str]) -> dict[str, ScoreCurves]:
    """Each class against the rest; of two classes, the positive one."""
    hits = {label: y == label for label in scored_classes(len(classes))}
    defined = [label for label, hit in hits.items() if hit.any() and not hit.all()]
    return {classes[c]: score_curves(hits[c], scores[:, c]) for c in defined[:_MOST_CLASSES]}


def score_curves(hit: Bools, score: Floats) -> ScoreCurves:
    """Needs a row on each side."""
    cut = cuts(hit, score)
    recall, false_alarms = cut.found / hit.sum(), cut.alarms / (~hit).sum()
    # Points are thinned by distance along the ROC curve, which keeps a rare class's steep start.
    marks = np.linspace(0, 2, _MOST_POINTS)
    kept = np.unique(np.searchsorted(recall + false_alarms, marks).clip(max=len(recall) - 1))
    flagged = (cut.found + cut.alarms)[kept]
    tenth = np.minimum(score * 10, 9).astype(int)
    rows = np.bincount(tenth, minlength=10)
    arrays = {
        "recall": recall[kept],
        "false_alarms": false_alarms[kept],
        "precision": cut.found[kept] / flagged,
        "flagged": flagged / len(hit),
        "lift": recall[kept] / (flagged / len(hit)),
        "histogram_own": np.histogram(score[hit].clip(0, 1), 20, (0, 1))[0],
        "histogram_others": np.histogram(score[~hit].clip(0, 1), 20, (0, 1))[0],
        "mean_score": ratio(np.bincount(tenth, score, 10), rows),
        "observed_share": ratio(np.bincount(tenth, hit, 10), rows),
    }
    return ScoreCurves(**{name: values.tolist() for name, values in arrays.items()})
