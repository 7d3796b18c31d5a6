"""The `loss`, `optimizer` and `trainer` sections."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.base.cores import available_cores
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Count, NonNegative, Positive, Section, Text


@dataclass(frozen=True, kw_only=True)
class Loss(Section):
    """A network's loss is the mean over rows of `row_weights[class] * error`, where the error is

    - `weighted_mse`: the squared difference between scores and 0/1 targets, summed over outputs;
    - `cross_entropy`: -log p, with p the score of the true class;
    - `focal`: -(1 - p)^gamma log p.

    Two classes have one sigmoid output, more have a softmax. Other families use only `weights`.
    """

    kind: Literal["weighted_mse", "cross_entropy", "focal"] | None = None
    weights: Literal["balanced", "sqrt", "none"] | tuple[Positive, ...] | dict[Text, Positive]
    weights_from: Literal["train", "all"] = "train"
    gamma: NonNegative = 0.0
    target: str | None = None
    """`loss._target_`: the import path of the user's own loss."""
    arguments: dict[str, Any] = field(default_factory=dict)
    """The section's other keys, when there is a `target`."""

    def class_weights(self, classes: tuple[str, ...], counts: Ints) -> Floats:
        if self.weights == "none":
            return np.ones(len(classes))
        if isinstance(self.weights, str):
            balanced = counts.sum() / (len(classes) * counts)
            return balanced if self.weights == "balanced" else np.sqrt(balanced)
        return per_class(self.weights, classes, "loss.weights")

    def row_weights(self, class_weights: Floats, counts: Ints) -> Floats:
        """The class weights on the loss's scale, given the training rows of each class.

        Squared error is scaled so that the best constant answer scores 1; other losses so that
        the mean weight of a training row is 1.
        """
        mass = class_weights * counts
        scale = mass.sum() / counts.sum()
        if self.kind == "weighted_mse" and self.target is None:
            shares = mass / mass.sum()
            variances = shares * (1 - shares)
            scale *= variances[1] if len(counts) == 2 else variances.sum()
        return class_weights / scale


@dataclass(frozen=True, kw_only=True)
class Optimizer(Section):
    kind: Literal["lbfgs", "adamw"]
    l2: NonNegative = 0.0
    """L-BFGS minimises loss + l2 / 2 * (sum of squared weights, without biases)."""
    tolerance: NonNegative = 0.0
    fused: bool = False
    lr: Positive = 1e-3
    weight_decay: NonNegative = 0.0
    schedule: Literal["one_cycle", "constant"] = "constant"


@dataclass(frozen=True, kw_only=True)
class Trainer(Section):
    max_epochs: Annotated[int, Field(ge=1, le=100_000)] | None
    """None leaves the number to the model family."""
    patience: Count | None
    batch_size: Count | None
    threads: Annotated[int, Field(ge=1, le=1024)] | None
    accelerator: Literal["auto", "cpu", "gpu"]
    precision: Literal["auto", "float32", "bf16"]

    @property
    def free_keys(self) -> tuple[str, ...]:
        return ("threads",)

    @property
    def cores(self) -> int:
        return self.threads or available_cores()


def per_class(
    values: tuple[float, ...] | dict[str, float], classes: tuple[str, ...], key: str
) -> Floats:
    """A value for each class, from a list in class order or a mapping by name."""
    if isinstance(values, dict):
        # Letter case counts only where it tells two classes apart.
        spelled = str if len(set(map(str.casefold, classes))) < len(classes) else str.casefold
        by_name = {spelled(name.strip()): value for name, value in values.items()}
        if by_name.keys() == set(map(spelled, classes)):
            return np.array([by_name[spelled(name)] for name in classes])
    elif len(values) == len(classes):
        return np.array(values)
    raise UserError(f"{key} needs one value for each of {', '.join(classes)}; got {values}.")
