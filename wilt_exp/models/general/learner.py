"""The general Lightning module: what every epoch does, whichever optimizer moves the weights."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor, nn

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.evaluation.metrics import label_metrics
from wilt_exp.models.family import Job, Monitor
from wilt_exp.models.general.hardware import Hardware
from wilt_exp.models.general.history import Criterion, History
from wilt_exp.models.general.lightning import quiet_trainer
from wilt_exp.models.general.losses import make_loss, per_class_logits

T = TypeVar("T")
R = TypeVar("R")

_BLOCK_ROWS = 2048


@dataclass(frozen=True)
class Course:
    """A fit's settings, with those that were left to the model filled in."""

    epochs: int
    batch_size: int
    best_by: Criterion
    smoothing: float
    """AdamW adds this times the mean of -log score over all classes, as label smoothing does."""
    hardware: Hardware


class Learner(pl.LightningModule, ABC):
    """The rows stay on the device, so a Lightning batch is only the number of a part of the epoch.

    Validation is part of the epoch's end: Lightning's own loop for it would cost a small network
    several times its training.
    """

    def __init__(self, network: nn.Module, job: Job, course: Course, monitor: Monitor) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.job, self.course, self.monitor = job, course, monitor
        self.network = network.to(course.hardware.device)
        self.loss = make_loss(job).to(course.hardware.device)
        self.history = History()
        self.x_train, self.y_train = self._on_device(job.problem.x_train, job.problem.y_train)
        self.x_val, self.y_val = self._on_device(job.problem.x_val, job.problem.y_val)

    @abstractmethod
    def train_dataloader(self) -> Iterable[int]: ...

    def measured_rows(self) -> slice:
        """The training rows on which `train/loss` is measured."""
        return slice(None)

    def run(self) -> History:
        if self.history.epoch < 0:
            figures = self.measure()
            self.history.add(figures, self._weights())
            self.monitor.epoch(self.job, 0, figures)
        if self.history.stop is None:
            remaining = self.course.epochs - self.history.epoch
            device = self.course.hardware.device
            devices = [device.index] if device.type == "cuda" else 1
            quiet_trainer(remaining, accelerator=device.type, devices=devices).fit(self)
        return self.history

    def forward(self, x: Tensor) -> Tensor:
        """(rows, columns) -> logits (rows, outputs), in the precision of training."""
        return self.course.hardware.apply(self.network, x)

    def share_out(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        workers = self.course.hardware.workers
        if workers == 1:
            return list(map(work, items))
        with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(pool.map(work, items))

    def on_train_epoch_end(self) -> None:
        if self.history.stop is None:
            self.history.stop = self.judge(self.measure())
        self.trainer.should_stop = self.history.stop is not None

    def judge(self, figures: dict[str, float]) -> str | None:
        """Accept the epoch unless it broke the network, and give the reason to stop, if any."""
        if not all(map(math.isfinite, figures.values())):
            return "non_finite"
        history, patience = self.history, self.job.trainer.patience
        history.add(figures, self._weights())
        wanted = self.monitor.epoch(self.job, history.epoch, figures)
        if history.epoch == self.course.epochs:
            return "max_epochs"
        if patience is not None and history.epoch - history.best_epoch >= patience:
            return "patience"
        return None if wanted else "pruned"

    @torch.no_grad()
    def measure(self) -> dict[str, float]:
        self.network.eval()
        rows = self.measured_rows()
        train_loss = self.loss(self._logits(self.forward, self.x_train[rows]), self.y_train[rows])
        figures = {"train/loss": train_loss.item()}
        if len(self.y_val):
            # Never in bf16, so that the saved model reproduces these figures.
            logits = self._logits(self.network, self.x_val)
            figures["val/loss"] = self.loss(logits, self.y_val).item()
            if self.course.best_by == "macro_f1":
                figures |= self._val_metrics(logits)
        return figures

    def _val_metrics(self, logits: Tensor) -> dict[str, float]:
        problem = self.job.problem
        predicted = per_class_logits(logits).argmax(1).cpu().numpy()
        metrics = label_metrics(problem.y_val, predicted, len(problem.classes))
        return {f"val/{name}": float(metrics[name]) for name in ("accuracy", "macro_f1")}

    def _logits(self, forward: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
        return torch.cat(self.share_out(torch.no_grad()(forward), x.split(_BLOCK_ROWS)))

    def _weights(self) -> dict[str, Tensor]:
        return {
            name: value.to("cpu", copy=True) for name, value in self.network.state_dict().items()
        }

    def _on_device(self, x: Floats, y: Ints) -> tuple[Tensor, Tensor]:
        device = self.course.hardware.device
        x, y = np.require(x, np.float32, "W"), np.require(y, np.int64, "W")
        return torch.from_numpy(x).to(device), torch.from_numpy(y).to(device)
