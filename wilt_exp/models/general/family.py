"""What the families that train on the general Lightning module have in common."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from wilt_exp.models.family import Family, Fit, Job, Monitor
from wilt_exp.models.general.sizing import batch_size, epochs, optimizer_of

_STEPS_IN_A_BATCH = 10_000
"""Some ten seconds of the smallest steps."""


@dataclass(frozen=True)
class _Share(Monitor):
    """Reports one job's progress as a share of all the jobs of a call."""

    whole: Monitor
    place: int
    count: int

    def progress(self, share: float) -> None:
        self.whole.progress((self.place + share) / self.count)

    def epoch(self, job: Job, epoch: int, figures: Mapping[str, float]) -> bool:
        return self.whole.epoch(job, epoch, figures)

    def checkpoint(self, job: Job) -> Path | None:
        return self.whole.checkpoint(job)


@dataclass(frozen=True, kw_only=True)
class TorchFamily(Family, ABC):
    has_epochs: ClassVar[bool] = True

    def check(self, job: Job) -> None:
        optimizer_of(job)

    def batch_share(self, job: Job) -> float:
        rows = len(job.problem.y_train)
        # A step on many rows, as L-BFGS takes, counts as several.
        steps = epochs(job) * rows / min(batch_size(job), 128)
        return min(1.0, steps / _STEPS_IN_A_BATCH)

    @classmethod
    def warm_up(cls, job: Job) -> None:
        importlib.import_module("wilt_exp.models.general.fit")

    @classmethod
    def fit(cls, jobs: Sequence[Job], monitor: Monitor) -> list[Fit]:
        fits = []
        for place, job in enumerate(jobs):
            assert isinstance(job.model, TorchFamily)
            fits.append(job.model.fit_one(job, _Share(monitor, place, len(jobs))))
        return fits

    @abstractmethod
    def fit_one(self, job: Job, monitor: Monitor) -> Fit: ...
