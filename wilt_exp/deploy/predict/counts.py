"""What is counted while rows stream past, for the closing summary."""

import numpy as np

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.data.tables.labels import UNKNOWN
from wilt_exp.deploy.predict.columns import NO_CLASS, Prediction
from wilt_exp.evaluation.metrics import confusion_matrix, confusion_metrics, score_metrics
from wilt_exp.models.saved import Model

_KEPT_SCORES = 1_000_000


class RowCounts:
    def __init__(self, model: Model) -> None:
        count = len(model.classes)
        self.predicted = np.zeros(count, int)
        self.confusion = np.zeros((count, count), int)
        self.outside_by_input = np.zeros(len(model.inputs), int)
        self.fills_by_input = np.zeros(len(model.inputs), int)
        self.rows = self.outside_rows = self.incomplete_rows = self.unknown_labels = 0
        self.remarks: list[str] = []
        self.sample = _Sample(count)

    def add(self, prediction: Prediction, y: Ints | None) -> None:
        classified = prediction.predicted != NO_CLASS
        self.rows += len(classified)
        self.predicted += np.bincount(prediction.predicted[classified], None, len(self.predicted))
        self.fills_by_input += prediction.values.fills.sum(axis=0)
        self.outside_by_input += prediction.outside.sum(axis=0)
        self.outside_rows += int(prediction.outside.any(axis=1).sum())
        self.incomplete_rows += int(np.sum(np.isnan(prediction.values.x).any(axis=1) & classified))
        if y is not None:
            self.unknown_labels += int((y == UNKNOWN).sum())
            known = np.flatnonzero((y >= 0) & classified)
            predicted = prediction.predicted[known]
            self.confusion += confusion_matrix(y[known], predicted, len(self.predicted))
            self.sample.add(y, prediction.scores, known)

    def metrics(self) -> dict[str, Floats]:
        sample = self.sample
        return confusion_metrics(self.confusion) | score_metrics(sample.y, sample.scores)


class _Sample:
    """Every labelled row or, past a size, a uniform random sample: ranking needs them in memory."""

    def __init__(self, class_count: int) -> None:
        self.y, self.scores = np.empty(0, np.intp), np.empty((0, class_count))
        self._share, self._random = 1.0, np.random.default_rng(0)

    def add(self, y: Ints, scores: Floats, rows: Ints) -> None:
        rows = rows[self._random.random(len(rows)) < self._share]
        self.y = np.concatenate([self.y, y[rows]])
        self.scores = np.concatenate([self.scores, scores[rows]])
        while self.scores.size > _KEPT_SCORES:
            kept = self._random.random(len(self.y)) < 0.5
            self.y, self.scores, self._share = self.y[kept], self.scores[kept], self._share / 2
