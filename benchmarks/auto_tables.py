"""Real tables, each with test rows that had no part in choosing the portfolio."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from sklearn import datasets
from sklearn.model_selection import train_test_split

from benchmarks.measure import SHARED_DATA
from wilt_exp.config.composer import CONF
from wilt_exp.data.dataset import EMBEDDED
from wilt_exp.data.file import File

TARGET = "label"
_ARFF = ("breast-cancer", "credit-g", "diabetes", "glass", "ionosphere", "vote")
"""Not soybean, on which AutoGluon alone would take longer than on all the others together."""
_BUNDLED = {
    "digits": datasets.load_digits,
    "WDBC": datasets.load_breast_cancer,
    "wine": datasets.load_wine,
}
_TRAINING_SHARE = 0.7

Pair = tuple[pd.DataFrame, pd.DataFrame]
"""The training table and the test table."""


def real_tables() -> Iterator[tuple[str, Pair]]:
    yield "Wilt", _official(EMBEDDED / "wilt", "training.csv.gz", "testing.csv.gz")
    if SHARED_DATA.is_dir():
        folder = SHARED_DATA / "tables"
        yield (
            "forest type",
            _official(folder / "forest_type_mapping", "training.csv", "testing.csv"),
        )
        yield "Statlog", (_statlog("sat.trn"), _statlog("sat.tst"))
        yield from ((name, _divided(_arff(name))) for name in _ARFF)
    for name, load in _BUNDLED.items():
        yield name, _divided(_labelled(load(as_frame=True).frame, "target"))


def _labelled(table: pd.DataFrame, target: str) -> pd.DataFrame:
    labels = "c" + table[target].astype(str).str.strip()
    return table.drop(columns=target).assign(**{TARGET: labels})


def _official(folder: Path, training: str, test: str) -> Pair:
    first, second = (_labelled(pd.read_csv(folder / name), "class") for name in (training, test))
    return first, second


def _statlog(name: str) -> pd.DataFrame:
    path = SHARED_DATA / "tables" / "statlog_landsat" / name
    return _labelled(pd.read_csv(path, sep=" ", header=None).add_prefix("band"), "band36")


def _arff(name: str) -> pd.DataFrame:
    """Categories get a prefix, so that no reader takes them for numbers."""
    path = SHARED_DATA / "c45" / f"{name}.arff"
    keys = yaml.safe_load((CONF / "data" / "file.yaml").read_text())["data"]
    target = str(path.read_text("latin-1").lower().count("\n@attribute"))
    data = File(**keys | {"path": str(path), "target": target}).load()
    table = pd.DataFrame(data.x, columns=[column.name for column in data.inputs])
    for column in data.inputs:
        if column.categories:
            names = {code: f"is {text}" for code, text in enumerate(column.categories)}
            table[column.name] = table[column.name].map(names)
    return _labelled(table.assign(target=np.take(data.classes, data.y)), "target")


def _divided(table: pd.DataFrame) -> Pair:
    rows = int(_TRAINING_SHARE * len(table))
    return tuple(train_test_split(table, train_size=rows, random_state=0, stratify=table[TARGET]))
