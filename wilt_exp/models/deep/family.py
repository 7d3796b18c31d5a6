"""The `model` section of a deep network."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Count, Fraction, as_list
from wilt_exp.models.family import Fit, Job, Monitor
from wilt_exp.models.general.family import TorchFamily
from wilt_exp.models.general.sizing import batch_size, epochs, is_full_batch

MAX_LAYERS = 100
MAX_WEIGHTS = 100_000_000


@dataclass(frozen=True, kw_only=True)
class Deep(TorchFamily):
    widths: Annotated[tuple[Count, ...], BeforeValidator(as_list)]
    batch_norm: bool
    dropout: Annotated[tuple[Fraction, ...], BeforeValidator(as_list)]
    """By layer; the last rate holds for any further layers."""
    frequencies: Annotated[int, Field(ge=0, le=12)] | Literal["auto"]
    gates: bool
    smoothing: Fraction
    best_by: Literal["loss", "macro_f1"]
    members: Annotated[int, Field(ge=1, le=100)]

    search_space: ClassVar[Mapping[str, str]] = {
        "model.widths": "choice([64,64],[128,128,128],[256,256,256],[512,256,128])",
        "model.dropout": "choice(0,0.05,0.1,0.2,0.3)",
        "model.frequencies": "choice(0,1,2,3,4,5)",
        "optimizer.lr": "tag(log,interval(0.0005,0.03))",
        "optimizer.weight_decay": "tag(log,interval(0.001,1))",
    }

    def __post_init__(self) -> None:
        for key, values in {"widths": self.widths, "dropout": self.dropout}.items():
            if not 1 <= len(values) <= MAX_LAYERS:
                raise UserError(f"model.{key} takes 1 to {MAX_LAYERS} values; got {len(values)}.")

    def check(self, job: Job) -> None:
        super().check(job)
        if is_full_batch(job) and (any(self.dropout) or self.smoothing):
            raise UserError(
                "Dropout and smoothing need optimizer=adamw. For L-BFGS, add model.dropout=0 "
                "model.smoothing=0."
            )
        if self.batch_norm and batch_size(job) < 2:
            raise UserError(
                "Batch normalisation needs two rows or more. Raise trainer.batch_size, or use "
                "model.batch_norm=false."
            )
        sizes = (len(job.problem.columns), *self.widths, len(job.problem.classes))
        weights = self.members * sum(inputs * outputs for inputs, outputs in pairwise(sizes))
        if weights > MAX_WEIGHTS:
            raise UserError(
                f"model.widths={list(self.widths)} makes {weights:,} weights, and the limit is "
                f"{MAX_WEIGHTS:,}. Use narrower layers."
            )

    def workload(self, job: Job) -> float:
        return min(1.0, self.members * super().workload(job))

    def fit(self, job: Job, monitor: Monitor) -> Fit:
        from wilt_exp.models.deep.module import fold, layout_of
        from wilt_exp.models.general.fit import fit_module

        layout = layout_of(self, job.problem)
        return fit_module(
            job,
            layout.build,
            fold,
            monitor,
            layout=layout,
            max_epochs=epochs(job),
            best_by=self.best_by,
            smoothing=self.smoothing,
        )
