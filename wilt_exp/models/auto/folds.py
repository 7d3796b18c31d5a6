"""The inner folds on which the members are fitted, and how many there are."""

from dataclasses import dataclass, replace

import numpy as np

from wilt_exp.base.arrays import Bools, Floats, Ints
from wilt_exp.data.features import Transform
from wilt_exp.models.auto.member import Effort, Member
from wilt_exp.models.family import Problem

_FOLDS_UP_TO_ROWS: dict[Effort, dict[int, int]] = {
    "low": {10_000: 3},
    "medium": {10_000: 5, 50_000: 3},
    "high": {10_000: 8, 100_000: 5, 1_000_000: 3},
}
"""A larger table gets one validation split."""
_SINGLE_SPLIT_IS_ONE_IN = 8
_MOST_HELD_OUT = 0.75
"""Of the rows. Without a larger group, a member learns too little to be judged or kept."""


@dataclass(frozen=True, eq=False)
class Fold:
    whole: Problem
    held_out: Bools
    """(training rows,) With none marked, the whole's validation rows are the ones held out."""

    @property
    def y(self) -> Ints:
        """Of the held-out rows."""
        return self.whole.y_train[self.held_out] if self.held_out.any() else self.whole.y_val

    @property
    def x(self) -> Floats:
        return self.whole.x_train[self.held_out] if self.held_out.any() else self.whole.x_val

    @property
    def units(self) -> Ints:
        if self.held_out.any():
            return self.whole.units[self.held_out]
        return np.arange(len(self.y)) if self.whole.val_units is None else self.whole.val_units

    def prepared_for(self, member: Member) -> tuple[Transform, Problem]:
        """The member's transform learns nothing from the held-out rows either."""
        whole, model = self.whole, member.model
        learned = ~self.held_out if self.held_out.any() else slice(None)
        x, y = whole.x_train[learned], whole.y_train[learned]
        dense = not model.takes_missing_values
        transform = member.features.fit(whole.columns, x, y, dense=dense, auto_clip=True)
        precision = np.float32 if model.capabilities.float32 else np.float64
        return transform, Problem(
            columns=transform.outputs,
            classes=whole.classes,
            x_train=transform(x, precision),
            y_train=y,
            train_units=whole.units[learned],
            x_val=transform(self.x, precision),
            y_val=self.y,
        )


def inner_folds(problem: Problem, effort: Effort, seed: int) -> list[Fold]:
    """At least one. If no rows can be held out, it is one that holds out none."""
    none = np.zeros(len(problem.y_train), bool)
    folds = [Fold(problem, own) for own in _held_out(problem, effort, seed) or [none]]
    if len(np.unique(np.concatenate([fold.y for fold in folds]))) > 1:
        return folds
    # On rows of one class, the member that always names that class would win.
    unvalidated = replace(problem, x_val=problem.x_val[:0], y_val=problem.y_val[:0], val_units=None)
    return [Fold(unvalidated, none)]


def _held_out(problem: Problem, effort: Effort, seed: int) -> list[Bools]:
    """Empty if the validation rows are to serve instead."""

    def drawn(count: int) -> list[Bools]:
        return [own for own in problem.inner_folds(count, seed) if own.mean() <= _MOST_HELD_OUT]

    def distance_from_its_share(rows: Bools) -> float:
        return round(abs(float(rows.mean()) - 1 / _SINGLE_SPLIT_IS_ONE_IN), 2)

    for most_rows, count in _FOLDS_UP_TO_ROWS[effort].items():
        if len(problem.y_train) <= most_rows:
            return drawn(count)
    if len(problem.y_val):
        return []
    # Folds hold equally many groups, which may be very unequal in rows.
    return sorted(drawn(_SINGLE_SPLIT_IS_ONE_IN), key=distance_from_its_share)[:1]
