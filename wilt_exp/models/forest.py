"""The `model` section of a random forest, and of extremely randomised trees."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field, StrictFloat, StrictInt

from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Count
from wilt_exp.data.dataset import Input
from wilt_exp.models.family import Capabilities, Family, Fit, Job, Monitor

_MOST_ROWS_TIMES_TREES = 10**9
"""Past this, the nodes may not be numbered in 32 bits, and take tens of gigabytes."""


@dataclass(frozen=True, kw_only=True)
class Forest(Family):
    trees: Annotated[int, Field(ge=1, le=100_000)]
    tried_inputs: str | StrictInt | StrictFloat
    min_cases: Annotated[int, Field(ge=1, le=10**9)]
    max_depth: Count | None
    criterion: Literal["gini", "entropy"]
    thresholds: Literal["best", "random"]
    bootstrap: bool

    capabilities: ClassVar[Capabilities] = Capabilities(missing_values=True, float32=True)
    search_space: ClassVar[Mapping[str, str]] = {
        "model.tried_inputs": "interval(0.05, 1)",
        "model.min_cases": "int(tag(log, interval(1, 20)))",
        "model.criterion": "choice(gini, entropy)",
    }

    def __post_init__(self) -> None:
        tried = self.tried_inputs
        is_count = isinstance(tried, int) and tried >= 1
        if not (
            tried in ("sqrt", "all") or is_count or (isinstance(tried, float) and 0 < tried <= 1)
        ):
            raise UserError(
                "model.tried_inputs must be sqrt, all, a number of inputs, or a share above 0 and "
                f"up to 1; got {tried!r}."
            )

    def tried_columns(self, columns: int) -> int:
        match self.tried_inputs:
            case "sqrt":
                return math.isqrt(columns)
            case "all":
                return columns
            case float(share):
                return max(1, int(share * columns))
            case count:
                return int(count)

    def check(self, job: Job) -> None:
        rows, columns = job.problem.x_train.shape
        if self.tried_columns(columns) > columns:
            raise UserError(
                f"model.tried_inputs={self.tried_inputs} is more than the {columns} inputs. "
                "Give a smaller number, a share, or all."
            )
        if rows * self.trees > _MOST_ROWS_TIMES_TREES * self.min_cases:
            raise UserError(
                f"{self.trees:,} trees on {rows:,} rows would not fit in memory. Lower "
                "model.trees, or raise model.min_cases."
            )

    def warm_up(self, job: Job) -> None:
        from wilt_exp.models.compiling import announcing_compilation
        from wilt_exp.models.tree.bagging import grow_forest

        y = np.arange(8) // 4
        x = y[:, None].astype(np.float32)
        tiny = replace(job.problem, columns=(Input("x"),), x_train=x, y_train=y, x_val=x, y_val=y)
        with announcing_compilation("the forest learner"):
            grow_forest(replace(self, trees=1, tried_inputs=1), tiny, np.ones(2), 0).scores(x)

    def fit(self, job: Job, monitor: Monitor) -> Fit:
        from wilt_exp.models.tree.bagging import grow_forest

        forest = grow_forest(
            self, job.problem, job.class_weights, job.seed, job.trainer.cores, monitor.progress
        )
        errors = forest.out_of_bag_errors
        figures = {"out_of_bag_error": float(errors[-1])} if len(errors) else {}
        return Fit(classifier=forest, figures=figures)


FAMILY = Forest
