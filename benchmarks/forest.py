"""Fitting forests and classifying with them, beside scikit-learn, oneDAL and ONNX Runtime.

All get the same float32 arrays in memory, the same cores, and fully grown Gini trees that try the
square root of the inputs. Only ours also computes its out-of-bag error.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import yaml
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from sklearnex.ensemble import RandomForestClassifier as OneDalForest

from benchmarks.measure import Figure, best_time
from benchmarks.tables import ensemble_tables
from benchmarks.tree import Split
from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.base.cores import available_cores
from wilt_exp.models.forest import Forest
from wilt_exp.models.tree.bagging import grow_forest
from wilt_exp.models.tree_ensemble import TreeEnsemble

DEFAULTS = yaml.safe_load((Path(__file__).parents[1] / "conf/model/forest.yaml").read_text())
CLASSIFIED_ROWS, MANY_ROWS = 50_000, 10_000


@dataclass(frozen=True)
class Case:
    name: str
    split: Split
    trees: int

    def ours(self, cores: int) -> TreeEnsemble:
        settings, problem = Forest(**DEFAULTS["model"] | {"trees": self.trees}), self.split.problem
        return grow_forest(settings, problem, np.ones(len(problem.classes)), 0, cores)

    def peer(self, kind: type[RandomForestClassifier], cores: int) -> RandomForestClassifier:
        return kind(self.trees, n_jobs=cores, random_state=0).fit(self.split.x, self.split.y)


def run(folder: Path) -> Iterator[Figure]:
    for name, split in ensemble_tables():
        case = Case(name, split, 100 if len(split.y) < MANY_ROWS else 30)
        for cores in sorted({1, available_cores()}):
            yield _fitting(case, cores)
        yield from _classifying(case)


def _fitting(case: Case, cores: int) -> Figure:
    ours = best_time(partial(case.ours, cores))
    scikit = best_time(partial(case.peer, RandomForestClassifier, cores), 2)
    onedal = best_time(partial(case.peer, OneDalForest, cores))
    rows, columns = case.split.x.shape
    return Figure(
        f"{case.name}, {rows:,} × {columns}, {case.trees} trees: fit on {cores} of the cores",
        f"{ours:.3f} s",
        f"scikit-learn {scikit:.2f} s ({scikit / ours:.1f}×), "
        f"oneDAL {onedal:.3f} s ({onedal / ours:.1f}×)",
        "3× and 1×",
        scikit >= 3 * ours and onedal >= ours,
    )


def _classifying(case: Case) -> Iterator[Figure]:
    split, scikit = case.split, case.peer(RandomForestClassifier, 1)
    forest, onedal = case.ours(1), case.peer(OneDalForest, 1)
    x = split.x_test[np.random.default_rng(0).integers(len(split.x_test), size=CLASSIFIED_ROWS)]
    ours, with_scores, dal, ort = (
        len(x) / best_time(partial(classify, x)) / 1000
        for classify in (forest.classify, forest.scores, onedal.predict, _in_onnx(scikit, x))
    )
    yield Figure(
        "thousand rows classified a second, one core",
        f"{ours:,.0f} ({ours / max(dal, ort):.1f}×); with scores {with_scores:,.0f}",
        f"oneDAL {dal:,.0f}, ONNX Runtime {ort:,.0f}",
        "2×",
        ours >= 2 * max(dal, ort),
    )
    yield Figure(
        "test accuracy",
        f"{split.accuracy(forest.classify):.3f}",
        f"scikit-learn {split.accuracy(scikit.predict):.3f}, "
        f"oneDAL {split.accuracy(onedal.predict):.3f}",
    )


def _in_onnx(forest: RandomForestClassifier, x: Floats) -> Callable[[Floats], Ints]:
    graph = to_onnx(forest, x[:1], options={"zipmap": False})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    return lambda rows: session.run(["label"], {"X": rows})[0]
