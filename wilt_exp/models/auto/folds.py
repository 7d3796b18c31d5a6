"""The inner folds on which the members are fitted, and how many there are."""

from dataclasses import dataclass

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
    rows = len(problem.y_train)
    counts = [count for most, count in _FOLDS_UP_TO_ROWS[effort].items() if rows <= most]
    if counts:
        held_out = problem.inner_folds(counts[0], seed)
    elif len(problem.y_val):
        held_out = []
    else:
        held_out = problem.inner_folds(_SINGLE_SPLIT_IS_ONE_IN, seed)[:1]
    return [Fold(problem, own) for own in held_out or [np.zeros(rows, bool)]]
