"""What the families that train on the general Lightning module have in common."""

import importlib
from abc import ABC
from dataclasses import dataclass
from typing import ClassVar

from wilt_exp.models.family import NETWORK, Capabilities, Family, Job
from wilt_exp.models.general.requirements import check_loop
from wilt_exp.models.general.sizing import batch_size, epochs, optimizer_of

_FULL_EFFORT_STEPS = 10_000
"""Some ten seconds of the smallest steps."""


@dataclass(frozen=True, kw_only=True)
class TorchFamily(Family, ABC):
    capabilities: ClassVar[Capabilities] = NETWORK

    def check(self, job: Job) -> None:
        optimizer_of(job)
        check_loop(job)

    def workload(self, job: Job) -> float:
        rows = len(job.problem.y_train)
        # A step on many rows, as L-BFGS takes, counts as several.
        steps = epochs(job) * rows / min(batch_size(job), 128)
        return min(1.0, steps / _FULL_EFFORT_STEPS)

    def warm_up(self, job: Job) -> None:
        importlib.import_module("wilt_exp.models.general.fit")
