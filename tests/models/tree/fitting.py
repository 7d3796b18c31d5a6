"""Fitting trees to arrays, without a record."""

import numpy as np

from wilt_exp.data.dataset import Input
from wilt_exp.data.features import Features
from wilt_exp.data.origin import Origin
from wilt_exp.evaluation.decision import Decision
from wilt_exp.models.family import Problem
from wilt_exp.models.frame import Frame
from wilt_exp.models.saved import Model
from wilt_exp.models.tree import FAMILY
from wilt_exp.models.tree.learning import learn

C45 = {
    "family": "tree",
    "criterion": "gain_ratio",
    "min_cases": 2,
    "purity": 1,
    "max_depth": None,
    "pruning": "error_based",
    "confidence": 0.25,
    "class_share": 0.01,
}


def inputs_of(x, categorical=()):
    return tuple(
        Input(f"x{column}", tuple("abcdefgh") if column in categorical else None)
        for column in range(x.shape[1])
    )


def fit_tree(x, y, categorical=(), weights=None, val=None, threads=1, **changes):
    x_val, y_val = val or (x[:0], y[:0])
    classes = tuple(f"class{label}" for label in range(y.max() + 1))
    columns = inputs_of(x, categorical)
    problem = Problem(
        columns=columns, classes=classes, x_train=x, y_train=y, x_val=x_val, y_val=y_val
    )
    weights = np.ones(len(classes)) if weights is None else np.array(weights, float)
    return learn(FAMILY(**C45 | changes), problem, weights, threads)


def fit_model(x, y, categorical=(), kind="none", log=False, decision=None, **changes):
    transform = Features(kind=kind, log=log).fit(inputs_of(x, categorical), x, y, dense=False)
    coded = [place for place, column in enumerate(transform.outputs) if column.categories]
    frame = Frame(
        target="cover",
        classes=tuple(f"class{label}" for label in range(y.max() + 1)),
        transform=transform,
        low=np.nanmin(x, axis=0),
        high=np.nanmax(x, axis=0),
        example=None,
        origin=Origin(),
    )
    return Model(frame, fit_tree(transform(x), y, coded, **changes), decision or Decision())


def noisy_table(seed, rows, columns=4, classes=3, levels=8, missing=0.0):
    """Whole numbers below `levels`, and classes that depend on them loosely."""
    random = np.random.default_rng(seed)
    x = random.integers(0, levels, (rows, columns)).astype(float)
    waves = np.sin(x[:, :, None] * 6 / levels + random.uniform(0, 6, (columns, classes)))
    y = (waves.sum(axis=1) + random.normal(0, 0.7, (rows, classes))).argmax(axis=1)
    y[:classes] = range(classes)
    x[random.random(x.shape) < missing] = np.nan
    return x, y
