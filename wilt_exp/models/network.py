"""A fitted feed-forward network, evaluated with NumPy."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.base.elements import Element
from wilt_exp.data.features import Transform
from wilt_exp.models.classifier import Classifier, State
from wilt_exp.models.coefficients import coefficient_tables

_BLOCK_VALUES = 1 << 16


@dataclass(frozen=True, eq=False)
class Embedding:
    """Periodic features of single columns, which follow the columns into the first layer:

        wave[j] = sin(x[columns[j]] * frequencies[j] + phases[j])

    Each array has the shape (waves,).
    """

    columns: Ints
    frequencies: Floats
    phases: Floats

    def __call__(self, x: Floats) -> Floats:
        """(rows, columns) -> (rows, columns + waves)"""
        return np.hstack([x, np.sin(x.take(self.columns, axis=1) * self.frequencies + self.phases)])


@dataclass(frozen=True, eq=False)
class Network(Classifier):
    """Evaluated in float64, whatever the type of its arrays."""

    layers: tuple[tuple[Floats, Floats], ...]
    """Weights (outputs, inputs) and biases (outputs,). One last output means two classes."""
    activation: Literal["tanh", "relu"]
    embedding: Embedding | None = None

    def scores(self, x: Floats) -> Floats:
        step = max(256, _BLOCK_VALUES // max(max(weights.shape) for weights, _ in self.layers))
        starts = range(0, max(len(x), 1), step)
        return scores_of(np.hstack([self._logits(x[at : at + step]) for at in starts]).T)

    @cached_property
    def _affine(self) -> list[Floats]:
        """Each layer's weights, with its biases as a last column."""
        return [np.column_stack(layer).astype(np.float64) for layer in self.layers]

    def _logits(self, x: Floats) -> Floats:
        """(outputs, rows). With rows as the last axis, NumPy's loops are long."""
        if self.embedding is not None:
            x = self.embedding(x.astype(np.float64, copy=False))
        values = np.ones((x.shape[1] + 1, len(x)))
        values[:-1] = x.T
        for affine in self._affine[:-1]:
            incoming, values = values, np.empty((len(affine) + 1, len(x)))
            self._activate(np.matmul(affine, incoming, out=values[:-1]))
            values[-1] = 1
        return self._affine[-1] @ values

    def _activate(self, values: Floats) -> None:
        if self.activation == "tanh":
            np.tanh(values, out=values)
        else:
            np.maximum(values, 0, out=values)

    def size(self) -> dict[str, int]:
        return {"parameters": sum(weights.size + bias.size for weights, bias in self.layers)}

    def state(self) -> State:
        arrays = {} if self.embedding is None else asdict(self.embedding)
        for number, (weights, bias) in enumerate(self.layers):
            arrays[f"weights{number}"], arrays[f"bias{number}"] = weights, bias
        return State("network", {"layers": len(self.layers), "activation": self.activation}, arrays)

    @classmethod
    def from_state(cls, state: State, *, trust_code: bool) -> Self:
        arrays, count = state.arrays, state.spec["layers"]
        layers = tuple((arrays[f"weights{n}"], arrays[f"bias{n}"]) for n in range(count))
        embedding = None
        if "columns" in arrays:
            embedding = Embedding(arrays["columns"], arrays["frequencies"], arrays["phases"])
        return cls(layers, state.spec["activation"], embedding)

    def describe(self, transform: Transform, classes: tuple[str, ...]) -> list[Element]:
        is_linear = len(self.layers) == 1 and self.embedding is None
        return coefficient_tables(*self.layers[0], transform, classes) if is_linear else []


def scores_of(logits: Floats) -> Floats:
    """Softmax of (rows, classes), or the sigmoid of (rows, 1) beside its complement."""
    if logits.shape[1] == 1:
        positive = 0.5 + 0.5 * np.tanh(0.5 * logits)
        return np.hstack([1 - positive, positive])
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


CLASSIFIER = Network
