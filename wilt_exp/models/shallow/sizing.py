"""The hidden layer's size, where the config leaves it to the data."""

import math

from wilt_exp.data.dataset import Dataset

_MOST_NEURONS, _MOST_FOR_INPUTS = 64, 16
"""Time grows with the size, and cross-validated accuracy had stopped rising well before these."""
_STEPS_TO_DEFAULT = 6
"""Growing in ten steps then ends at about one and a half times the default size."""


def default_neurons(dataset: Dataset) -> int:
    """With fewer neurons than classes, the layer is a bottleneck that merges them."""
    for_inputs = min(round(math.sqrt(len(dataset.inputs))), _MOST_FOR_INPUTS)
    return min(3 * len(dataset.classes) + for_inputs, _MOST_NEURONS)


def default_step(dataset: Dataset) -> int:
    return math.ceil(default_neurons(dataset) / _STEPS_TO_DEFAULT)
