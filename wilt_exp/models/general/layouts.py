"""The built-in networks' shapes as plain data, from which a `.ckpt` file is loaded again."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeAlias

import numpy as np
from torch import nn

from wilt_exp.models.network import Embedding

_ACTIVATIONS = {"tanh": nn.Tanh, "relu": nn.ReLU}


@dataclass(frozen=True, kw_only=True)
class DenseLayout:
    kind: Literal["dense"] = "dense"
    sizes: tuple[int, ...]
    """Of the inputs and of each layer."""
    activation: str

    def build(self) -> nn.Module:
        steps: list[nn.Module] = []
        for inputs, outputs in pairwise(self.sizes):
            steps += [nn.Linear(inputs, outputs), _ACTIVATIONS[self.activation]()]
        return nn.Sequential(*steps[:-1])


@dataclass(frozen=True, kw_only=True)
class DeepLayout:
    kind: Literal["deep"] = "deep"
    inputs: int
    widths: tuple[int, ...]
    outputs: int
    batch_norm: bool
    dropout: tuple[float, ...]
    members: int
    waves: dict[str, list[float]] | None
    """The arrays of the embedding."""
    gate_limits: list[float] | None
    """By input; None without gates."""

    @property
    def embedding(self) -> Embedding | None:
        if self.waves is None:
            return None
        return Embedding(
            columns=np.array(self.waves["columns"], np.int64),
            frequencies=np.array(self.waves["frequencies"], np.float32),
            phases=np.array(self.waves["phases"], np.float32),
        )

    def build(self) -> nn.Module:
        from wilt_exp.models.deep.module import build

        return build(self)


Layout: TypeAlias = DenseLayout | DeepLayout
