"""`model=auto` beside bagged AutoGluon and three untuned models, on one core each.

AutoGluon is installed into the cache folder on first use, unless AUTOGLUON_PYTHON names a Python
that has it.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from platformdirs import user_cache_path
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import wilt_exp
from benchmarks.auto_tables import TARGET, Pair, real_tables
from benchmarks.measure import Figure

PACKAGES = ("torch==2.13.0", "autogluon.tabular[lightgbm,catboost,xgboost]==1.6.3")
SPEED_UP, MOST_BEHIND = 20, 0.02
_LEAST_SCORE = 1e-7
"""Spares both sides an infinite loss for one row."""


@dataclass(frozen=True)
class Outcome:
    accuracy: float
    log_loss: float
    seconds: float

    @classmethod
    def of(cls, scores: pd.DataFrame, actual: pd.Series, seconds: float) -> "Outcome":
        """`scores` has a column for each class, under its name."""
        scores = scores.reindex(columns=sorted({*scores, *actual}), fill_value=0)
        own = scores.to_numpy()[np.arange(len(actual)), scores.columns.get_indexer(actual)]
        accuracy = np.mean(scores.idxmax(axis=1).to_numpy() == actual.to_numpy())
        return cls(float(accuracy), float(-np.log(own.clip(_LEAST_SCORE)).mean()), seconds)

    @classmethod
    def overall(cls, outcomes: list["Outcome"]) -> "Outcome":
        accuracy, log_loss, seconds = np.array([[*vars(own).values()] for own in outcomes]).T
        return cls(accuracy.mean(), log_loss.mean(), seconds.sum())

    def __str__(self) -> str:
        return f"{self.accuracy:.3f}, {self.log_loss:.3f}, {self.seconds:.1f} s"


def run(folder: Path) -> Iterator[Figure]:
    python, ours, theirs, gaps, forest_seconds = _autogluon_python(), [], [], {}, 0.0
    for name, tables in real_tables():
        paths = [folder / f"{name} {side}.csv" for side in ("training", "test")]
        for table, path in zip(tables, paths, strict=True):
            table.to_csv(path, index=False)
        actual = tables[1][TARGET]
        ours.append(_ours(paths, folder / name, actual))
        theirs.append(_autogluon(python, paths, folder / "scores.csv", actual))
        untuned, seconds = _untuned(tables)
        forest_seconds += seconds
        gaps[name] = max(untuned.values()) - ours[-1].accuracy
        simple = ", ".join(f"{model} {accuracy:.3f}" for model, accuracy in untuned.items())
        shape = f"{len(tables[0]):,} × {tables[0].shape[1] - 1}"
        yield Figure(f"{name}, {shape}", str(ours[-1]), f"{theirs[-1]}; {simple}")
    whole, peer = Outcome.overall(ours), Outcome.overall(theirs)
    yield Figure(
        f"Over the {len(ours)} tables: mean accuracy, mean log loss, fitting time",
        f"{whole} ({peer.seconds / whole.seconds:.0f}×)",
        f"{peer}; the forests {forest_seconds:.1f} s",
        f"as good, at {SPEED_UP}×",
        whole.accuracy >= peer.accuracy
        and whole.log_loss <= peer.log_loss
        and peer.seconds >= SPEED_UP * whole.seconds,
    )
    ratios = [other.seconds / own.seconds for own, other in zip(ours, theirs, strict=True)]
    spread = f"{min(ratios):.0f}×, {np.median(ratios):.0f}×, {max(ratios):.0f}×"
    yield Figure("The least, median and greatest speed-up on one table", spread)
    worst = max(gaps, key=lambda name: gaps[name])
    yield Figure(
        "Furthest behind the best untuned model",
        f"{gaps[worst]:.3f} on {worst}",
        "",
        f"{MOST_BEHIND}, or the table's noise",
        gaps[worst] <= MOST_BEHIND or None,
    )


def _ours(paths: list[Path], out: Path, actual: pd.Series) -> Outcome:
    keys = {"data.path": str(paths[0]), "data.test_path": str(paths[1]), "data.target": TARGET}
    record = wilt_exp.run("data=file", "trainer.threads=1", keys, out=out)
    scores = record.predictions.filter(like="score_")
    by_class = scores.rename(columns=lambda name: name.removeprefix("score_"))
    return Outcome.of(by_class, actual, record.summary["seconds"]["fit"])


def _autogluon(python: Path, paths: list[Path], output: Path, actual: pd.Series) -> Outcome:
    script = Path(__file__).with_name("autogluon_peer.py")
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    done = subprocess.run(
        [python, "-P", script, *paths, TARGET, output],
        env=os.environ | one_thread,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return Outcome.of(pd.read_csv(output), actual, float(done.stdout.split()[-1]))


def _untuned(tables: Pair) -> tuple[dict[str, float], float]:
    """Each model's test accuracy, and the seconds that the forest took."""
    training, test = tables
    x = pd.get_dummies(pd.concat(tables).drop(columns=TARGET)).to_numpy(float)
    models = {
        "forest": RandomForestClassifier(300, random_state=0),
        "LightGBM": LGBMClassifier(n_jobs=1, verbose=-1),
        "SVM": make_pipeline(SimpleImputer(), StandardScaler(), SVC(C=10)),
    }
    accuracy, seconds = {}, {}
    for name, model in models.items():
        with threadpool_limits(1):
            start = time.perf_counter()
            model.fit(x[: len(training)], training[TARGET])
            seconds[name] = time.perf_counter() - start
        accuracy[name] = model.score(x[len(training) :], test[TARGET])
    return accuracy, seconds["forest"]


def _autogluon_python() -> Path:
    if given := os.environ.get("AUTOGLUON_PYTHON"):
        return Path(given)
    environment = user_cache_path("wilt-exp") / "autogluon"
    python = environment / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *PACKAGES], check=True)
    return python
