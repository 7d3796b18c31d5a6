"""A shallow network's weights as one vector, and where they start."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wilt_exp.base.arrays import Floats
from wilt_exp.models.network import Network


class Shape(NamedTuple):
    inputs: int
    hidden: int
    outputs: int

    @property
    def parameters(self) -> int:
        return self.hidden * (self.inputs + self.outputs + 1) + self.outputs

    def network(self, vector: Floats) -> Network:
        """The vector holds both layers' weights, then both layers' biases."""
        inputs, hidden, outputs = self
        second, biases = hidden * inputs, hidden * (inputs + outputs)
        last = biases + hidden
        layers = (
            (vector[:second].reshape(hidden, inputs), vector[biases:last]),
            (vector[second:biases].reshape(outputs, hidden), vector[last : last + outputs]),
        )
        return Network(layers, "tanh")


@lru_cache(maxsize=256)
def starting_weights(shape: Shape, seed: int) -> Floats:
    """Glorot-uniform weights and zero biases. The result is shared: do not change it."""
    inputs, hidden, outputs = shape
    rng = np.random.default_rng([seed, hidden])
    layers = [
        rng.uniform(-1, 1, width * hidden) * np.sqrt(6 / (width + hidden))
        for width in (inputs, outputs)
    ]
    return np.concatenate([*layers, np.zeros(hidden + outputs)], dtype=np.float32)
