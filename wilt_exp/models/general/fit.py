"""Fitting a torch module on the general Lightning module."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from wilt_exp.models.family import Classifier, Fit, Job, Monitor
from wilt_exp.models.general.adamw import AdamwLearner
from wilt_exp.models.general.hardware import Hardware, seeded
from wilt_exp.models.general.history import Criterion, Weights
from wilt_exp.models.general.lbfgs import LbfgsLearner
from wilt_exp.models.general.learner import Course
from wilt_exp.models.general.sizing import batch_size, optimizer_of
from wilt_exp.models.network import Network

M = TypeVar("M", bound=nn.Module)

_LEARNERS = {"lbfgs": LbfgsLearner, "adamw": AdamwLearner}
_ACTIVATIONS = {"tanh": nn.Tanh, "relu": nn.ReLU}


def fit_module(
    job: Job,
    build: Callable[[], M],
    freeze: Callable[[M], Classifier],
    *,
    max_epochs: int,
    best_by: Criterion,
    monitor: Monitor,
) -> Fit:
    """`build` makes the module under the job's seed; `freeze` must copy what it keeps of it."""
    settings = optimizer_of(job)
    with seeded(job.seed):
        network = build()
        course = plan_course(job, network, max_epochs, best_by)
        with course.hardware.in_use():
            history = _LEARNERS[settings.kind](network, settings, job, course, monitor).run()

    def frozen(weights: Weights) -> Classifier:
        network.cpu().eval().load_state_dict(weights)
        return freeze(network)

    return Fit(
        classifier=frozen(history.best),
        last=frozen(history.last),
        curves={name: np.array(values) for name, values in history.curves.items()},
        best_epoch=history.best_epoch,
        stop=history.stop,
    )


def plan_course(job: Job, network: nn.Module, max_epochs: int, best_by: Criterion) -> Course:
    rows, parameters = batch_size(job), sum(values.numel() for values in network.parameters())
    # A line search compares losses that differ by less than bf16 can tell.
    exact = optimizer_of(job).kind == "lbfgs"
    hardware = Hardware.choose(job.trainer, rows * parameters, exact=exact)
    return Course(max_epochs, rows, best_by, hardware)


def fit_network(job: Job, start: Network, max_epochs: int, monitor: Monitor) -> Fit:
    """Train a plain network from the given weights; its best epoch has the lowest val/loss."""

    def build() -> nn.Module:
        steps: list[nn.Module] = []
        for weights, bias in start.layers:
            linear = nn.Linear(*weights.shape[::-1])
            linear.load_state_dict({"weight": torch.tensor(weights), "bias": torch.tensor(bias)})
            steps += [linear, _ACTIVATIONS[start.activation]()]
        return nn.Sequential(*steps[:-1])

    def freeze(module: nn.Module) -> Network:
        arrays = [values.numpy().copy() for values in module.state_dict().values()]
        return Network(tuple(zip(arrays[::2], arrays[1::2], strict=True)), start.activation)

    return fit_module(job, build, freeze, max_epochs=max_epochs, best_by="loss", monitor=monitor)
