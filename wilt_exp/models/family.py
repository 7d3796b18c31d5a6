"""What the runner asks of a model family, and what it gets back."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np

from wilt_exp.base.arrays import Bools, Floats, Ints, Keys
from wilt_exp.base.plugins import Plugins, import_path
from wilt_exp.base.sections import Section
from wilt_exp.data.dataset import Dataset, Input
from wilt_exp.data.drawing import Pool
from wilt_exp.models.classifier import Classifier
from wilt_exp.models.leaderboard import Leaderboard
from wilt_exp.models.training import LOOP_KEYS, Loss, Optimizer, Trainer

_LIGHTNING_KEYS = (
    "callbacks",
    "ckpt_path",
    "optimizer._target_",
    *(f"trainer.{key}" for key in ("devices", *LOOP_KEYS)),
)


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
    train_units: Ints | None = None
    val_units: Ints | None = None
    """(rows,) equal for groups and identical rows. None: each row stands alone."""

    @cached_property
    def class_counts(self) -> Ints:
        return np.bincount(self.y_train, minlength=len(self.classes))

    @property
    def units(self) -> Ints:
        """Of the training rows."""
        return np.arange(len(self.y_train)) if self.train_units is None else self.train_units

    def inner_folds(self, count: int, seed: int) -> list[Bools]:
        """The training rows that each fold holds out, in whole units.

        There are fewer folds, or none, where no more would leave every class a row to learn from.
        """
        pool = Pool(self.units, self.y_train, stratified=True, grouped=False)
        numbers = pool.folds(count, np.random.default_rng(seed))
        folds = (numbers == number for number in range(count))
        return [
            f for f in folds if f.any() and len(np.unique(self.y_train[~f])) == len(self.classes)
        ]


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
    """The number of the cluster job that runs it."""

    @property
    def row_weights(self) -> Floats:
        """(classes,) the class weights on the loss's scale. Without a loss, a row's mean is 1."""
        return self.loss.row_weights(self.class_weights, self.problem.class_counts)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Scores for rows, from models that did not learn from them."""

    y: Ints
    scores: Floats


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
    """Why it ended: max_epochs, tolerance, patience, no_descent, non_finite or pruned; in
    Lightning's own loop also max_steps, max_time or callback."""
    figures: Mapping[str, float] = field(default_factory=dict)
    """More columns for `trials.csv`."""
    calibrated: bool = False
    """Whether the family itself has calibrated the scores, on rows held out from its fits."""
    held_out: HeldOut | None = None
    """Of a family with `inner_folds`. The `decision` section is learned on them."""
    leaderboard: Leaderboard | None = None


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

    def own_folder(self, job: Job) -> Path | None:
        """A place in the record for files that the user asked of this fit. It may not exist yet."""
        return None

    def tell(self, news: str) -> None:
        """Say something about the way of fitting, once however many fits repeat it."""


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """What a family can do. The config keys of those that it lacks are refused."""

    missing_values: bool = False
    """It takes NaN and category codes as they are, instead of filled values and 0/1 columns."""
    float32: bool = False
    """It wants its inputs in float32."""
    loss: bool = False
    """It minimises the function that the `loss` section names."""
    optimizer: bool = False
    """It takes the `optimizer` section and `trainer.batch_size`."""
    accelerator: bool = False
    """It takes `trainer.accelerator` and `trainer.precision`."""
    inner_folds: bool = False
    """It validates on folds of the training rows, and so needs no validation rows."""
    concurrent: bool = False
    """Several of its fits may run at once, in threads."""
    curves: bool = False
    """It runs for `trainer.max_epochs`, reports losses by epoch and keeps the best one."""
    early_stopping: bool = False
    """It takes `trainer.patience`."""
    last_epoch: bool = False
    """It also gives the classifier of its last epoch."""
    lightning: bool = False
    """It takes `callbacks`, `ckpt_path`, `optimizer._target_` and Lightning's `trainer` keys."""

    @property
    def unused_keys(self) -> tuple[str, ...]:
        takes = {
            "loss": self.loss,
            "optimizer": self.optimizer,
            "trainer.batch_size": self.optimizer,
            "trainer.accelerator": self.accelerator,
            "trainer.precision": self.accelerator,
            "trainer.max_epochs": self.curves,
            "trainer.patience": self.early_stopping,
        } | dict.fromkeys(_LIGHTNING_KEYS, self.lightning)
        return tuple(key for key, is_taken in takes.items() if not is_taken)


NETWORK = Capabilities(
    float32=True,
    loss=True,
    optimizer=True,
    accelerator=True,
    curves=True,
    early_stopping=True,
    last_epoch=True,
    lightning=True,
)


@dataclass(frozen=True, kw_only=True)
class Family(Section, ABC):
    """The `model` section: a way to fit. Only `fit` has to be written.

    Its module should import quickly: config errors are due within a second.
    """

    family: str

    capabilities: ClassVar[Capabilities] = Capabilities()
    search_space: ClassVar[Mapping[str, str]] = {}
    """The default dimensions of `study=search`, as config key and Hydra sweep."""

    @abstractmethod
    def fit(self, job: Job, monitor: Monitor) -> Fit:
        """The result must depend on the job alone, with all chance drawn from `job.seed`."""

    @property
    def code(self) -> tuple[str, ...]:
        """The import paths of the code whose source is part of a result's identity."""
        return (import_path(type(self)),)

    @property
    def takes_missing_values(self) -> bool:
        """A family may let a config key decide on this capability."""
        return self.capabilities.missing_values

    @property
    def needs_validation(self) -> str | None:
        """The setting, as typed, that cannot work without validation rows."""
        return None

    @property
    def averages(self) -> bool:
        """Whether the scores of a selection's trials are averaged, instead of the best kept."""
        return False

    def defaults_for(self, dataset: Dataset) -> Keys:
        """Values for the keys that were left null, from the data's inputs and classes alone."""
        return {}

    def trials(self, seed: int) -> Sequence[Keys]:
        """The fits that compete on one split, each as its changes to `model.*` keys and `seed`."""
        return [{}]

    def check(self, job: Job) -> None:
        """Raise `UserError` if the job cannot work. Runs before any fit, without heavy imports."""

    def class_shares(self, job: Job) -> Floats:
        """The class frequencies that the fitted model's scores take for granted."""
        mass = job.class_weights * job.problem.class_counts
        return mass / mass.sum()

    def workload(self, job: Job) -> float:
        """A guess at the time of the fit, where 1 is a few seconds or more. Never the clock's."""
        return min(1.0, 1 / 500 + job.problem.x_train.size / 2e7)

    def warm_up(self, job: Job) -> None:
        """Do the heavy imports and compilation that this job needs, outside `seconds.fit`."""

    def pieces(self, job: Job) -> int:
        """Into how many pieces the fit divides, so that several cluster jobs can share it."""
        return 0

    def fit_pieces(self, job: Job, numbers: Sequence[int], monitor: Monitor) -> None:
        """Fit some of them, and leave them beside `monitor.checkpoint` for `fit` to find."""

    def fits_together(self, job: Job) -> bool:
        """Whether the job should go to `fit_together`, with others up to a workload of 1."""
        return False

    @classmethod
    def fit_together(cls, jobs: Sequence[Job], monitor: Monitor) -> list[Fit]:
        """For a family that gains from it. Each result must equal that of `fit`."""
        return [job.model.fit(job, monitor) for job in jobs]


FAMILIES = Plugins(Family, "wilt_exp.models", "wilt_exp.families", "model.family")
