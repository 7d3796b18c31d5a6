"""The `loss`, `optimizer` and `trainer` sections."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from wilt_exp.base.arrays import Floats, Ints, Json
from wilt_exp.base.cores import available_cores
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Count, NonNegative, Positive, Section, Text

MOST_EPOCHS = 100_000
Batches = Count | Annotated[float, Field(gt=0, le=1)]
"""As in Lightning: an int is a number of batches, and a float a share of them."""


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
    kind: Literal["lbfgs", "adamw"] | None = None
    l2: NonNegative = 0.0
    """L-BFGS minimises loss + l2 / 2 * (sum of squared weights, without biases)."""
    tolerance: NonNegative = 0.0
    fused: bool = False
    lr: Positive = 1e-3
    weight_decay: NonNegative = 0.0
    schedule: Literal["one_cycle", "constant"] = "constant"
    target: str | None = None
    """`optimizer._target_`: the import path of a torch optimizer, which stands in for `kind`."""
    arguments: dict[str, Any] = field(default_factory=dict)
    """The section's keys but for `schedule`, when there is a `target`."""

    def __post_init__(self) -> None:
        if self.kind is None and self.target is None:
            raise UserError(
                "The optimizer is not set. Add optimizer=adamw or optimizer._target_=..."
            )


@dataclass(frozen=True, kw_only=True)
class LoopOptions(Section):
    """The keys that go to Lightning's Trainer under their own names. None is its default."""

    min_epochs: Annotated[int, Field(ge=1, le=MOST_EPOCHS)] | None = None
    max_steps: Count | None = None
    max_time: dict[str, Positive] | None = None
    """As the arguments of a `timedelta`."""
    gradient_clip_val: Positive | None = None
    gradient_clip_algorithm: Literal["norm", "value"] | None = None
    accumulate_grad_batches: Count | None = None
    limit_train_batches: Batches | None = None
    limit_val_batches: Batches | Literal[0] | None = None
    check_val_every_n_epoch: Count | None = None
    val_check_interval: Batches | None = None
    num_sanity_val_steps: Annotated[int, Field(ge=-1)] | None = None
    log_every_n_steps: Count | None = None
    deterministic: bool | Literal["warn"] | None = None
    detect_anomaly: bool | None = None
    fast_dev_run: Count | None = None
    profiler: Literal["simple", "advanced"] | None = None

    @property
    def loop_options(self) -> Json:
        """Those that are set."""
        return {key: value for key in LOOP_KEYS if (value := getattr(self, key)) is not None}


LOOP_KEYS = tuple(own.name for own in fields(LoopOptions))


@dataclass(frozen=True, kw_only=True)
class Trainer(LoopOptions):
    """With the top-level keys `callbacks` and `ckpt_path`, which Lightning's Trainer takes too."""

    max_epochs: Annotated[int, Field(ge=1, le=MOST_EPOCHS)] | None
    """None leaves the number to the model family."""
    patience: Count | None
    batch_size: Count | None
    threads: Annotated[int, Field(ge=1, le=1024)] | None
    accelerator: Literal["auto", "cpu", "gpu"]
    precision: Literal["auto", "float32", "bf16"]
    devices: tuple[Annotated[int, Field(ge=0)]] | None = None
    """The number of the one GPU to use."""
    callbacks: dict[str, Json] = field(default_factory=dict)
    """By name, each with its `_target_`."""
    ckpt_path: str | None = None
    ckpt_digest: str | None = None
    """The file's content decides a result, not its place."""

    def __post_init__(self) -> None:
        if self.min_epochs and self.max_epochs and self.min_epochs > self.max_epochs:
            raise UserError(
                f"trainer.min_epochs must not exceed trainer.max_epochs ({self.max_epochs}); "
                f"got {self.min_epochs}."
            )
        if self.gradient_clip_algorithm and not self.gradient_clip_val:
            raise UserError("trainer.gradient_clip_algorithm needs trainer.gradient_clip_val too.")
        if self.devices and self.accelerator == "cpu":
            raise UserError(
                f"trainer.devices={list(self.devices)} names a GPU. For trainer.accelerator=cpu, "
                "drop it; trainer.threads sets the cores."
            )

    @property
    def free_keys(self) -> tuple[str, ...]:
        return ("threads", "ckpt_path")

    @cached_property
    def loop_keys(self) -> tuple[str, ...]:
        """The config keys that are set here and that only Lightning's own loop can honour."""
        beside = [key for key in ("callbacks", "ckpt_path") if getattr(self, key)]
        return (*beside, *(f"trainer.{key}" for key in self.loop_options))

    @property
    def needs_validation(self) -> str | None:
        """The setting of a callback that watches the validation rows."""
        for name, callback in self.callbacks.items():
            if str(callback.get("monitor")).startswith(("val/", "val_")):
                return f"callbacks.{name}.monitor={callback['monitor']}"
        return None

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
