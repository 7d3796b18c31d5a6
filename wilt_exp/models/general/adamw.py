"""AdamW on shuffled batches."""

import math
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from wilt_exp.models.family import Job, Monitor
from wilt_exp.models.general.checkpoint import Checkpoint
from wilt_exp.models.general.history import History
from wilt_exp.models.general.learner import Course, Learner
from wilt_exp.models.training import Optimizer

_STEPS_PER_PART = 32
"""Lightning's bookkeeping for a batch would be a tenth of a step, so one batch holds several."""
_MEASURED_ROWS = 20_000
_WARM_UP = 0.1
_BETAS = (0.9, 0.99)


class AdamwLearner(Learner):
    def __init__(
        self, network: nn.Module, settings: Optimizer, job: Job, course: Course, monitor: Monitor
    ) -> None:
        super().__init__(network, job, course, monitor)
        self.settings = settings
        self.adamw = make_adamw(self.network, settings)
        self.steps = len(self.y_train) // course.batch_size
        """An epoch's. The rows left over join its batches, so none is too small to normalise."""
        self.batches: tuple[Tensor, ...] = ()
        path = monitor.checkpoint(job)
        self.checkpoint = None if path is None else Checkpoint(path)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.adamw

    def train_dataloader(self) -> Iterable[int]:
        return range(0, self.steps, _STEPS_PER_PART)

    def measured_rows(self) -> slice:
        return slice(None, None, math.ceil(len(self.y_train) / _MEASURED_ROWS))

    def run(self) -> History:
        if self.checkpoint is None:
            return super().run()
        self.history = self.checkpoint.restore(self.network, self.adamw)
        try:
            return super().run()
        finally:
            self.checkpoint.flush()

    def on_train_epoch_start(self) -> None:
        # Order and dropout depend on seed and epoch alone, so a resumed fit draws the same.
        draws = np.random.default_rng([self.job.seed, self.history.epoch])
        torch.manual_seed(int(draws.integers(2**63)))
        order = torch.from_numpy(draws.permutation(len(self.y_train))).to(self.device)
        self.batches = order.tensor_split(self.steps)
        self.network.train()

    def training_step(self, first: int) -> None:
        done, total = self.history.epoch * self.steps + first, self.course.epochs * self.steps
        for rows in self.batches[first : first + _STEPS_PER_PART]:
            rate = learning_rate(self.settings, (done + 0.5) / total)
            for group in self.adamw.param_groups:
                group["lr"] = rate
            self.loss(self(self.x_train.index_select(0, rows)), self.y_train[rows]).backward()
            self.adamw.step()
            self.adamw.zero_grad()
            done += 1
        self.monitor.progress(done / total)

    def on_train_epoch_end(self) -> None:
        super().on_train_epoch_end()
        if self.checkpoint is not None:
            self.checkpoint.keep(self.history, self.adamw)


def make_adamw(network: nn.Module, settings: Optimizer) -> torch.optim.AdamW:
    """Weights decay; biases and the scales of batch normalisation do not."""
    learned = [values for values in network.parameters() if values.requires_grad]
    groups = [
        {"params": [v for v in learned if v.ndim > 1], "weight_decay": settings.weight_decay},
        {"params": [v for v in learned if v.ndim <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, lr=settings.lr, betas=_BETAS, fused=True)


def learning_rate(settings: Optimizer, share: float) -> float:
    """`one_cycle` climbs to `lr` in a straight line, then falls to 0 in another."""
    if settings.schedule == "constant":
        return settings.lr
    return settings.lr * min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP))
