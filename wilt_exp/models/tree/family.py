"""The `model` section of a tree."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from wilt_exp.base.sections import Count
from wilt_exp.data.dataset import Input
from wilt_exp.models.family import Capabilities, Family, Fit, Job, Monitor


@dataclass(frozen=True, kw_only=True)
class TreeFamily(Family):
    criterion: Literal["gain_ratio", "entropy", "gini"]
    min_cases: Annotated[int, Field(ge=1, le=10**9)]
    purity: Annotated[float, Field(gt=0, le=1)]
    max_depth: Count | None
    pruning: Literal["error_based", "reduced_error", "class_share", "none"]
    confidence: Annotated[float, Field(gt=0, le=0.5)]
    class_share: Annotated[float, Field(ge=0, le=1)]

    capabilities: ClassVar[Capabilities] = Capabilities(missing_values=True, concurrent=True)
    search_space: ClassVar[Mapping[str, str]] = {
        "model.criterion": "choice(gain_ratio, entropy, gini)",
        "model.min_cases": "int(tag(log, interval(1, 50)))",
        "model.confidence": "tag(log, interval(0.001, 0.5))",
    }

    @property
    def needs_validation(self) -> str | None:
        return "model.pruning=reduced_error" if self.pruning == "reduced_error" else None

    def warm_up(self, job: Job) -> None:
        """Fit a few rows of the job's types, with a missing value only if the job has one."""
        from wilt_exp.models.compiling import announcing_compilation
        from wilt_exp.models.tree.learning import learn

        problem, y = job.problem, np.arange(8) // 4
        x = y[:, None].astype(problem.x_train.dtype)
        if np.isnan(problem.x_train.min()):
            x[0] = np.nan
        tiny = replace(problem, columns=(Input("x"),), x_train=x, y_train=y, x_val=x, y_val=y)
        with announcing_compilation("the tree learner"):
            learn(replace(self, min_cases=1, purity=1.0), tiny, np.ones(2))

    def fit(self, job: Job, monitor: Monitor) -> Fit:
        from wilt_exp.models.tree.learning import learn

        tree = learn(self, job.problem, job.class_weights, job.trainer.cores, monitor.progress)
        figures = {
            f"{stage}/{name}": figure
            for stage in ("grown", "pruned")
            for name, figure in tree.history[stage].items()
        }
        return Fit(classifier=tree, figures=figures)
