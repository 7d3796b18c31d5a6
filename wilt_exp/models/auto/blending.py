"""From the fitted pieces to one classifier, by what they said of their held-out rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.evaluation.decision import SCORE_FLOOR
from wilt_exp.evaluation.ensemble_selection import selected_weights
from wilt_exp.evaluation.tempering import Tempering
from wilt_exp.models.adapted import Adapted
from wilt_exp.models.auto.folds import Fold
from wilt_exp.models.auto.pieces import FittedPiece
from wilt_exp.models.classifier import Classifier
from wilt_exp.models.ensemble import combined

_MEMBER_DOUBT = 0.004
"""Shared out among the classes, this is the floor of a member's scores."""


@dataclass(frozen=True, eq=False)
class Blend:
    """Without held-out rows, all members weigh alike and nothing is tempered."""

    folds: Sequence[Fold]
    pieces: Mapping[str, Sequence[FittedPiece]]
    """By member, one for each fold."""
    class_weights: Floats

    @cached_property
    def y(self) -> Ints:
        """Of the held-out rows, fold after fold."""
        return np.concatenate([fold.y for fold in self.folds])

    @cached_property
    def units(self) -> Ints:
        return np.concatenate([fold.units for fold in self.folds])

    @cached_property
    def member_scores(self) -> Floats:
        """(members, rows, classes), on the common scale."""
        tempered = zip(self._temperings, self._raw_scores, strict=True)
        return np.array([tempering(scores) for tempering, scores in tempered], np.float32)

    @cached_property
    def weights(self) -> Floats:
        """(members,)"""
        return selected_weights(self.member_scores, self.y, self._row_weights)

    @cached_property
    def scores(self) -> Floats:
        """(rows, classes) of the whole. Its weights were chosen on these very rows."""
        return self._final_tempering(self._mean(self.weights))

    @cached_property
    def unflattered_scores(self) -> Floats:
        """The same, with each fold's rows under the weights that the other folds choose."""
        if len(self.folds) == 1:
            return self.scores
        numbers = np.repeat(range(len(self.folds)), [len(fold.y) for fold in self.folds])
        scores = np.empty_like(self.scores)
        for number in range(len(self.folds)):
            own, others = numbers == number, numbers != number
            weights = selected_weights(
                self.member_scores[:, others], self.y[others], self._row_weights[others]
            )
            scores[own] = np.tensordot(weights, self.member_scores[:, own], 1)
        return self._final_tempering(scores)

    def classifier(self) -> Classifier:
        """A member's weight is shared among its folds' models."""
        parts = [
            (replace(piece.classifier, tempering=tempering), weight)
            for pieces, tempering, weight in zip(
                self.pieces.values(), self._temperings, self.weights.tolist(), strict=True
            )
            for piece in pieces
            if weight
        ]
        return Adapted(combined(*zip(*parts, strict=True)), None, self._final_tempering)

    @cached_property
    def _row_weights(self) -> Floats:
        return self.class_weights[self.y]

    @cached_property
    def _raw_scores(self) -> list[Floats]:
        return [np.concatenate([piece.scores for piece in own]) for own in self.pieces.values()]

    @cached_property
    def _temperings(self) -> list[Tempering]:
        floor = _MEMBER_DOUBT / len(self.class_weights)
        return [Tempering.learned(s, self.y, self._row_weights, floor) for s in self._raw_scores]

    @cached_property
    def _final_tempering(self) -> Tempering:
        """A mean of calibrated scores is less sure than it could be."""
        return Tempering.learned(self._mean(self.weights), self.y, self._row_weights, SCORE_FLOOR)

    def _mean(self, weights: Floats) -> Floats:
        return np.tensordot(weights, self.member_scores, 1)
