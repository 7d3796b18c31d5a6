"""Small jobs for the tests of the torch families."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from wilt_exp.data.dataset import Input
from wilt_exp.models.deep import Deep
from wilt_exp.models.family import Job, Monitor, Problem
from wilt_exp.models.network import Network
from wilt_exp.models.training import Loss, Optimizer, Trainer

ADAMW = Optimizer(kind="adamw", lr=0.01, weight_decay=0.1, schedule="one_cycle")
LBFGS = Optimizer(kind="lbfgs")
CROSS_ENTROPY = Loss(kind="cross_entropy", weights="balanced")


def problem_of(x, y, val):
    cut = len(y) - val
    return Problem(
        columns=tuple(Input(f"x{n}") for n in range(x.shape[1])),
        classes=tuple("abcdefg"[: y.max() + 1]),
        x_train=x[:cut].astype(np.float32),
        y_train=y[:cut],
        x_val=x[cut:].astype(np.float32),
        y_val=y[cut:],
    )


def blobs(classes=3, train=130, val=60):
    """Overlapping classes of unequal size."""
    draws = np.random.default_rng(0)
    shares = 0.6 ** np.arange(classes)
    y = draws.choice(classes, train + val, p=shares / shares.sum())
    return problem_of(draws.normal(size=(len(y), 4)) + 1.5 * np.eye(4)[y], y, val)


def deep(**changes):
    settings = {"widths": (16, 8), "batch_norm": True, "dropout": (0.0,), "frequencies": 2}
    return Deep(
        family="deep",
        **{"best_by": "macro_f1", "members": 1, "smoothing": 0, "gates": True} | settings | changes,
    )


def make_job(problem=None, model=None, loss=CROSS_ENTROPY, optimizer=ADAMW, seed=0, **trainer):
    problem = problem or blobs()
    unset = dict.fromkeys(("patience", "batch_size", "threads"))
    defaults = {"max_epochs": 6, "accelerator": "cpu", "precision": "auto"} | unset
    return Job(
        trial=0,
        problem=problem,
        model=model or deep(),
        loss=loss,
        optimizer=optimizer,
        trainer=Trainer(**defaults | trainer),
        seed=seed,
        class_weights=loss.class_weights(problem.classes, problem.class_counts),
    )


def fit(job, monitor=None):
    job.model.check(job)
    return job.model.fit(job, monitor or Monitor())


def random_network(*sizes):
    draws = np.random.default_rng(1)
    shapes = zip(sizes[1:], sizes, strict=False)
    return Network(tuple((draws.normal(0, 0.5, s), np.zeros(s[0])) for s in shapes), "tanh")


def cross_entropy(job, scores, y):
    weights = job.class_weights[y] / job.class_weights[job.problem.y_train].mean()
    return -np.mean(weights * np.log(scores[np.arange(len(y)), y]))


def same_weights(one, other):
    first, second = one.state().arrays, other.state().arrays
    return all(np.array_equal(first[name], second[name]) for name in first)


@dataclass
class Listener(Monitor):
    path: Path | None = None
    on_epoch: object = lambda epoch: True
    shares: list = field(default_factory=list)
    epochs: list = field(default_factory=list)

    def progress(self, share):
        self.shares.append(share)

    def epoch(self, job, epoch, figures):
        self.epochs.append(epoch)
        return self.on_epoch(epoch)

    def checkpoint(self, job):
        return self.path
