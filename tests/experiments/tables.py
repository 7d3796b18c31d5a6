"""Settings and small tables for tests."""

import numpy as np
import pandas as pd

from wilt_exp.config.composer import Sources
from wilt_exp.data.wilt import Wilt
from wilt_exp.experiments.design import design


def designed(*overrides):
    return design(overrides, Sources(), multirun=True)


def settings_of(*overrides):
    return designed(*overrides).arms[0].settings


def wilt_frame():
    dataset = Wilt(source="wilt", variant="derived").load()
    frame = pd.DataFrame(dataset.x, columns=[column.name for column in dataset.inputs])
    return frame.assign(label=np.array(dataset.classes)[dataset.y])


def plots(rows=240, classes=("ash", "elm", "oak"), seed=0):
    """Overlapping classes in stands of eight rows, with coordinates, a category and gaps."""
    rng = np.random.default_rng(seed)
    label, stand = rng.integers(0, len(classes), rows), np.arange(rows) // 8
    return pd.DataFrame(
        {
            "red": rng.normal(label, 0.6),
            "nir": np.where(rng.random(rows) < 0.05, np.nan, rng.normal(label % 2, 0.6)),
            "soil": rng.choice(["clay", "sand", "peat"], rows),
            "stand": [f"s{number}" for number in stand],
            "east": stand % 6 * 100 + rng.random(rows) * 50,
            "north": stand // 6 * 100 + rng.random(rows) * 50,
            "label": np.array(classes)[label],
        }
    )


def as_data(frame, path):
    """Save the table, and return the overrides that train on it."""
    frame.to_csv(path, index=False)
    return ["data=file", f"data.path={path}", "data.target=label"]


def plot_data(path, **options):
    return [*as_data(plots(**options), path), "data.group=stand", "data.coordinates=[east,north]"]
