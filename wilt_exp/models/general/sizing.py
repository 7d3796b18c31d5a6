"""Batches and epochs that suit the size of a table. Needs no torch."""

import math

from wilt_exp.base.errors import UserError
from wilt_exp.models.family import Job, Problem
from wilt_exp.models.training import MOST_EPOCHS, Optimizer


def optimizer_of(job: Job) -> Optimizer:
    if job.optimizer is None:
        raise UserError("A network needs an optimizer. Add optimizer=adamw or optimizer=lbfgs.")
    return job.optimizer


def is_full_batch(job: Job) -> bool:
    return job.optimizer is not None and job.optimizer.kind == "lbfgs"


def batch_size(job: Job) -> int:
    """By default the power of two nearest to twice the root of the rows, from 32 to 1,024."""
    rows = len(job.problem.y_train)
    if is_full_batch(job):
        return rows
    suited = min(max(2 ** round(math.log2(2 * math.sqrt(rows))), 32), 1024)
    return min(job.trainer.batch_size or suited, rows)


def epochs(job: Job) -> int:
    """By default AdamW passes 30 times over a small table, and less often over a large one."""
    suited = min(max(round(6000 / math.sqrt(len(job.problem.y_train))), 5), 30)
    return epochs_or(job, 200 if is_full_batch(job) else suited)


def epochs_or(job: Job, default: int) -> int:
    """A model's own number gives way to `max_steps` and `min_epochs`."""
    trainer = job.trainer
    unset = MOST_EPOCHS if trainer.max_steps else max(default, trainer.min_epochs or 0)
    return trainer.max_epochs or unset


def output_count(problem: Problem) -> int:
    """Two classes share one sigmoid output."""
    return 1 if len(problem.classes) == 2 else len(problem.classes)
