"""The deep network in torch, and its conversion to the saved form."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.models.classifier import Classifier
from wilt_exp.models.deep.family import Deep
from wilt_exp.models.deep.waves import choose_waves, two_valued
from wilt_exp.models.ensemble import Ensemble
from wilt_exp.models.family import Problem
from wilt_exp.models.general.committee import Committee
from wilt_exp.models.general.sizing import output_count
from wilt_exp.models.network import Embedding, Network


class DeepModule(nn.Module):
    """The embedding; for each width linear, ReLU, batch normalisation, dropout; a linear output."""

    def __init__(self, model: Deep, problem: Problem) -> None:
        super().__init__()
        self.embedding = choose_waves(problem.x_train, model.frequencies)
        owners = np.arange(problem.x_train.shape[1])
        self.steps = nn.Sequential()
        if self.embedding is not None:
            self.steps.append(_Embed(self.embedding))
            owners = np.concatenate([owners, self.embedding.columns])
        inputs = len(owners)
        for number, width in enumerate(model.widths):
            layer = _he_linear(inputs, width)
            if model.gates and number == 0:
                parametrize.register_parametrization(
                    layer, "weight", _Gates(problem.x_train, owners)
                )
            self.steps.extend([layer, nn.ReLU(inplace=True)])
            if model.batch_norm:
                self.steps.append(nn.BatchNorm1d(width))
            if rate := model.dropout[min(number, len(model.dropout) - 1)]:
                self.steps.append(nn.Dropout(rate))
            inputs = width
        self.steps.append(nn.Linear(inputs, output_count(problem)))

    def forward(self, x: Tensor) -> Tensor:
        """(rows, columns) -> logits (rows, outputs)."""
        return self.steps(x)

    @torch.no_grad()
    def folded(self) -> Network:
        """At prediction a normalisation is a scale and a shift, which the next layer absorbs."""
        layers, norm = [], None
        for step in self.steps:
            if isinstance(step, nn.BatchNorm1d):
                norm = step
            elif isinstance(step, nn.Linear):
                layers.append(_absorbing(step, norm))
                norm = None
        return Network(tuple(layers), "relu", self.embedding)


class _Embed(nn.Module):
    columns: Tensor
    frequencies: Tensor
    phases: Tensor

    def __init__(self, embedding: Embedding) -> None:
        super().__init__()
        for name, values in vars(embedding).items():
            self.register_buffer(name, torch.tensor(values), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        angles = torch.addcmul(self.phases, x.index_select(1, self.columns), self.frequencies)
        return torch.cat([x, angles.sin_()], dim=1)


class _Gates(nn.Module):
    """A learned factor on all the first layer's weights that read one column, or its waves.

    A column that helps little is turned down as a whole, instead of being used to memorise rows.
    """

    owners: Tensor
    limits: Tensor

    def __init__(self, x: Floats, owners: Ints) -> None:
        super().__init__()
        # Standardising makes a rare category hundreds of units high, and each step on it as large.
        limits = np.where(two_valued(x), 2 / np.maximum(np.ptp(x, axis=0), 2), 1)
        self.register_buffer("limits", torch.tensor(limits).float(), persistent=False)
        self.register_buffer("owners", torch.tensor(owners), persistent=False)
        # As a matrix, the gates are subject to weight decay.
        self.gates = nn.Parameter(torch.ones(1, x.shape[1]))

    def forward(self, weights: Tensor) -> Tensor:
        # Adam moves all gates at one pace, and the cube lets them draw apart within a few epochs.
        return weights * (self.gates**3 * self.limits).index_select(1, self.owners)


def build(model: Deep, problem: Problem) -> nn.Module:
    members = [DeepModule(model, problem) for _ in range(model.members)]
    return members[0] if len(members) == 1 else Committee(members)


def fold(module: nn.Module) -> Classifier:
    if isinstance(module, DeepModule):
        return module.folded()
    return Ensemble(tuple(map(fold, module.children())))


def _he_linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    nn.init.zeros_(layer.bias)
    return layer


def _absorbing(layer: nn.Linear, norm: nn.BatchNorm1d | None) -> tuple[Floats, Floats]:
    weights, bias = layer.weight.double(), layer.bias.double()
    if norm is not None:
        assert norm.running_mean is not None
        assert norm.running_var is not None
        scale = norm.weight / (norm.running_var.double() + norm.eps).sqrt()
        weights, bias = weights * scale, bias + weights @ (norm.bias - scale * norm.running_mean)
    return weights.float().numpy(), bias.float().numpy()
