"""Predicting with boosted trees, beside LightGBM's own predictor on the same trees.

Both get the same float32 rows and the same cores. Ours runs on blocks of rows in threads, as it
does in `predict` and in maps.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import yaml

from benchmarks.measure import Figure, best_time
from benchmarks.tables import ensemble_tables
from benchmarks.tree import Split
from wilt_exp.base.arrays import Array, Floats
from wilt_exp.base.cores import available_cores
from wilt_exp.models.boosting.booster import Booster
from wilt_exp.models.boosting.family import Boosting
from wilt_exp.models.family import Job
from wilt_exp.models.training import Loss, Trainer

CONF = Path(__file__).parents[1] / "conf"
DEFAULTS = yaml.safe_load((CONF / "model/boosting.yaml").read_text())["model"]
TRAINER = yaml.safe_load((CONF / "config.yaml").read_text())["trainer"]
ROUNDS, PREDICTED_ROWS, SPEED_UP = 200, 20_000, 3


def run(folder: Path) -> Iterator[Figure]:
    for name, split in ensemble_tables():
        yield from _compared(name, split)


def _compared(name: str, split: Split) -> Iterator[Figure]:
    booster = _grown(split)
    trees, peer = booster.trees(), booster.lightgbm
    x = split.x_test[np.random.default_rng(0).integers(len(split.x_test), size=PREDICTED_ROWS)]
    described = f"{name}, {len(trees.roots):,} trees with {trees.size()['leaves']:,} leaves"
    gap = np.abs(trees.scores(x) - peer.predict(x)).max()
    yield Figure(f"{described}: largest gap in a score", f"{gap:.0e}", "", "1e-6", gap <= 1e-6)
    for cores in sorted({1, available_cores()}):
        scores, classes, theirs = (
            len(x) / best_time(work) / 1000
            for work in (
                partial(_in_threads, trees.scores, x, cores),
                partial(_in_threads, trees.classify, x, cores),
                partial(peer.predict, x, num_threads=cores),
            )
        )
        yield Figure(
            f"thousand rows scored a second, on {cores} of the cores",
            f"{scores:,.0f} ({scores / theirs:.1f}×); the class alone {classes:,.0f}",
            f"{theirs:,.1f}",
            f"{SPEED_UP}×",
            scores >= SPEED_UP * theirs,
        )


def _grown(split: Split) -> Booster:
    model, problem = Boosting(**DEFAULTS), split.problem
    job = Job(
        trial=0,
        problem=problem,
        model=model,
        loss=Loss(weights="none"),
        optimizer=None,
        trainer=Trainer(**TRAINER),
        seed=0,
        class_weights=np.ones(len(problem.classes)),
    )
    booster = Booster(model, job)
    for _ in range(ROUNDS):
        booster.add_round()
    return booster


def _in_threads(predict: Callable[[Floats], Array], x: Floats, cores: int) -> Array:
    with ThreadPoolExecutor(cores) as pool:
        return np.concatenate(list(pool.map(predict, np.array_split(x, cores))))
