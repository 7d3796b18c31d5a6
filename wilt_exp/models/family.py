"""What the runner asks of a model family, and what it gets back."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from wilt_exp.base.arrays import Array, Floats, Ints, Json
from wilt_exp.base.sections import Section, find_plugin
from wilt_exp.data.dataset import Input
from wilt_exp.data.features import Transform
from wilt_exp.evaluation.decision import Decision
from wilt_exp.models.training import Loss, Optimizer, Trainer


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """One prepared split. It holds no test rows, so no family can learn from them."""

    columns: tuple[Input, ...]
    classes: tuple[str, ...]
    x_train: Floats
    """(rows, columns), in C order: float32 for networks, else float32 or float64."""
    y_train: Ints
    """Every class has a training row."""
    x_val: Floats
    """May have no rows."""
    y_val: Ints

    @cached_property
    def class_counts(self) -> Ints:
        return np.bincount(self.y_train, minlength=len(self.classes))


@dataclass(frozen=True, kw_only=True)
class Job:
    """One fit."""

    trial: int
    problem: Problem
    model: "Family"
    loss: Loss
    optimizer: Optimizer | None
    trainer: Trainer
    seed: int
    class_weights: Floats
    shard: int = 0


@dataclass(frozen=True)
class State:
    """A classifier as plain data. Module `wilt_exp.models.<kind>` has its `CLASSIFIER`."""

    kind: str
    spec: Json
    arrays: Mapping[str, Array]

    def restore(self, *, trust_code: bool = False) -> "Classifier":
        kind: type[Classifier] = find_plugin("wilt_exp.models", self.kind, "CLASSIFIER")
        return kind.from_state(self, trust_code=trust_code)


class Classifier(ABC):
    """A fitted model on transformed columns. Built-in ones predict without torch."""

    @abstractmethod
    def scores(self, x: Floats) -> Floats:
        """(rows, columns) -> (rows, classes); each row sums to 1. Safe to call from threads."""

    def classify(self, x: Floats) -> Ints:
        """Under the plain `Decision`. A family may know the class without the scores."""
        return Decision().classify(self.scores(x))

    @abstractmethod
    def size(self) -> dict[str, int]:
        """`model` in the summary: parameters, leaves."""

    @abstractmethod
    def state(self) -> State: ...

    @classmethod
    @abstractmethod
    def from_state(cls, state: State, *, trust_code: bool) -> Self:
        """`trust_code` allows importing a module that the state names."""

    def describe(self, transform: Transform, classes: tuple[str, ...]) -> Json:
        """What a person can read of this model, for the views."""
        return {}


@dataclass(frozen=True, kw_only=True)
class Fit:
    classifier: Classifier
    """From the best epoch, where there are epochs."""
    last: Classifier | None = None
    """From the last epoch, where there are epochs."""
    curves: Mapping[str, Floats] = field(default_factory=dict)
    """`train/loss`, `val/loss` and others by epoch. Index 0 is the starting point (NaN if not
    measured). The losses leave out the L2 penalty."""
    best_epoch: int | None = None
    stop: str | None = None
    """Why it ended: max_epochs, tolerance, patience, no_descent, non_finite or pruned."""
    figures: Mapping[str, float] = field(default_factory=dict)
    """More columns for `trials.csv`."""


class Monitor:
    """A family's line to the runner during a fit. This one listens to nothing."""

    def progress(self, share: float) -> None:
        """The share, from 0 to 1, of this call's work that is done."""

    def epoch(self, job: Job, epoch: int, figures: Mapping[str, float]) -> bool:
        """Slow fits report each epoch's curve values. False means: stop, as `pruned`."""
        return True

    def checkpoint(self, job: Job) -> Path | None:
        """A file in which a slow fit keeps its progress, and finds it after an interruption."""
        return None


@dataclass(frozen=True, kw_only=True)
class Family(Section, ABC):
    """The `model` section. Module `wilt_exp.models.<family>` names its subclass `FAMILY`.

    That module must import quickly: config errors are due within a second.
    """

    family: str

    dense: ClassVar[bool] = True
    """False if the family takes category codes and missing values as they are."""
    has_epochs: ClassVar[bool] = False
    """True for networks, which alone have a loss function, an optimizer and curves."""
    search_space: ClassVar[Mapping[str, str]] = {}
    """The default dimensions of `study=search`, as config key and Hydra sweep."""

    @property
    def needs_validation(self) -> str | None:
        """The setting, as typed, that cannot work without validation rows."""
        return None

    @property
    def averages(self) -> bool:
        """Whether the candidates' scores are averaged, instead of the best one being kept."""
        return False

    def candidates(self, seed: int) -> Sequence[Mapping[str, Any]]:
        """The fits that compete on one split, each as its changes to `model.*` keys and `seed`."""
        return [{}]

    def check(self, job: Job) -> None:
        """Raise `UserError` if the job cannot work. Runs before any fit, without heavy imports."""

    def class_shares(self, job: Job) -> Floats:
        """The class frequencies that the fitted model's scores take for granted."""
        mass = job.class_weights * job.problem.class_counts
        return mass / mass.sum()

    def batch_share(self, job: Job) -> float:
        """How much of a batch this job fills. A batch is what an interruption can lose."""
        return 1.0

    @classmethod
    def warm_up(cls, job: Job) -> None:
        """Do the heavy imports and compilation that this job needs, outside `seconds.fit`."""

    @classmethod
    @abstractmethod
    def fit(cls, jobs: Sequence[Job], monitor: Monitor) -> list[Fit]:
        """Fit jobs of this family. A job's result must not depend on the others."""
