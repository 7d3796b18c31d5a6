"""One fit's rows and history: how an epoch is measured and judged, whichever loop trains."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.evaluation.metrics import label_metrics
from wilt_exp.models.family import Job, Monitor
from wilt_exp.models.general.hardware import Hardware
from wilt_exp.models.general.history import Criterion, History, Weights
from wilt_exp.models.general.losses import make_loss, per_class_logits
from wilt_exp.models.general.modes import evaluating

T = TypeVar("T")
R = TypeVar("R")

BLOCK_ROWS = 2048
_MEASURED_ROWS = 20_000


@dataclass(frozen=True)
class Course:
    """A fit's settings, with those that were left to the model filled in."""

    epochs: int
    batch_size: int
    best_by: Criterion
    smoothing: float
    """AdamW adds this times the mean of -log score over all classes, as label smoothing does."""
    hardware: Hardware


class Fitting:
    def __init__(self, network: nn.Module, job: Job, course: Course, monitor: Monitor) -> None:
        self.job, self.course, self.monitor = job, course, monitor
        self.network = network.to(course.hardware.device)
        self.loss = make_loss(job).to(course.hardware.device)
        self.history = History()
        self.x_train, self.y_train = self._on_device(job.problem.x_train, job.problem.y_train)
        self.x_val, self.y_val = self._on_device(job.problem.x_val, job.problem.y_val)

    def measured_rows(self) -> slice:
        """The training rows on which `train/loss` is measured."""
        return slice(None, None, math.ceil(len(self.y_train) / _MEASURED_ROWS))

    def objective(self, member: nn.Module, x: Tensor, y: Tensor) -> Tensor:
        """What training minimises on a batch, for the network or a member of its committee."""
        logits = self.course.hardware.apply(member, x)
        loss, smoothing = self.loss(logits, y), self.course.smoothing
        if not smoothing:
            return loss
        return loss - smoothing * per_class_logits(logits).log_softmax(1).mean()

    def start(self, epoch: int = 0) -> None:
        """Measure the weights that training starts from. Earlier epochs stay unknown."""
        figures = self.measure(self.course.best_by)
        self.history.curves = {name: [math.nan] * epoch for name in figures}
        self.history.add(figures, self.weights())
        self.monitor.epoch(self.job, epoch, figures)

    def judge(self, figures: dict[str, float], weights: Weights) -> str | None:
        """Accept the epoch unless it broke the network, and give the reason to stop, if any."""
        if not all(map(math.isfinite, figures.values())):
            return "non_finite"
        history, patience = self.history, self.job.trainer.patience
        history.add(figures, weights)
        wanted = self.monitor.epoch(self.job, history.epoch, figures)
        if history.epoch >= self.course.epochs:
            return "max_epochs"
        if patience is not None and history.epoch - history.best_epoch >= patience:
            return "patience"
        return None if wanted else "pruned"

    @torch.no_grad()
    def measure(self, criterion: Criterion) -> dict[str, float]:
        """The losses; for `macro_f1`, also that and the accuracy."""
        rows, as_trained = self.measured_rows(), partial(self.course.hardware.apply, self.network)
        with evaluating(self.network):
            logits = self._logits(as_trained, self.x_train[rows])
            figures = {"train/loss": self.loss(logits, self.y_train[rows]).item()}
            if len(self.y_val):
                # Never in bf16, so that the saved model reproduces these figures.
                logits = self._logits(self.network, self.x_val)
                figures["val/loss"] = self.loss(logits, self.y_val).item()
                if criterion == "macro_f1":
                    figures |= self._val_metrics(logits)
        return figures

    def weights(self) -> Weights:
        return {
            name: value.to("cpu", copy=True) for name, value in self.network.state_dict().items()
        }

    def share_out(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        workers = self.course.hardware.workers
        if workers == 1:
            return list(map(work, items))
        with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(pool.map(work, items))

    def _val_metrics(self, logits: Tensor) -> dict[str, float]:
        problem = self.job.problem
        predicted = per_class_logits(logits).argmax(1).cpu().numpy()
        metrics = label_metrics(problem.y_val, predicted, len(problem.classes))
        return {f"val/{name}": float(metrics[name]) for name in ("accuracy", "macro_f1")}

    def _logits(self, forward: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
        return torch.cat(self.share_out(torch.no_grad()(forward), x.split(BLOCK_ROWS)))

    def _on_device(self, x: Floats, y: Ints) -> tuple[Tensor, Tensor]:
        device = self.course.hardware.device
        x, y = np.require(x, np.float32, "W"), np.require(y, np.int64, "W")
        return torch.from_numpy(x).to(device), torch.from_numpy(y).to(device)
