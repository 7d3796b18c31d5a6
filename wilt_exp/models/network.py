"""A fitted feed-forward network, evaluated with NumPy."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from wilt_exp.arrays import Floats
from wilt_exp.models.family import Classifier, State

_BLOCK_VALUES = 1 << 18


@dataclass(frozen=True, eq=False)
class Network(Classifier):
    layers: tuple[tuple[Floats, Floats], ...]
    """Weights (outputs, inputs) and biases (outputs,). One last output means two classes."""
    activation: Literal["tanh", "relu"]

    def scores(self, x: Floats) -> Floats:
        step = max(64, _BLOCK_VALUES // max(len(bias) for _, bias in self.layers))
        starts = range(0, max(len(x), 1), step)
        return scores_of(np.concatenate([self._logits(x[at : at + step]) for at in starts]))

    def _logits(self, x: Floats) -> Floats:
        values = x.astype(np.float64, copy=False)
        for weights, bias in self.layers[:-1]:
            values = values @ weights.T + bias
            values = np.tanh(values) if self.activation == "tanh" else np.maximum(values, 0)
        weights, bias = self.layers[-1]
        return values @ weights.T + bias

    def size(self) -> dict[str, int]:
        return {"parameters": sum(weights.size + bias.size for weights, bias in self.layers)}

    def state(self) -> State:
        arrays = {}
        for number, (weights, bias) in enumerate(self.layers):
            arrays[f"weights{number}"], arrays[f"bias{number}"] = weights, bias
        return State("network", {"layers": len(self.layers), "activation": self.activation}, arrays)

    @classmethod
    def from_state(cls, state: State, *, trust_code: bool) -> Self:
        arrays, count = state.arrays, state.spec["layers"]
        layers = tuple((arrays[f"weights{n}"], arrays[f"bias{n}"]) for n in range(count))
        return cls(layers, state.spec["activation"])


def scores_of(logits: Floats) -> Floats:
    """Softmax of (rows, classes), or the sigmoid of (rows, 1) beside its complement."""
    if logits.shape[1] == 1:
        positive = 0.5 + 0.5 * np.tanh(0.5 * logits)
        return np.hstack([1 - positive, positive])
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


CLASSIFIER = Network
