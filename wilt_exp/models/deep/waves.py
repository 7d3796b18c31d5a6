"""Choosing the periodic embedding.

A ReLU network is slow to learn fine detail along an input. Sines and cosines of that input give
it the detail from the start (Gorishniy, Rubachev and Babenko, 2022).
"""

import math
from typing import Literal

import numpy as np

from wilt_exp.base.arrays import Bools, Floats
from wilt_exp.models.network import Embedding

_SAMPLE_ROWS = 10_000
_AUTO_WAVES = 1024


def choose_waves(x: Floats, frequencies: int | Literal["auto"]) -> Embedding | None:
    """A sine and a cosine at 1, 2, 4, ... radians per standard deviation of each column.

    A column with two values, such as a category's, gains nothing from waves and gets none.
    """
    columns = np.flatnonzero(~two_valued(x))
    if not len(columns):
        return None
    count = _suited(len(x), len(columns)) if frequencies == "auto" else frequencies
    if not count:
        return None
    rates = 2.0 ** np.arange(count) / _sample(x)[:, columns].std(0, dtype=np.float64)[:, None]
    return Embedding(
        columns=columns.repeat(2 * count),
        frequencies=rates.repeat(2).astype(np.float32),
        phases=np.tile(np.array([0, np.pi / 2], np.float32), rates.size),
    )


def two_valued(x: Floats) -> Bools:
    """(columns,) True also for a constant column."""
    sample = _sample(x)
    return ((sample == sample.min(0)) | (sample == sample.max(0))).all(0)


def _sample(x: Floats) -> Floats:
    return x[:: math.ceil(len(x) / _SAMPLE_ROWS)]


def _suited(rows: int, columns: int) -> int:
    """Finer detail takes more rows to learn, and invites memorising where they are few."""
    supported = math.floor(math.log2(rows / columns / 1000))
    return max(0, min(supported, 4, _AUTO_WAVES // (2 * columns)))
