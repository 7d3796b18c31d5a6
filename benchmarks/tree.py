"""Growing, pruning and predicting with a tree, beside scikit-learn's entropy tree.

Both get the same float32 arrays in memory. scikit-learn's tree is not pruned and uses one core.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import yaml
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from benchmarks.measure import SHARED_DATA, Figure, best_time
from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.base.cores import available_cores
from wilt_exp.data.covertype import Covertype
from wilt_exp.data.dataset import Input
from wilt_exp.models.family import Problem
from wilt_exp.models.tree import FAMILY
from wilt_exp.models.tree.fitted import Tree
from wilt_exp.models.tree.learning import learn

T = TypeVar("T")
DEFAULTS = yaml.safe_load((Path(__file__).parents[1] / "conf/model/tree.yaml").read_text())["model"]
COVERTYPE_TRAIN, COVERTYPE_TEST = 371_847, 116_203


@dataclass(frozen=True)
class Split:
    x: Floats
    x_test: Floats
    y: Ints
    y_test: Ints

    @property
    def problem(self) -> Problem:
        return Problem(
            columns=tuple(Input(str(column)) for column in range(self.x.shape[1])),
            classes=tuple(map(str, range(self.y.max() + 1))),
            x_train=self.x,
            y_train=self.y,
            x_val=self.x[:0],
            y_val=self.y[:0],
        )

    def ours(self, threads: int = 1) -> Tree:
        problem = self.problem
        return learn(FAMILY(**DEFAULTS), problem, np.ones(len(problem.classes)), threads)

    def theirs(self) -> DecisionTreeClassifier:
        return DecisionTreeClassifier(criterion="entropy", random_state=0).fit(self.x, self.y)

    def accuracy(self, classify: Callable[[Floats], Ints]) -> float:
        return float(np.mean(classify(self.x_test) == self.y_test))


def run(folder: Path) -> Iterator[Figure]:
    _with_gaps(synthetic_split(500, 20)).ours()  # Compiles, or loads the cache.
    covertype = covertype_split()
    yield from _targets(covertype)
    yield _compared("Covertype with 5% of its values missing", _with_gaps(covertype))
    yield _compared("Ten times Covertype's rows, jittered", _repeated(covertype, 10))
    yield _compared("200,000 rows of 20 continuous inputs", synthetic_split(200_000, 20))
    yield _compared("20,000 rows of 500 continuous inputs", synthetic_split(20_000, 500))
    small = synthetic_split(400, 12)
    ours, theirs = (best_time(fit, 200) * 1000 for fit in (small.ours, small.theirs))
    yield Figure("400 rows of 12 continuous inputs", f"{ours:.1f} ms", f"{theirs:.1f} ms")


def _targets(split: Split) -> Iterator[Figure]:
    tree, peer, peer_seconds = split.ours(), split.theirs(), best_time(split.theirs, 2)
    for cores, factor in ((1, 2), (2, 3))[: available_cores()]:
        seconds = best_time(partial(split.ours, cores))
        yield Figure(
            f"Covertype, {len(split.y):,} rows: grow and prune on {cores} of the cores",
            f"{seconds:.2f} s ({peer_seconds / seconds:.1f}×)",
            f"{peer_seconds:.2f} s",
            f"{factor}×",
            seconds * factor <= peer_seconds,
        )
    ours, theirs = split.accuracy(tree.classify), split.accuracy(peer.predict)
    yield Figure("Test accuracy", f"{ours:.4f}", f"{theirs:.4f}", "0.935", ours >= 0.935)
    ours, theirs = tree.size()["leaves"], peer.get_n_leaves()
    yield Figure("Leaves", f"{ours:,}", f"{theirs:,}", "fewer", bool(ours < theirs))
    ours, theirs = (
        len(split.x_test) / best_time(partial(classify, split.x_test), 20) / 1e6
        for classify in (tree.classify, peer.predict)
    )
    speed = f"{ours:.1f} M rows/s ({ours / theirs:.1f}×)"
    yield Figure("Prediction, one core", speed, f"{theirs:.1f} M rows/s", "2×", ours >= 2 * theirs)


def _compared(what: str, split: Split) -> Figure:
    (tree, seconds), (peer, peer_seconds) = _timed(split.ours), _timed(split.theirs)
    ours = f"{tree.size()['leaves']:,} leaves, accuracy {split.accuracy(tree.classify):.3f}"
    theirs = f"{peer.get_n_leaves():,} leaves, accuracy {split.accuracy(peer.predict):.3f}"
    return Figure(
        f"{what}, one core",
        f"{seconds:.1f} s ({peer_seconds / seconds:.1f}×), {ours}",
        f"{peer_seconds:.1f} s, {theirs}",
    )


def _timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def covertype_split() -> Split:
    local = SHARED_DATA / "covertype" / "covtype.data.gz"
    data = Covertype(source="covertype", path=str(local) if local.is_file() else None).load()
    sizes = {"train_size": COVERTYPE_TRAIN, "test_size": COVERTYPE_TEST}
    return Split(*train_test_split(data.x, data.y, stratify=data.y, random_state=0, **sizes))


def synthetic_split(rows: int, columns: int) -> Split:
    x, y = make_classification(2 * rows, columns, n_informative=10, n_classes=5, random_state=0)
    return Split(*np.split(x.astype(np.float32), 2), *np.split(y, 2))


def _with_gaps(split: Split) -> Split:
    random = np.random.default_rng(0)
    x, x_test = (
        np.where(random.random(x.shape) < 0.05, np.nan, x) for x in (split.x, split.x_test)
    )
    return Split(x, x_test, split.y, split.y_test)


def _repeated(split: Split, times: int) -> Split:
    """Covertype's ten measures move by a few units, so that the copies are new rows."""
    x = np.tile(split.x, (times, 1))
    x[:, :10] += np.random.default_rng(0).integers(-3, 4, (len(x), 10), np.int8)
    return Split(x, split.x_test, np.tile(split.y, times), split.y_test)
