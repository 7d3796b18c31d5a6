"""Full-batch L-BFGS: an epoch is one iteration with a strong Wolfe line search."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from wilt_exp.models.family import Job, Monitor
from wilt_exp.models.general.learner import Course, Learner
from wilt_exp.models.training import Optimizer

_MEMORY = 10
_LINE_SEARCH_STEPS = 25


class _NonFiniteError(Exception):
    """Leaves torch's line search, which has no answer to such a loss."""


class LbfgsLearner(Learner):
    """The network stays in evaluation mode, since a line search needs a fixed function."""

    def __init__(
        self, network: nn.Module, settings: Optimizer, job: Job, course: Course, monitor: Monitor
    ) -> None:
        super().__init__(network, job, course, monitor)
        self.settings = settings
        self.learned = [values for values in network.parameters() if values.requires_grad]
        self.objective = math.inf

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # With max_iter=1, torch's default for max_eval would leave the line search no step.
        return torch.optim.LBFGS(
            self.learned,
            max_iter=1,
            max_eval=1 + _LINE_SEARCH_STEPS,
            history_size=_MEMORY,
            tolerance_grad=0,
            tolerance_change=0,
            line_search_fn="strong_wolfe",
        )

    def train_dataloader(self) -> Iterable[int]:
        return range(1)

    def on_train_start(self) -> None:
        self.objective = self.history.curves["train/loss"][0] + self._penalty().item()

    def training_step(self, part: int) -> None:
        try:
            self.trainer.optimizers[0].step(self._closure)
        except _NonFiniteError:
            self.history.stop = "non_finite"
        self.monitor.progress((self.history.epoch + 1) / self.course.epochs)

    def judge(self, figures: dict[str, float]) -> str | None:
        objective = figures["train/loss"] + self._penalty().item()
        fall, self.objective = self.objective - objective, objective
        if fall <= 0:
            return "no_descent"
        return super().judge(figures) or ("tolerance" if fall < self.settings.tolerance else None)

    def _closure(self) -> float:
        self.network.zero_grad()
        objective = self.loss(self(self.x_train), self.y_train) + self._penalty()
        if not objective.isfinite():
            raise _NonFiniteError
        objective.backward()
        return objective.item()

    def _penalty(self) -> Tensor:
        squares = (values.square().sum() for values in self.learned if values.ndim > 1)
        zero = self.x_train.new_zeros(())
        return self.settings.l2 / 2 * sum(squares, zero) if self.settings.l2 else zero
