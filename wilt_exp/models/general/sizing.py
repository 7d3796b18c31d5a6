"""Batches and epochs that suit the size of a table. Needs no torch."""

import math

from wilt_exp.base.errors import UserError
from wilt_exp.models.family import Job, Problem
from wilt_exp.models.training import Optimizer


def optimizer_of(job: Job) -> Optimizer:
    if job.optimizer is None:
        raise UserError("A network needs an optimizer. Add optimizer=adamw or optimizer=lbfgs.")
    return job.optimizer


def batch_size(job: Job) -> int:
    """By default the power of two nearest to twice the root of the rows, from 32 to 1,024."""
    rows = len(job.problem.y_train)
    if optimizer_of(job).kind == "lbfgs":
        return rows
    suited = min(max(2 ** round(math.log2(2 * math.sqrt(rows))), 32), 1024)
    return min(job.trainer.batch_size or suited, rows)


def epochs(job: Job) -> int:
    """By default AdamW passes 30 times over a small table, and less often over a large one."""
    if job.trainer.max_epochs is not None:
        return job.trainer.max_epochs
    if optimizer_of(job).kind == "lbfgs":
        return 200
    return min(max(round(6000 / math.sqrt(len(job.problem.y_train))), 5), 30)


def output_count(problem: Problem) -> int:
    """Two classes share one sigmoid output."""
    return 1 if len(problem.classes) == 2 else len(problem.classes)
