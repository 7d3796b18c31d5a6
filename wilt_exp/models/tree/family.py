"""The `model` section of a tree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from wilt_exp.base.sections import Count
from wilt_exp.data.dataset import Input
from wilt_exp.models.family import Family, Fit, Job, Monitor

_VALUES_IN_A_BATCH = 2e7
_JOBS_IN_A_BATCH = 1000


@dataclass(frozen=True, kw_only=True)
class TreeFamily(Family):
    criterion: Literal["gain_ratio", "entropy", "gini"]
    min_cases: Annotated[int, Field(ge=1, le=10**9)]
    purity: Annotated[float, Field(gt=0, le=1)]
    max_depth: Count | None
    pruning: Literal["error_based", "reduced_error", "class_share", "none"]
    confidence: Annotated[float, Field(gt=0, le=0.5)]
    class_share: Annotated[float, Field(ge=0, le=1)]

    dense: ClassVar[bool] = False
    search_space: ClassVar[Mapping[str, str]] = {
        "model.criterion": "choice(gain_ratio, entropy, gini)",
        "model.min_cases": "int(tag(log, interval(1, 50)))",
        "model.confidence": "tag(log, interval(0.001, 0.5))",
    }

    @property
    def needs_validation(self) -> str | None:
        return "model.pruning=reduced_error" if self.pruning == "reduced_error" else None

    def batch_share(self, job: Job) -> float:
        return min(1.0, 1 / _JOBS_IN_A_BATCH + job.problem.x_train.size / _VALUES_IN_A_BATCH)

    @classmethod
    def warm_up(cls, job: Job) -> None:
        """Fit a few rows of the job's types, with a missing value only if the job has one."""
        from wilt_exp.models.compiling import announcing_compilation
        from wilt_exp.models.tree.learning import learn

        problem, y = job.problem, np.arange(8) // 4
        x = y[:, None].astype(problem.x_train.dtype)
        if np.isnan(problem.x_train.min()):
            x[0] = np.nan
        tiny = replace(problem, columns=(Input("x"),), x_train=x, y_train=y, x_val=x, y_val=y)
        assert isinstance(job.model, cls)
        with announcing_compilation("the tree learner"):
            learn(replace(job.model, min_cases=1, purity=1.0), tiny, np.ones(2))

    @classmethod
    def fit(cls, jobs: Sequence[Job], monitor: Monitor) -> list[Fit]:
        from wilt_exp.models.tree.learning import learn

        def progress(done: int, share: float) -> None:
            monitor.progress((done + share) / len(jobs))

        fits = []
        for done, job in enumerate(jobs):
            assert isinstance(job.model, cls)
            weights, threads = job.class_weights, job.trainer.cores
            tree = learn(job.model, job.problem, weights, threads, partial(progress, done))
            figures = {
                f"{stage}/{name}": figure
                for stage in ("grown", "pruned")
                for name, figure in tree.history[stage].items()
            }
            fits.append(Fit(classifier=tree, figures=figures))
            progress(done, 1.0)
        return fits
