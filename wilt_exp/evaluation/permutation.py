"""Paired tests on one test set: could chance alone make two models differ this much?

If the models are equally good, swapping their answers on any row, or any whole group, is as likely
as not. Only those on which they differ count, and a bootstrap is far too sure when these are few.
"""

import math
from dataclasses import dataclass

import numpy as np

from wilt_exp.base.arrays import Bools, Floats, Ints
from wilt_exp.evaluation.metrics import count_metrics, score_metrics, scored_classes

_SCORE_METRICS = ("roc_auc", "average_precision", "brier")
_COUNT_SWAPS, _SCORE_SWAPS = 9999, 999
_MANY_UNITS = 1000
"""With more, the bootstrap's normal approximation is as good."""
_SCORE_BUDGET = 2000
"""Rows times classes. A test on a sample of the rows is still valid."""
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Answers:
    """Those of some models, such as an arm's repeats, on one test set."""

    actual: Ints
    predicted: Ints
    """(models, rows)"""
    scores: Floats
    """(models, rows, classes)"""
    groups: Ints | None

    @property
    def units(self) -> Ints:
        """(rows,) numbers from 0, equal within a group."""
        rows = np.arange(len(self.actual))
        return rows if self.groups is None else np.unique(self.groups, return_inverse=True)[1]


def permutation_p(first: Answers, second: Answers, metric: str) -> float | None:
    """Two-sided, and exact where the swaps can be counted. None where it is not needed."""
    units = min(first.units, second.units, key=np.max)
    if metric in _SCORE_METRICS:
        return _score_p(first, second, units, metric)
    if metric == "accuracy":
        gains = np.bincount(units, _rightness(first) - _rightness(second))
        gains = gains[np.abs(gains) > _ROUNDING]
        if not len(gains) or np.ptp(np.abs(gains)) < _ROUNDING:
            return _sign_test(int((gains > 0).sum()), len(gains))
    return _count_p(first, second, units, metric)


def accuracy_p(first: Answers, second: Answers) -> float:
    """Where the units are too many to swap, the swaps' sums are as good as normal."""
    if (p := permutation_p(first, second, "accuracy")) is not None:
        return p
    gains = np.bincount(first.units, _rightness(first) - _rightness(second))
    return math.erfc(abs(gains.sum()) / math.sqrt(2 * gains @ gains))


def _rightness(answers: Answers) -> Floats:
    return (answers.predicted == answers.actual).mean(axis=0)


def _sign_test(wins: int, count: int) -> float:
    """On single rows, this is McNemar's exact test."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(wins, count - wins), count, 0.5)))


def _count_p(first: Answers, second: Answers, units: Ints, metric: str) -> float | None:
    classes = first.scores.shape[-1]
    differs = np.ptp(np.vstack([first.predicted, second.predicted]), axis=0) > 0
    differing, places = np.unique(units[differs], return_inverse=True)
    if len(differing) > _MANY_UNITS:
        return None
    # The rows on which the two agree lie in one more unit, which is never swapped.
    merged = np.full(len(units), len(differing))
    merged[differs] = places
    own, other = (
        _counts_by_unit(answers, merged, len(differing) + 1) for answers in (first, second)
    )
    swaps = _swaps(len(differing), _COUNT_SWAPS if classes < 100 else _SCORE_SWAPS)
    moved = np.tensordot(swaps, (other - own)[:-1], 1)
    actual = np.bincount(first.actual, minlength=classes).astype(np.float64)

    def values(counts: Floats) -> Floats:
        hits, predicted = counts[:, 0], counts[:, 1]
        return count_metrics(hits, actual, predicted)[metric]

    return _share_as_large(values(own.sum(0) + moved) - values(other.sum(0) - moved))


def _counts_by_unit(answers: Answers, units: Ints, count: int) -> Floats:
    """(units, 2, classes): the right answers and all answers, as means over the models."""
    classes, right = answers.scores.shape[-1], answers.predicted == answers.actual
    cells = units * classes + answers.predicted
    counts = [np.bincount(own, minlength=count * classes) for own in (cells[right], cells.ravel())]
    return np.reshape(counts, (2, count, classes)).swapaxes(0, 1) / len(answers.predicted)


def _score_p(first: Answers, second: Answers, units: Ints, metric: str) -> float | None:
    most = _SCORE_BUDGET // len(scored_classes(first.scores.shape[-1]))
    if len(units) > most and units.max() >= _MANY_UNITS // 10:
        return None
    rows = np.random.default_rng(0).permutation(len(units))[: max(most, 100)]
    own, other = (answers.scores[:, rows].mean(axis=0) for answers in (first, second))
    if metric != "brier":
        # Scores of two models can be swapped only on one scale (Bandos, Rockette and Gur, 2005).
        own, other = _ranks(own), _ranks(other)
    _, places = np.unique(units[rows], return_inverse=True)
    swaps = _swaps(int(places.max()) + 1, _SCORE_SWAPS)
    swapped, actual = swaps[:, places, None], first.actual[rows]
    ahead = score_metrics(actual, np.where(swapped, other, own))[metric]
    behind = score_metrics(actual, np.where(swapped, own, other))[metric]
    return _share_as_large(ahead - behind)


def _ranks(scores: Floats) -> Floats:
    """Within each column; equal scores share the middle of their places."""
    ordered = np.sort(scores, axis=0)
    ranks = [
        np.searchsorted(known, column, "left") + np.searchsorted(known, column, "right")
        for known, column in zip(ordered.T, scores.T, strict=True)
    ]
    return np.transpose(ranks) / (2 * len(scores))


def _swaps(units: int, most: int) -> Bools:
    """(swaps, units), all that exist or a sample. The first swaps nothing."""
    if 2**units <= most + 1:
        return (np.arange(2**units)[:, None] >> np.arange(units) & 1).astype(bool)
    swaps = np.random.default_rng(0).integers(0, 2, (most + 1, units), bool)
    swaps[0] = False
    return swaps


def _share_as_large(gaps: Floats) -> float:
    """The observed gap comes first and counts too, so a sampled p is never 0."""
    if np.isnan(gaps[0]):
        return np.nan
    return float(np.mean(np.abs(gaps) >= abs(gaps[0]) - _ROUNDING))
