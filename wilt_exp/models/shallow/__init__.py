"""`model=shallow`: one tanh layer."""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from wilt_exp.base.arrays import Keys
from wilt_exp.base.errors import UserError
from wilt_exp.data.dataset import Dataset
from wilt_exp.models.family import NETWORK, Capabilities, Family, Fit, Job, Monitor
from wilt_exp.models.shallow.sizing import default_neurons, default_step
from wilt_exp.models.shallow.start import Shape, starting_weights

_LARGEST = 4096
Size = Annotated[int, Field(ge=1, le=_LARGEST)]

_GROWN_SIZES = 10
_DEFAULT_EPOCHS = 200
_BATCH_WORK = 1e11
"""Parameters times rows times epochs: a second or two of the fused kernel."""
_BATCH_FITS = 3000
"""More would push the members' state out of the processor's cache."""


@dataclass(frozen=True, kw_only=True)
class Shallow(Family):
    hidden: Size | Literal["auto"] | None
    min_hidden: Size
    max_hidden: Size | None
    step: Size | None = None
    starts: Annotated[int, Field(ge=1, le=1000)]
    ensemble: bool

    capabilities: ClassVar[Capabilities] = NETWORK
    search_space: ClassVar[Mapping[str, str]] = {
        "model.hidden": "range(1,17)",
        "optimizer.l2": "tag(log,interval(1e-6,1e-1))",
    }

    def __post_init__(self) -> None:
        if self.max_hidden and self.min_hidden > self.max_hidden:
            raise UserError(
                f"model.min_hidden must not exceed model.max_hidden ({self.max_hidden}); "
                f"got {self.min_hidden}."
            )

    @property
    def needs_validation(self) -> str | None:
        return "model.hidden=auto" if self.hidden == "auto" and not self.ensemble else None

    @property
    def averages(self) -> bool:
        return self.ensemble

    def defaults_for(self, dataset: Dataset) -> Keys:
        if self.hidden is None:
            return {"model.hidden": default_neurons(dataset)}
        if self.hidden == "auto" and self.max_hidden is None:
            step = self.step or default_step(dataset)
            largest = min(self.min_hidden + (_GROWN_SIZES - 1) * step, _LARGEST)
            return {"model.max_hidden": largest, "model.step": step}
        return {}

    def trials(self, seed: int) -> Sequence[Keys]:
        if self.hidden != "auto" and not self.ensemble:
            return [{}]
        return [
            {"model.hidden": hidden, "seed": seed * self.starts + start}
            for hidden in self._sizes()
            for start in range(self.starts)
        ]

    def _sizes(self) -> Sequence[int | None]:
        if self.hidden != "auto":
            return [self.hidden]
        assert self.max_hidden is not None
        return range(self.min_hidden, self.max_hidden + 1, self.step or 1)

    def check(self, job: Job) -> None:
        if job.optimizer is None or (job.loss.kind is None and job.loss.target is None):
            raise UserError("model=shallow needs a loss and an optimizer. Choose both.")

    def effort(self, job: Job) -> float:
        work = _shape(job).parameters * len(job.problem.y_train) * _epochs(job) / _BATCH_WORK
        # Even the slowest fused fits come a few at a time, so that every core has one.
        fused = min(
            max(work, max(1, _epochs(job) / _DEFAULT_EPOCHS) / _BATCH_FITS), 1 / job.trainer.cores
        )
        return fused if _is_fused(job) else max(30 * work, 0.1)

    def warm_up(self, job: Job) -> None:
        if not _is_fused(job):
            importlib.import_module("wilt_exp.models.general.fit")
            return
        from wilt_exp.models.compiling import announcing_compilation
        from wilt_exp.models.shallow.population import Population

        with announcing_compilation("the fused kernel"):
            population = Population([job], [_shape(job)], [1])
            population.advance(population.workspace(), rounds=np.zeros(1, np.int64))
        importlib.import_module("wilt_exp.models.shallow.module")

    def fit(self, job: Job, monitor: Monitor) -> Fit:
        if _is_fused(job):
            return self.fit_together([job], monitor)[0]
        from wilt_exp.models.general.fit import fit_network

        start = _shape(job).network(starting_weights(_shape(job), job.seed))
        return fit_network(job, start, _epochs(job), monitor)

    def fits_together(self, job: Job) -> bool:
        return _is_fused(job)

    @classmethod
    def fit_together(cls, jobs: Sequence[Job], monitor: Monitor) -> list[Fit]:
        from wilt_exp.models.shallow.module import PopulationModule
        from wilt_exp.models.shallow.population import Population

        population = Population(jobs, list(map(_shape, jobs)), list(map(_epochs, jobs)))
        PopulationModule(population, monitor).run(jobs[0].trainer.cores)
        return population.fits()


def _is_fused(job: Job) -> bool:
    optimizer = job.optimizer
    return (
        optimizer is not None
        and optimizer.kind == "lbfgs"
        and optimizer.fused
        and job.loss.target is None
        and job.trainer.accelerator != "gpu"
        and job.trainer.precision != "bf16"
    )


def _shape(job: Job) -> Shape:
    assert isinstance(job.model, Shallow)
    assert isinstance(job.model.hidden, int)
    classes = len(job.problem.classes)
    return Shape(len(job.problem.columns), job.model.hidden, 1 if classes == 2 else classes)


def _epochs(job: Job) -> int:
    return job.trainer.max_epochs or _DEFAULT_EPOCHS


FAMILY = Shallow
