"""3,000 small L-BFGS fits, beside SciPy with a NumPy gradient."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from benchmarks.measure import Figure, best_time
from wilt_exp.base.arrays import Floats
from wilt_exp.data.cleaning import Cleaning
from wilt_exp.data.features import Features
from wilt_exp.data.splits import Split, partition
from wilt_exp.data.wilt import Wilt
from wilt_exp.models.family import Job, Monitor, Problem
from wilt_exp.models.shallow import Shallow
from wilt_exp.models.shallow.start import Shape, starting_weights
from wilt_exp.models.training import Loss, Optimizer, Trainer

ITERATIONS = 100


def make_jobs(threads: int) -> list[Job]:
    dataset = Wilt(source="wilt", variant="derived").load()
    loss = Loss(kind="weighted_mse", weights="balanced")
    optimizer = Optimizer(kind="lbfgs", fused=True)
    trainer = Trainer(
        max_epochs=ITERATIONS,
        patience=None,
        batch_size=None,
        threads=threads,
        accelerator="cpu",
        precision="auto",
    )
    jobs = []
    for repeat in range(100):
        split = Split(
            kind="random",
            seed=repeat,
            val_seed=0,
            val=0.2,
            test=0.2,
            folds=None,
            fold=None,
            keep_twins=False,
            groups_bind=True,
        )
        rows = partition(dataset, split, Cleaning(fences_from="all", remove_from="all"))
        x, y = dataset.x, dataset.y
        transform = Features(kind="standard", log=False).fit(
            dataset.inputs, x[rows.train], y[rows.train], dense=True
        )
        problem = Problem(
            columns=dataset.inputs,
            classes=dataset.classes,
            x_train=transform(x[rows.train], np.float32),
            y_train=y[rows.train],
            x_val=transform(x[rows.val], np.float32),
            y_val=y[rows.val],
        )
        weights = loss.class_weights(dataset.classes, problem.class_counts)
        for hidden in range(1, 11):
            model = Shallow(
                family="shallow",
                hidden=hidden,
                min_hidden=1,
                max_hidden=1,
                starts=1,
                ensemble=False,
            )
            jobs += [
                Job(
                    trial=0,
                    problem=problem,
                    model=model,
                    loss=loss,
                    optimizer=optimizer,
                    trainer=trainer,
                    seed=3 * repeat + start,
                    class_weights=weights,
                )
                for start in range(3)
            ]
    return jobs


def scipy_fit(job: Job) -> tuple[float, int]:
    """The same start, loss and validation curve. Returns the last training loss and its epoch."""
    assert isinstance(job.model, Shallow)
    problem = job.problem
    shape = Shape(len(problem.columns), int(job.model.hidden), 1)
    weights = job.loss.row_weights(job.class_weights, problem.class_counts)
    train, val = (
        (x.astype(np.float64), y.astype(np.float64), weights[y] / len(y))
        for x, y in ((problem.x_train, problem.y_train), (problem.x_val, problem.y_val))
    )
    second = shape.hidden * shape.inputs
    biases = second + shape.hidden

    def forward(vector: Floats, x: Floats) -> tuple[Floats, Floats]:
        hidden = np.tanh(x @ vector[:second].reshape(shape.hidden, -1).T + vector[biases:-1])
        return hidden, 0.5 + 0.5 * np.tanh(0.5 * (hidden @ vector[second:biases] + vector[-1]))

    def loss_and_gradient(vector: Floats) -> tuple[float, Floats]:
        x, y, weight = train
        hidden, score = forward(vector, x)
        error = score - y
        weighted = weight * error
        delta = 2 * weighted * score * (1 - score)
        back = delta[:, None] * vector[second:biases] * (1 - hidden * hidden)
        parts = (back.T @ x).ravel(), delta @ hidden, back.sum(axis=0), [delta.sum()]
        return float(weighted @ error), np.concatenate(parts)

    curve = []

    def validate(vector: Floats) -> None:
        curve.append(val[2] @ (forward(vector, val[0])[1] - val[1]) ** 2)

    start = starting_weights(shape, job.seed).astype(np.float64)
    options = {"maxiter": ITERATIONS, "ftol": 0, "gtol": 0}
    result = minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", callback=validate, options=options
    )
    return result.fun, result.nit


def run(folder: Path) -> Iterator[Figure]:
    one, two = make_jobs(1), make_jobs(2)
    one[0].model.warm_up(one[0])

    def seconds(jobs: list[Job]) -> float:
        return best_time(lambda: Shallow.fit_together(jobs, Monitor()), 5)

    curves = [fit.curves["train/loss"] for fit in Shallow.fit_together(one, Monitor())]
    alone, both = seconds(one), seconds(two)
    with threadpool_limits(1):
        start = time.perf_counter()
        losses, epochs = np.array([scipy_fit(job) for job in one]).T
        peer = time.perf_counter() - start
    yield Figure(
        "3,000 fits of 100 iterations, one core",
        f"{alone:.2f} s, {peer / alone:.0f}× as fast",
        f"SciPy L-BFGS-B {peer:.1f} s",
        "15×, aim 25×",
        peer / alone >= 15,
    )
    ours, theirs = np.median([curve[-1] for curve in curves]), np.median(losses)
    yield Figure(
        "median final training loss (mean iterations)",
        f"{ours:.4f} ({np.mean([len(curve) - 1 for curve in curves]):.1f})",
        f"{theirs:.4f} ({epochs.mean():.1f})",
        "at most 3% above",
        bool(ours <= 1.03 * theirs),
    )
    yield Figure(
        "two cores", f"{both:.2f} s, {alone / both:.2f}× one", "", "1.7×", alone / both >= 1.7
    )
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as neighbour:
        try:
            crowded = seconds(two)
        finally:
            neighbour.kill()
    yield Figure(
        "two threads beside a busy process",
        f"{crowded:.2f} s",
        "",
        "no slower than one core",
        crowded <= alone,
    )
