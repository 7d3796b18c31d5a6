"""The typed schema of what fitting yields: a result for each selection."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, Self, TypeAlias

import numpy as np
from pydantic import BeforeValidator

from wilt_exp.base.arrays import Floats, Ints, Keys
from wilt_exp.evaluation.decision import Decision
from wilt_exp.evaluation.permutation import Answers
from wilt_exp.models.leaderboard import Leaderboard

Status: TypeAlias = Literal["finished", "pruned", "failed"]
Side: TypeAlias = Literal["train", "val", "test", "last_test"]
"""The rows on which a model is measured. `last_test` is the last epoch's model on test rows."""
Number: TypeAlias = Annotated[float, BeforeValidator(lambda n: math.nan if n is None else n)]
"""An undefined one is NaN. Strict JSON has null for it."""
Metrics: TypeAlias = dict[str, Number]
"""By name, such as `accuracy` or, for one class, `recall.oak`."""

_ROW_METRICS = ("accuracy", "macro_f1", "roc_auc")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A selection's line in a plan. Only the key identifies its result; the rest describes it."""

    key: str
    """A hash of the data, the user's code and the settings that affect the result."""
    arm: int
    labels: Keys
    """Its columns in `trials.csv`: the arm's swept keys, `place` and `changes`."""
    place: dict[str, int]
    """Such as its `repeat`, `fold` or `candidate`."""
    changes: Keys
    """What the study changed in the arm's config."""
    tested: tuple[Side, ...]
    """Which of its models the study scores on test rows."""


@dataclass(frozen=True, kw_only=True)
class Trial:
    number: int
    status: Status
    changes: Keys
    """What the model family changed beyond the entry's changes, such as the size."""
    best_epoch: int | None = None
    epochs: int | None = None
    stop: str | None = None
    best: Metrics = field(default_factory=dict)
    last: Metrics = field(default_factory=dict)
    """The curves' values at the best and at the last epoch."""
    figures: Keys = field(default_factory=dict)
    """The family's own columns in `trials.csv`."""


@dataclass(frozen=True, kw_only=True)
class DataCounts:
    name: str
    rows: int
    removed: int
    train: int
    val: int
    test: int
    split: str
    class_weights: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class SelectedModel:
    """The model that a selection yields."""

    trials: list[int]
    """Those that make it up: the best one, or all of an ensemble."""
    decision: Decision
    size: dict[str, int]
    data: DataCounts
    metrics: dict[Side, Metrics]
    row_keys: dict[str, str]
    """Hashes of the val and test rows. Results are comparable where they are equal."""
    row_table: str = ""
    """Names the record's file with the number, class and ids of each row."""
    code: dict[str, str] = field(default_factory=dict)
    """By module, the digest of the user's code that it was fitted with."""
    disclosure: str | None = None
    """The classifier's own, so that `publish` can give it without loading the model."""
    leaderboard: Leaderboard | None = None

    @property
    def classes(self) -> list[str]:
        return list(self.data.class_weights)


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    entry: Entry
    status: Status
    trials: list[Trial]
    seconds: float = 0.0
    selected: SelectedModel | None = None
    error: str | None = None
    """A failure has its traceback, and no model."""

    @property
    def model(self) -> SelectedModel:
        assert self.selected is not None, "a failed selection has no model"
        return self.selected

    @property
    def best_trial(self) -> Trial | None:
        """None for an ensemble or a failure."""
        return next((t for t in self.trials if self.is_model(t)), None)

    @property
    def cause(self) -> str:
        """The last line of a failure's traceback."""
        return str(self.error).strip().splitlines()[-1].split(".UserError: ", 1)[-1]

    def is_model(self, trial: Trial) -> bool:
        """Whether the metrics are this trial's own, not a rival's or an ensemble's."""
        return self.selected is not None and self.selected.trials == [trial.number]

    def metric(self, side: Side, name: str) -> float:
        metrics = self.selected.metrics.get(side, {}) if self.selected else {}
        return metrics.get(name, math.nan)

    def planned_as(self, entry: Entry) -> Self:
        """Under the labels of a later plan, and without tests that this plan does not ask for."""
        if self.selected is None:
            return replace(self, entry=entry)
        sides = ("train", "val", *entry.tested)
        metrics = {side: own for side, own in self.selected.metrics.items() if side in sides}
        return replace(self, entry=entry, selected=replace(self.selected, metrics=metrics))

    def row(self, trial: Trial) -> Keys:
        """Its line of `trials.csv`."""
        row = {"trial": trial.number, "status": trial.status, **self.entry.labels, **trial.changes}
        return row | self.figures(trial)

    def figures(self, trial: Trial) -> Keys:
        """The part of that line that was measured."""
        if self.selected is None:
            return {"error": self.cause}
        row: Keys = {}
        if len(self.trials) > 1:
            row["selected"] = trial.number in self.selected.trials
        if trial.best:
            row |= {"best_epoch": trial.best_epoch, **trial.best}
            row |= {"epochs": trial.epochs, "stop": trial.stop}
            row |= {f"last_{name}": value for name, value in trial.last.items()}
        row |= trial.figures
        for side in ("train", "val", "test") if self.is_model(trial) else ():
            own = self.selected.metrics.get(side, {})
            row |= {f"{side}/{name}": own[name] for name in _ROW_METRICS if name in own}
        return row


@dataclass(frozen=True, eq=False)
class Predictions:
    rows: Ints
    """Places in the data set."""
    actual: Ints
    predicted: Ints
    scores: Floats


def pooled(folds: Sequence[Predictions | None]) -> Predictions | None:
    """The predictions of some folds, in the data's order. None unless all were tested."""
    parts = [vars(fold) for fold in folds if fold]
    if len(parts) < len(folds):
        return None
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    order = np.argsort(joined["rows"], kind="stable")
    return Predictions(**{name: values[order] for name, values in joined.items()})


def answers_of(repeats: Sequence[Predictions | None], groups: Ints | None) -> Answers:
    """Of models that were tested on the same rows."""
    tests = [test for test in repeats if test]
    predicted, scores = [test.predicted for test in tests], [test.scores for test in tests]
    return Answers(tests[0].actual, np.array(predicted), np.array(scores), groups)
