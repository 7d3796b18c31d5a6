"""The mean score of several classifiers, which may be weighted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.evaluation.decision import Decision
from wilt_exp.models.classifier import Classifier, State

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Ensemble(Classifier):
    members: tuple[Classifier, ...]
    weights: tuple[float, ...] | None = None
    """Positive, on any scale. None weighs all alike."""

    @cached_property
    def shares(self) -> Floats:
        weights = np.array(self.weights or [1.0] * len(self.members))
        return weights / weights.sum()

    def scores(self, x: Floats) -> Floats:
        total = self.members[0].scores(x) * self.shares[0]
        for member, share in zip(self.members[1:], self.shares[1:], strict=True):
            total += member.scores(x) * share
        return total

    def classify(self, x: Floats) -> Ints:
        """A row is spared the remaining members once they cannot change its class."""
        classes, rows = np.empty(len(x), np.intp), np.arange(len(x))
        totals, remaining = np.zeros((1, 1)), 1.0
        for member, share in zip(self.members, self.shares, strict=True):
            totals, remaining = totals + member.scores(x) * share, remaining - share
            if _ROUNDING < remaining < 0.5:
                is_open = _lead(totals) <= remaining + _ROUNDING
                classes[rows[~is_open]] = totals[~is_open].argmax(axis=1)
                rows, x, totals = rows[is_open], x[is_open], totals[is_open]
                if not len(rows):
                    break
        classes[rows] = Decision().classify(totals)
        return classes

    @property
    def parts(self) -> Sequence[Classifier]:
        return self.members

    def size(self) -> dict[str, int]:
        total: Counter[str] = Counter()
        for member in self.members:
            total.update({"members": 1} | member.size())
        return dict(total)

    def state(self) -> State:
        return mean_state([member.state() for member in self.members], self.weights)

    @classmethod
    def from_state(cls, state: State, *, trust_code: bool) -> Self:
        members = tuple(
            state.inner(str(number), spec).restore(trust_code=trust_code)
            for number, spec in enumerate(state.spec["members"])
        )
        weights = tuple(map(float, state.spec.get("weights") or ()))
        if not members or len(weights) not in (0, len(members)):
            raise ValueError("its members and weights do not match")
        return cls(members, weights or None)


def mean_state(states: Sequence[State], weights: Sequence[float] | None = None) -> State:
    nested = [state.nested(str(number)) for number, state in enumerate(states)]
    spec = {"members": [own for own, _ in nested]} | ({"weights": [*weights]} if weights else {})
    return State("ensemble", spec, {name: a for _, own in nested for name, a in own.items()})


def combined(
    classifiers: Sequence[Classifier], weights: Sequence[float] | None = None
) -> Classifier:
    if len(classifiers) == 1:
        return classifiers[0]
    return Ensemble(tuple(classifiers), tuple(weights) if weights else None)


def _lead(totals: Floats) -> Floats:
    """(rows,) from the second highest total to the highest. A loop beats sorting short rows."""
    first, second = totals[:, 0], np.zeros(len(totals))
    for total in totals.T[1:]:
        first, second = np.maximum(first, total), np.maximum(second, np.minimum(first, total))
    return first - second


CLASSIFIER = Ensemble
