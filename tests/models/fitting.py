"""Fitting a family directly, on arrays."""

import numpy as np

from tests.experiments.tables import settings_of
from wilt_exp.data.dataset import Input
from wilt_exp.models.family import Job, Monitor, Problem


def blobs(sizes, columns=3, spacing=1.5, seed=0):
    """Normal classes of unit variance, in shuffled order, with their means on the first axis."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.repeat(range(len(sizes)), sizes))
    x = random.normal(size=(len(y), columns))
    x[:, 0] += spacing * y
    return x, y


def fit(x, y, *overrides, units=None):
    settings = settings_of(*overrides)
    problem = Problem(
        columns=tuple(Input(f"band{n}") for n in range(x.shape[1])),
        classes=tuple(f"class{n}" for n in range(y.max() + 1)),
        x_train=x,
        y_train=y,
        x_val=x[:0],
        y_val=y[:0],
        train_units=units,
    )
    job = Job(
        trial=0,
        problem=problem,
        model=settings.model,
        loss=settings.loss,
        optimizer=None,
        trainer=settings.trainer,
        seed=settings.seed,
        class_weights=settings.loss.class_weights(problem.classes, problem.class_counts),
    )
    job.model.check(job)
    return job.model.fit(job, Monitor())
