"""Fitting a torch module on the general Lightning module, or by its own steps."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch import nn

from wilt_exp.models.classifier import Classifier
from wilt_exp.models.family import Fit, Job, Monitor
from wilt_exp.models.general.adamw import AdamwLearner
from wilt_exp.models.general.committee import members_of, side_by_side
from wilt_exp.models.general.fitting import Course, Fitting
from wilt_exp.models.general.hardware import Hardware, seeded, torch_threads
from wilt_exp.models.general.history import Criterion, History, Weights
from wilt_exp.models.general.layouts import DenseLayout, Layout
from wilt_exp.models.general.lbfgs import LbfgsFitting, LbfgsLearner
from wilt_exp.models.general.loop import explaining, run_loop
from wilt_exp.models.general.module import TrainingModule
from wilt_exp.models.general.requirements import loop_keys
from wilt_exp.models.general.sizing import batch_size, is_full_batch, optimizer_of
from wilt_exp.models.network import Network


def fit_module(
    job: Job,
    build: Callable[[], nn.Module],
    freeze: Callable[[Any], Classifier],
    monitor: Monitor,
    *,
    max_epochs: int,
    best_by: Criterion = "loss",
    smoothing: float = 0.0,
    layout: Layout | None = None,
) -> Fit:
    """`build` makes the module under the job's seed; `freeze` must copy what it keeps of it.

    A job without an optimizer is that of a LightningModule, which trains by its own steps.
    """

    def frozen(weights: Weights) -> Classifier:
        network.cpu().eval().load_state_dict(weights)
        return freeze(network)

    with seeded(job.seed), torch_threads(1):
        network = build()
        course = Course(max_epochs, batch_size(job), best_by, smoothing, hardware_for(job, network))
        with torch_threads(course.hardware.threads):
            history = _train(network, job, course, monitor, layout)
        return Fit(
            classifier=frozen(history.best),
            last=frozen(history.last),
            curves={name: np.array(values) for name, values in history.curves.items()},
            best_epoch=history.best_epoch,
            stop=history.stop,
        )


def _train(
    network: nn.Module, job: Job, course: Course, monitor: Monitor, layout: Layout | None
) -> History:
    # In Lightning's own loop the recorder reports the epochs, so their fitting gets no monitor.
    if job.optimizer is None:
        assert isinstance(network, pl.LightningModule)
        return run_loop(network, Fitting(network, job, course, Monitor()), monitor)
    kind = LbfgsFitting if is_full_batch(job) else Fitting
    if keys := ", ".join(loop_keys(job)):
        monitor.tell(f"For {keys}, the general module trains in Lightning's own, slower loop.")
        fitting = kind(network, job, course, Monitor())
        with explaining("Lightning's loop", f"Check {keys}."):
            return run_loop(TrainingModule(fitting, layout), fitting, monitor)
    fitting = kind(network, job, course, monitor)
    if is_full_batch(job):
        return LbfgsLearner(fitting).run()
    return AdamwLearner(fitting, optimizer_of(job)).run()


def hardware_for(job: Job, network: nn.Module) -> Hardware:
    work = batch_size(job) * sum(values.numel() for values in members_of(network)[0].parameters())
    # A line search compares losses that differ by less than bf16 can tell, and a LightningModule
    # expects Lightning's default.
    exact = is_full_batch(job) or job.optimizer is None
    networks = 1 if exact or loop_keys(job) else side_by_side(network)
    return Hardware.choose(job.trainer, work, exact=exact, networks=networks, shard=job.shard)


def fit_network(job: Job, start: Network, max_epochs: int, monitor: Monitor) -> Fit:
    """Train a plain network from the given weights; its best epoch has the lowest val/loss."""
    sizes = (start.layers[0][0].shape[1], *(len(bias) for _, bias in start.layers))
    layout = DenseLayout(sizes=sizes, activation=start.activation)

    def build() -> nn.Module:
        module = layout.build()
        arrays = (torch.tensor(values) for layer in start.layers for values in layer)
        module.load_state_dict(dict(zip(module.state_dict(), arrays, strict=True)))
        return module

    def freeze(module: nn.Module) -> Network:
        arrays = [values.numpy().copy() for values in module.state_dict().values()]
        return Network(tuple(zip(arrays[::2], arrays[1::2], strict=True)), start.activation)

    return fit_module(job, build, freeze, monitor, max_epochs=max_epochs, layout=layout)
