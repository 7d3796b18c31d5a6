"""Small experiments."""

import sys

import numpy as np
import pandas as pd

QUICK = ("model.hidden=2", "trainer.max_epochs=8")
REPEATED = ("study=repeated_validation", *QUICK)

_FRAGILE = """
import os
from torch import nn

class Net(nn.Linear):
    calls = 0

    def __init__(self, inputs, outputs, fragile=False):
        super().__init__(inputs, outputs)
        self.fragile = fragile

    def forward(self, x):
        Net.calls += self.training and self.fragile
        if self.fragile and Net.calls > 3 and "MENDED" not in os.environ:
            raise RuntimeError("the net broke")
        return super().forward(x)
"""


def fragile_sweep(folder, monkeypatch):
    """Two trials of a user's module; the second breaks in its fourth epoch unless MENDED is set."""
    (folder / "fragile_net.py").write_text(_FRAGILE)
    monkeypatch.syspath_prepend(folder)
    sys.modules.pop("fragile_net", None)
    return (
        "model=deep",
        "model._target_=fragile_net.Net",
        "+model.fragile=false,true",
        "trainer.max_epochs=6",
        "trainer.batch_size=1000",
    )


def own_table(path, classes=("oak", "pine", "<script>")):
    rng = np.random.default_rng(0)
    y = np.arange(150) % len(classes)
    path.parent.mkdir(parents=True, exist_ok=True)
    inputs = {name: y + rng.normal(0, 0.7, len(y)) for name in ("red", "nir")}
    pd.DataFrame(inputs | {"kind": np.take(classes, y)}).to_csv(path, index=False)
    return "data=file", f"data.path={path}", "data.target=kind"


def logged_curve(history, name):
    return {row["epoch"]: row[name] for row in history if name in row}


def recorded_curve(record, trial, name):
    own = record.curves[record.curves.trial == trial]
    return dict(zip(own.epoch, own[name].astype(float), strict=True))
