"""The general Lightning module at its fastest: no callbacks, and no batches for Lightning."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import pytorch_lightning as pl

from wilt_exp.models.general.fitting import Fitting
from wilt_exp.models.general.history import History
from wilt_exp.models.general.lightning import quiet_trainer


class Learner(pl.LightningModule, ABC):
    """The rows stay on the device, so a Lightning batch is only the number of a part of the epoch.

    Validation is part of the epoch's end: Lightning's own loop for it would cost a small network
    several times its training.
    """

    def __init__(self, fitting: Fitting) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.fitting, self.network = fitting, fitting.network

    @abstractmethod
    def train_dataloader(self) -> Iterable[int]: ...

    def run(self) -> History:
        history, course = self.fitting.history, self.fitting.course
        if history.epoch < 0:
            self.fitting.start()
        if history.stop is None:
            quiet_trainer(course.epochs - history.epoch, course.hardware.device).fit(self)
        return history

    def on_train_epoch_end(self) -> None:
        fitting, history = self.fitting, self.fitting.history
        if history.stop is None:
            history.stop = fitting.judge(fitting.measure(fitting.course.best_by), fitting.weights())
        self.trainer.should_stop = history.stop is not None
