"""When scores that were scaled on held-out rows may be called probabilities."""

import numpy as np

from wilt_exp.base.arrays import Floats, Ints

_LEAST_UNITS = 5
"""Held-out rows or groups of each class."""


def is_enough_to_calibrate(y: Ints, units: Ints, class_weights: Floats) -> bool:
    """Of the held-out rows. Class weights make the scores assume other shares than the data's."""
    fewest = min(len(np.unique(units[y == label])) for label in range(len(class_weights)))
    return bool(np.ptp(class_weights) == 0) and fewest >= _LEAST_UNITS
