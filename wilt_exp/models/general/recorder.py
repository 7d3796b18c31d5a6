"""The callback that gives a fit in Lightning's own loop our curves, best epoch and stops."""

import math
from dataclasses import dataclass

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import ModelCheckpoint, Timer
from torch import Tensor

from wilt_exp.base.errors import UserError
from wilt_exp.models.family import Monitor
from wilt_exp.models.general.fitting import Fitting
from wilt_exp.models.general.history import Weights
from wilt_exp.models.general.logged import EpochLogger


class Abandoned(Exception):
    """Leaves the loop at once, whatever `min_epochs` says, and before a checkpoint is written."""


@dataclass(frozen=True)
class _Snapshot:
    figures: dict[str, float]
    weights: Weights


class Recorder(pl.Callback):
    """It comes first among the callbacks, so that the others find its figures.

    An epoch is judged at its end, but reported when the next begins: Lightning hands the epoch's
    logs to the logger only after the last hook.
    """

    def __init__(self, fitting: Fitting, logger: EpochLogger, monitor: Monitor) -> None:
        self.fitting, self.logger, self.monitor = fitting, logger, monitor
        self._logged: dict[int, dict[str, float]] = {}
        """By epoch."""
        self._snapshot: _Snapshot | None = None
        """None once a batch has moved the weights."""
        self._offered: dict[str, Tensor] = {}

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self.fitting.start(trainer.current_epoch)

    def on_train_epoch_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if self._logged:
            _check_monitors(trainer)
        if not self._report():
            raise Abandoned("pruned")

    def on_train_batch_end(self, trainer: pl.Trainer, *arguments: object) -> None:
        self._snapshot = None
        self.monitor.progress(min(trainer.global_step / trainer.estimated_stepping_batches, 1))

    def on_validation_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._snapshot = self._measure(trainer)

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        history = self.fitting.history
        if history.epoch > trainer.current_epoch:  # It ended before the checkpoint was written.
            return
        stop = self._judge(self._snapshot or self._measure(trainer))
        if stop in ("non_finite", "no_descent"):
            raise Abandoned(stop)
        # The last epoch is Lightning's to find: weight averaging adds one.
        if stop not in (None, "max_epochs") and history.epoch >= (trainer.min_epochs or 0):
            history.stop, trainer.should_stop = stop, True

    def conclude(self, trainer: pl.Trainer) -> None:
        """After a loop that ran to its end, which a hook may have left with other weights."""
        fitting, history = self.fitting, self.fitting.history
        if not fitting.job.trainer.fast_dev_run:
            _check_monitors(trainer)
        history.stop = history.stop or _why_stopped(trainer, history.epoch)
        self._report()
        weights = fitting.network.to(fitting.course.hardware.device).state_dict()
        if not all(torch.equal(weights[name].cpu(), own) for name, own in history.last.items()):
            self._judge(self._measure(trainer))
            self._report()

    def logged_curves(self) -> dict[str, list[float]]:
        """As long as the history's, with NaN where nothing was logged."""
        names = dict.fromkeys(name for values in self._logged.values() for name in values)
        epochs = [self._logged.get(epoch, {}) for epoch in range(self.fitting.history.epoch + 1)]
        return {name: [values.get(name, math.nan) for values in epochs] for name in names}

    def _measure(self, trainer: pl.Trainer) -> _Snapshot:
        """Callbacks and schedulers can monitor the figures, unless the module logs that name."""
        figures, metrics = self.fitting.measure("macro_f1"), trainer.callback_metrics
        for name, value in figures.items():
            if name not in metrics or metrics[name] is self._offered.get(name):
                metrics[name] = self._offered[name] = torch.tensor(value)
        return _Snapshot(figures, self.fitting.weights())

    def _judge(self, snapshot: _Snapshot) -> str | None:
        kept = {name: snapshot.figures[name] for name in self.fitting.history.curves}
        return self.fitting.judge(kept, snapshot.weights)

    def _report(self) -> bool:
        """Whether the fit is still wanted."""
        history = self.fitting.history
        logged = self._logged[history.epoch] = self.logger.take()
        figures = {name: values[-1] for name, values in history.curves.items()}
        return self.monitor.epoch(self.fitting.job, history.epoch, figures | logged)


def _check_monitors(trainer: pl.Trainer) -> None:
    """Without a validation loop, Lightning would only warn, and write no checkpoint."""
    if sum(trainer.num_val_batches):
        return
    for callback in trainer.checkpoint_callbacks:
        name = callback.monitor if isinstance(callback, ModelCheckpoint) else None
        if name and name not in trainer.callback_metrics:
            raise UserError(
                f"ModelCheckpoint monitors {name}, which is not logged. Choose one of "
                f"{', '.join(trainer.callback_metrics)}."
            )


def _why_stopped(trainer: pl.Trainer, epoch: int) -> str:
    if 0 <= trainer.max_steps <= trainer.global_step:
        return "max_steps"
    if trainer.max_epochs is not None and epoch >= trainer.max_epochs:
        return "max_epochs"
    left = [own.time_remaining() for own in trainer.callbacks if isinstance(own, Timer)]  # type: ignore[attr-defined]
    return "max_time" if any(own is not None and own <= 0 for own in left) else "callback"
