"""Fitting a torch module on the general Lightning module."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

from wilt_exp.models.classifier import Classifier
from wilt_exp.models.family import Fit, Job, Monitor
from wilt_exp.models.general.adamw import AdamwLearner
from wilt_exp.models.general.committee import members_of, side_by_side
from wilt_exp.models.general.hardware import Hardware, seeded, torch_threads
from wilt_exp.models.general.history import Criterion, Weights
from wilt_exp.models.general.lbfgs import LbfgsLearner
from wilt_exp.models.general.learner import Course
from wilt_exp.models.general.sizing import batch_size, optimizer_of
from wilt_exp.models.network import Network

_LEARNERS = {"lbfgs": LbfgsLearner, "adamw": AdamwLearner}
_ACTIVATIONS = {"tanh": nn.Tanh, "relu": nn.ReLU}


def fit_module(
    job: Job,
    build: Callable[[], nn.Module],
    freeze: Callable[[Any], Classifier],
    monitor: Monitor,
    *,
    max_epochs: int,
    best_by: Criterion = "loss",
    smoothing: float = 0.0,
) -> Fit:
    """`build` makes the module under the job's seed; `freeze` must copy what it keeps of it."""

    def frozen(weights: Weights) -> Classifier:
        network.cpu().eval().load_state_dict(weights)
        return freeze(network)

    settings = optimizer_of(job)
    with seeded(job.seed), torch_threads(1):
        network = build()
        course = Course(max_epochs, batch_size(job), best_by, smoothing, hardware_for(job, network))
        with torch_threads(course.hardware.threads):
            history = _LEARNERS[settings.kind](network, settings, job, course, monitor).run()
        return Fit(
            classifier=frozen(history.best),
            last=frozen(history.last),
            curves={name: np.array(values) for name, values in history.curves.items()},
            best_epoch=history.best_epoch,
            stop=history.stop,
        )


def hardware_for(job: Job, network: nn.Module) -> Hardware:
    work = batch_size(job) * sum(values.numel() for values in members_of(network)[0].parameters())
    if optimizer_of(job).kind == "lbfgs":
        # A line search compares losses that differ by less than bf16 can tell.
        return Hardware.choose(job.trainer, work, exact=True, shard=job.shard)
    networks = side_by_side(network)
    return Hardware.choose(job.trainer, work, exact=False, networks=networks, shard=job.shard)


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

    return fit_module(job, build, freeze, monitor, max_epochs=max_epochs)
