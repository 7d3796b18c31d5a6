"""Boosting jobs on arrays, without a record."""

import numpy as np
import yaml

from wilt_exp.config.composer import CONF
from wilt_exp.data.dataset import Input
from wilt_exp.models.boosting import FAMILY
from wilt_exp.models.family import Job, Problem
from wilt_exp.models.training import Loss, Trainer

DEFAULTS = yaml.safe_load((CONF / "model" / "boosting.yaml").read_text())["model"]
CATEGORIES = 70
"""Past two of the 32-bit words in which LightGBM stores a test's category."""


def table(rows, classes, seed=0):
    """Columns: smooth, with telling gaps, whole numbers around 0, and categories with gaps."""
    random = np.random.default_rng(seed)
    y = random.integers(0, classes, rows)
    telling = np.array([0, 31, 32, 69])[y % 4]
    x = np.column_stack(
        [
            random.normal(y, 1),
            np.where(random.random(rows) < 0.1 + 0.3 * (y == 1), np.nan, random.normal(y % 2)),
            random.integers(-2, 2, rows) + (y == 0),
            np.where(random.random(rows) < 0.4, telling, random.integers(0, CATEGORIES, rows)),
        ]
    )
    x[random.random(rows) < 0.1, 3] = np.nan
    return x.astype(np.float32), y


def job_of(x, y, val=None, *, rounds=20, patience=None, threads=1, weights=None, seed=0, **keys):
    classes = tuple(f"class{label}" for label in range(y.max() + 1))
    categories = tuple(map(str, range(CATEGORIES)))
    x_val, y_val = val or (x[:0], y[:0])
    problem = Problem(
        columns=tuple(Input(f"x{n}", categories if n == 3 else None) for n in range(x.shape[1])),
        classes=classes,
        x_train=x,
        y_train=y,
        x_val=x_val,
        y_val=y_val,
    )
    trainer = Trainer(
        max_epochs=rounds,
        patience=patience,
        batch_size=None,
        threads=threads,
        accelerator="auto",
        precision="auto",
    )
    return Job(
        trial=0,
        problem=problem,
        model=FAMILY(**DEFAULTS | keys),
        loss=Loss(weights="none"),
        optimizer=None,
        trainer=trainer,
        seed=seed,
        class_weights=np.ones(len(classes)) if weights is None else np.array(weights, float),
    )
