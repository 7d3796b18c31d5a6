"""The `model` section of gradient boosting. Its rounds are the trainer's epochs."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import NonNegative
from wilt_exp.models.family import Capabilities, Family, Fit, Job, Monitor

Share = Annotated[float, Field(gt=0, le=1)]

_ROUNDS = 200
_RANDOM_BELOW_ROWS = 10_000
"""Random thresholds had the lower validation loss up to 3,000 rows, and the higher at 30,000."""
_MOST_LEAVES = 50_000_000
"""In all trees. LightGBM hands them over as text, at over 100 bytes a leaf."""
_FULL_EFFORT = 5e8
"""Trees times training values that take some seconds."""


@dataclass(frozen=True, kw_only=True)
class Boosting(Family):
    learning_rate: Share
    leaves: Literal["auto"] | Annotated[int, Field(ge=2, le=131_072)]
    max_depth: Annotated[int, Field(ge=1, le=10**9)] | None
    min_cases: Annotated[int, Field(ge=1, le=10**9)]
    l2: NonNegative
    row_share: Share
    input_share: Share
    thresholds: Literal["auto", "best", "random"]

    capabilities: ClassVar[Capabilities] = Capabilities(
        missing_values=True,
        float32=True,
        curves=True,
        early_stopping=True,
        last_epoch=True,
        concurrent=True,
    )
    search_space: ClassVar[Mapping[str, str]] = {
        "model.learning_rate": "tag(log, interval(0.02, 0.3))",
        "model.leaves": "int(tag(log, interval(4, 512)))",
        "model.min_cases": "int(tag(log, interval(1, 40)))",
        "model.l2": "tag(log, interval(0.01, 10))",
        "model.row_share": "interval(0.5, 1)",
        "model.input_share": "interval(0.3, 1)",
        "model.thresholds": "choice(best, random)",
    }

    def most_leaves(self, rows: int) -> int:
        return min(max(rows // 200, 31), 511) if self.leaves == "auto" else self.leaves

    def draws_thresholds(self, rows: int) -> bool:
        if self.thresholds == "auto":
            return rows < _RANDOM_BELOW_ROWS
        return self.thresholds == "random"

    def check(self, job: Job) -> None:
        rows = len(job.problem.y_train)
        if rows * self.row_share < 1:
            raise UserError(
                f"model.row_share={self.row_share} leaves none of the {rows:,} training rows. "
                "Raise it."
            )
        leaves = min(self.most_leaves(rows), rows // self.min_cases + 1)
        if _tree_count(job) * leaves > _MOST_LEAVES:
            raise UserError(
                f"{_tree_count(job):,} trees of up to {leaves:,} leaves would not fit in memory. "
                "Lower trainer.max_epochs or model.leaves."
            )

    def workload(self, job: Job) -> float:
        return min(1.0, 1 / 500 + _tree_count(job) * job.problem.x_train.size / _FULL_EFFORT)

    def warm_up(self, job: Job) -> None:
        importlib.import_module("wilt_exp.models.boosting.rounds")

    def fit(self, job: Job, monitor: Monitor) -> Fit:
        from wilt_exp.models.boosting.booster import Booster
        from wilt_exp.models.boosting.rounds import boost

        return boost(Booster(self, job), job, _rounds(job), monitor)


def _rounds(job: Job) -> int:
    return job.trainer.max_epochs or _ROUNDS


def _tree_count(job: Job) -> int:
    classes = len(job.problem.classes)
    return _rounds(job) * (classes if classes > 2 else 1)
