"""The losses that `wilt_exp.models.training.Loss` defines, and the user's own, in torch."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import torch
from torch import Tensor, nn
from torch.nn import functional

from wilt_exp.base.errors import UserError
from wilt_exp.base.user_code import blaming, locate_callable, parameter_names
from wilt_exp.models.family import Job
from wilt_exp.models.training import Loss

Error: TypeAlias = Callable[[Tensor, Tensor], Tensor]
"""Logits (rows, classes) and class indices (rows,) -> the error of each row."""

_USAGE = (
    "A loss is called with logits (rows, classes) and class indices (rows,), and returns a tensor "
    "with the error of each row."
)


class WeightedLoss(nn.Module):
    weights: Tensor

    def __init__(self, error: Error, weights: Tensor) -> None:
        super().__init__()
        self.error = error
        self.register_buffer("weights", weights)

    def forward(self, logits: Tensor, y: Tensor) -> Tensor:
        """(rows, outputs) and (rows,) -> a scalar."""
        return (self.error(per_class_logits(logits), y) * self.weights[y].to(logits.dtype)).mean()


def make_loss(job: Job) -> WeightedLoss:
    loss = job.loss
    weights = torch.tensor(job.row_weights)
    if loss.target is not None:
        return WeightedLoss(_users_error(loss.target, loss, weights), weights)
    errors: dict[str | None, Error] = {
        "weighted_mse": _squared_error,
        "cross_entropy": _cross_entropy,
        "focal": partial(_focal, gamma=loss.gamma),
    }
    return WeightedLoss(errors[loss.kind], weights)


def per_class_logits(logits: Tensor) -> Tensor:
    """A sigmoid output z is the softmax of (0, z)."""
    return functional.pad(logits, (1, 0)) if logits.shape[1] == 1 else logits


def _squared_error(logits: Tensor, y: Tensor) -> Tensor:
    squares = (logits.softmax(1) - functional.one_hot(y, logits.shape[1])).square()
    return squares[:, 1] if logits.shape[1] == 2 else squares.sum(1)


def _cross_entropy(logits: Tensor, y: Tensor) -> Tensor:
    return functional.cross_entropy(logits, y, reduction="none")


def _focal(logits: Tensor, y: Tensor, gamma: float) -> Tensor:
    surprise = _cross_entropy(logits, y)
    # At p = 1 the power has no finite derivative when gamma < 1.
    return (-torch.expm1(-surprise)).clamp(min=1e-30) ** gamma * surprise


def _users_error(target: str, loss: Loss, weights: Tensor) -> Error:
    found = locate_callable(target, "loss._target_")
    with blaming(target, _USAGE):
        # Torch's own losses give the errors row by row only when asked to.
        arguments = {"reduction": "none"} if "reduction" in parameter_names(found) else {}
        arguments |= loss.arguments
        error = found(**arguments) if isinstance(found, type) else partial(found, **arguments)
        y = torch.arange(len(weights)).repeat(2)
        shape = error(torch.zeros(len(y), len(weights)), y).shape
    if shape not in ((), y.shape):
        raise UserError(f"{target} returned shape {tuple(shape)} for {len(y)} rows. {_USAGE}")
    if not shape and weights.min() != weights.max():
        raise UserError(
            f"{target} returns one number, so class weights cannot apply. Return the error of "
            "each row, or add loss.weights=none."
        )
    return error
