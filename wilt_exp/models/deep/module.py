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
from wilt_exp.models.general.layouts import DeepLayout
from wilt_exp.models.general.sizing import output_count
from wilt_exp.models.network import Embedding, Network


class DeepModule(nn.Module):
    """The embedding; for each width linear, ReLU, batch normalisation, dropout; a linear output."""

    def __init__(self, layout: DeepLayout) -> None:
        super().__init__()
        self.embedding = layout.embedding
        owners = np.arange(layout.inputs)
        self.steps = nn.Sequential()
        if self.embedding is not None:
            self.steps.append(_Embed(self.embedding))
            owners = np.concatenate([owners, self.embedding.columns])
        inputs = len(owners)
        for number, width in enumerate(layout.widths):
            layer = _he_linear(inputs, width)
            if layout.gate_limits and number == 0:
                gates = _Gates(layout.gate_limits, owners)
                parametrize.register_parametrization(layer, "weight", gates)
            self.steps.extend([layer, nn.ReLU(inplace=True)])
            if layout.batch_norm:
                self.steps.append(nn.BatchNorm1d(width))
            if rate := layout.dropout[min(number, len(layout.dropout) - 1)]:
                self.steps.append(nn.Dropout(rate))
            inputs = width
        self.steps.append(nn.Linear(inputs, layout.outputs))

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

    def __init__(self, limits: list[float], owners: Ints) -> None:
        super().__init__()
        self.register_buffer("limits", torch.tensor(limits).float(), persistent=False)
        self.register_buffer("owners", torch.tensor(owners), persistent=False)
        # As a matrix, the gates are subject to weight decay.
        self.gates = nn.Parameter(torch.ones(1, len(limits)))

    def forward(self, weights: Tensor) -> Tensor:
        # Adam moves all gates at one pace, and the cube lets them draw apart within a few epochs.
        return weights * (self.gates**3 * self.limits).index_select(1, self.owners)


def layout_of(model: Deep, problem: Problem) -> DeepLayout:
    x = problem.x_train
    waves = choose_waves(x, model.frequencies)
    return DeepLayout(
        inputs=x.shape[1],
        widths=model.widths,
        outputs=output_count(problem),
        batch_norm=model.batch_norm,
        dropout=model.dropout,
        members=model.members,
        waves={name: own.tolist() for name, own in vars(waves).items()} if waves else None,
        gate_limits=_gate_limits(x).tolist() if model.gates else None,
    )


def _gate_limits(x: Floats) -> Floats:
    """Standardising makes a rare category hundreds of units high, and each step on it as large."""
    return np.where(two_valued(x), 2 / np.maximum(np.ptp(x, axis=0), 2), 1)


def build(layout: DeepLayout) -> nn.Module:
    members = [DeepModule(layout) for _ in range(layout.members)]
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
