"""AdamW on shuffled batches."""

from collections.abc import Iterable, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from wilt_exp.models.general.batches import row_orders
from wilt_exp.models.general.checkpoint import Checkpoint
from wilt_exp.models.general.committee import members_of
from wilt_exp.models.general.fitting import Fitting
from wilt_exp.models.general.history import History
from wilt_exp.models.general.learner import Learner
from wilt_exp.models.training import Optimizer

_STEPS_PER_PART = 32
"""Lightning's bookkeeping for a batch would be a tenth of a step, so one batch holds several."""
_WARM_UP = 0.1
_BETAS = (0.9, 0.99)


class AdamwLearner(Learner):
    """Each member of a committee has its own optimizer and its own order of rows."""

    def __init__(self, fitting: Fitting, settings: Optimizer) -> None:
        super().__init__(fitting)
        self.settings = settings
        self.members = members_of(self.network)
        self.adamws = [make_adamw(member, settings) for member in self.members]
        self.steps = len(fitting.y_train) // fitting.course.batch_size
        """An epoch's. The rows left over join its batches, so none is too small to normalise."""
        self.batches: list[tuple[Tensor, ...]] = []
        path = fitting.monitor.checkpoint(fitting.job)
        self.checkpoint = None if path is None else Checkpoint(path, self.adamws)

    def configure_optimizers(self) -> Sequence[torch.optim.Optimizer]:
        return self.adamws

    def train_dataloader(self) -> Iterable[int]:
        return range(0, self.steps, _STEPS_PER_PART)

    def run(self) -> History:
        if self.checkpoint is None:
            return super().run()
        self.fitting.history = self.checkpoint.restore(self.network)
        try:
            return super().run()
        finally:
            self.checkpoint.flush()

    def on_train_epoch_start(self) -> None:
        orders = row_orders(self.fitting.job, self.fitting.history.epoch, len(self.members))
        self.batches = [order.to(self.device).tensor_split(self.steps) for order in orders]
        self.network.train()

    def training_step(self, first: int) -> None:
        steps = range(first, min(first + _STEPS_PER_PART, self.steps))
        self.fitting.share_out(partial(self._descend, steps), range(len(self.members)))
        self.fitting.monitor.progress(self._share_done(steps.stop))

    def on_train_epoch_end(self) -> None:
        super().on_train_epoch_end()
        if self.checkpoint is not None:
            self.checkpoint.keep(self.fitting.history)

    def _descend(self, steps: range, number: int) -> None:
        member, adamw, batches = self.members[number], self.adamws[number], self.batches[number]
        fitting = self.fitting
        for step in steps:
            for group in adamw.param_groups:
                group["lr"] = learning_rate(self.settings, self._share_done(step + 0.5))
            x, y = fitting.x_train.index_select(0, batches[step]), fitting.y_train[batches[step]]
            fitting.objective(member, x, y).backward()
            adamw.step()
            adamw.zero_grad()

    def _share_done(self, step: float) -> float:
        return (self.fitting.history.epoch + step / self.steps) / self.fitting.course.epochs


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
