"""The support vector machine with a Gaussian (RBF) kernel."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Count
from wilt_exp.models.family import Family, Fit, Job, Monitor
from wilt_exp.models.library_calls import library_call

_Moderate = Annotated[float, Field(gt=0, le=1e6)]
"""Past this, the solver may never end and the kernel overflows."""


@dataclass(frozen=True, kw_only=True)
class SupportVectorMachine(Family):
    C: _Moderate
    gamma: Literal["scale"] | _Moderate
    max_rows: Count

    search_space: ClassVar[Mapping[str, str]] = {
        "model.C": "tag(log, interval(0.1, 1000))",
        "model.gamma": "tag(log, interval(0.0001, 4))",
    }

    @property
    def free_keys(self) -> tuple[str, ...]:
        return ("max_rows",)

    def check(self, job: Job) -> None:
        if (rows := len(job.problem.y_train)) > self.max_rows:
            raise UserError(
                f"{rows:,} training rows are too many for an SVM, whose time grows with their "
                f"square (model.max_rows={self.max_rows}). Use model=forest or model=boosting, "
                "or raise model.max_rows."
            )

    def workload(self, job: Job) -> float:
        return min(1.0, super().workload(job) + (len(job.problem.y_train) / 8000) ** 2)

    def warm_up(self, job: Job) -> None:
        import_module("wilt_exp.models.svm.fitting")

    def fit(self, job: Job, monitor: Monitor) -> Fit:
        from wilt_exp.models.svm.fitting import fit_calibrated

        gamma = self.gamma
        if isinstance(gamma, str):
            gamma = 1 / (float(job.problem.x_train.var(axis=0).sum()) or 1.0)
        # The folds take the threads. BLAS's own would only spin beside these small products.
        with library_call("sklearn", threads=1):
            return fit_calibrated(job, self.C, gamma, monitor)


FAMILY = SupportVectorMachine
