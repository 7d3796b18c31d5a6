"""AdamW on shuffled batches."""

import math
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from wilt_exp.models.family import Job, Monitor
from wilt_exp.models.general.checkpoint import Checkpoint
from wilt_exp.models.general.committee import members_of
from wilt_exp.models.general.history import History
from wilt_exp.models.general.learner import Course, Learner
from wilt_exp.models.general.losses import per_class_logits
from wilt_exp.models.training import Optimizer

_STEPS_PER_PART = 32
"""Lightning's bookkeeping for a batch would be a tenth of a step, so one batch holds several."""
_MEASURED_ROWS = 20_000
_WARM_UP = 0.1
_BETAS = (0.9, 0.99)


class AdamwLearner(Learner):
    """Each member of a committee has its own optimizer and its own order of rows."""

    def __init__(
        self, network: nn.Module, settings: Optimizer, job: Job, course: Course, monitor: Monitor
    ) -> None:
        super().__init__(network, job, course, monitor)
        self.settings = settings
        self.members = members_of(self.network)
        self.adamws = [make_adamw(member, settings) for member in self.members]
        self.steps = len(self.y_train) // course.batch_size
        """An epoch's. The rows left over join its batches, so none is too small to normalise."""
        self.batches: list[tuple[Tensor, ...]] = []
        path = monitor.checkpoint(job)
        self.checkpoint = None if path is None else Checkpoint(path, self.adamws)

    def configure_optimizers(self) -> Sequence[torch.optim.Optimizer]:
        return self.adamws

    def train_dataloader(self) -> Iterable[int]:
        return range(0, self.steps, _STEPS_PER_PART)

    def measured_rows(self) -> slice:
        return slice(None, None, math.ceil(len(self.y_train) / _MEASURED_ROWS))

    def run(self) -> History:
        if self.checkpoint is None:
            return super().run()
        self.history = self.checkpoint.restore(self.network)
        try:
            return super().run()
        finally:
            self.checkpoint.flush()

    def on_train_epoch_start(self) -> None:
        # Order and dropout depend on seed and epoch alone, so a resumed fit draws the same.
        draws = np.random.default_rng([self.job.seed, self.history.epoch])
        torch.manual_seed(int(draws.integers(2**63)))
        orders = (torch.from_numpy(draws.permutation(len(self.y_train))) for _ in self.members)
        self.batches = [order.to(self.device).tensor_split(self.steps) for order in orders]
        self.network.train()

    def training_step(self, first: int) -> None:
        steps = range(first, min(first + _STEPS_PER_PART, self.steps))
        self.share_out(partial(self._descend, steps), range(len(self.members)))
        self.monitor.progress(self._share_done(steps.stop))

    def on_train_epoch_end(self) -> None:
        super().on_train_epoch_end()
        if self.checkpoint is not None:
            self.checkpoint.keep(self.history)

    def _descend(self, steps: range, number: int) -> None:
        member, adamw, batches = self.members[number], self.adamws[number], self.batches[number]
        for step in steps:
            for group in adamw.param_groups:
                group["lr"] = learning_rate(self.settings, self._share_done(step + 0.5))
            logits = self.course.hardware.apply(member, self.x_train.index_select(0, batches[step]))
            self._objective(logits, self.y_train[batches[step]]).backward()
            adamw.step()
            adamw.zero_grad()

    def _objective(self, logits: Tensor, y: Tensor) -> Tensor:
        loss, smoothing = self.loss(logits, y), self.course.smoothing
        if not smoothing:
            return loss
        return loss - smoothing * per_class_logits(logits).log_softmax(1).mean()

    def _share_done(self, step: float) -> float:
        return (self.history.epoch + step / self.steps) / self.course.epochs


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
