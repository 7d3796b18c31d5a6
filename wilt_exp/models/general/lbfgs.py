"""Full-batch L-BFGS: an epoch is one iteration with a strong Wolfe line search."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from wilt_exp.models.family import Job, Monitor
from wilt_exp.models.general.fitting import Course, Fitting
from wilt_exp.models.general.history import Weights
from wilt_exp.models.general.learner import Learner
from wilt_exp.models.general.sizing import optimizer_of

_MEMORY = 10
_LINE_SEARCH_STEPS = 25


class NonFiniteError(Exception):
    """Leaves torch's line search, which has no answer to such a loss."""


class LbfgsFitting(Fitting):
    """The network stays in evaluation mode, since a line search needs a fixed function."""

    def __init__(self, network: nn.Module, job: Job, course: Course, monitor: Monitor) -> None:
        super().__init__(network.eval(), job, course, monitor)
        self.settings = optimizer_of(job)
        self.learned = [values for values in network.parameters() if values.requires_grad]
        self.reached = math.inf

    def measured_rows(self) -> slice:
        return slice(None)

    def objective(self, member: nn.Module, x: Tensor, y: Tensor) -> Tensor:
        objective = super().objective(member, x, y) + self._penalty()
        if not objective.isfinite():
            raise NonFiniteError
        return objective

    def start(self, epoch: int = 0) -> None:
        super().start(epoch)
        self.reached = self.history.curves["train/loss"][-1] + self._penalty().item()

    def judge(self, figures: dict[str, float], weights: Weights) -> str | None:
        objective = figures["train/loss"] + self._penalty().item()
        fall, self.reached = self.reached - objective, objective
        if fall <= 0:
            return "no_descent"
        is_settled = fall < self.settings.tolerance
        return super().judge(figures, weights) or ("tolerance" if is_settled else None)

    def _penalty(self) -> Tensor:
        squares = (values.square().sum() for values in self.learned if values.ndim > 1)
        zero = self.x_train.new_zeros(())
        return self.settings.l2 / 2 * sum(squares, zero) if self.settings.l2 else zero


class LbfgsLearner(Learner):
    def configure_optimizers(self) -> torch.optim.Optimizer:
        return make_lbfgs(self.network)

    def train_dataloader(self) -> Iterable[int]:
        return range(1)

    def training_step(self, part: int) -> None:
        fitting = self.fitting
        try:
            self.trainer.optimizers[0].step(self._closure)
        except NonFiniteError:
            fitting.history.stop = "non_finite"
        fitting.monitor.progress((fitting.history.epoch + 1) / fitting.course.epochs)

    def _closure(self) -> float:
        self.network.zero_grad()
        objective = self.fitting.objective(self.network, self.fitting.x_train, self.fitting.y_train)
        objective.backward()
        return objective.item()


def make_lbfgs(network: nn.Module) -> torch.optim.LBFGS:
    # With max_iter=1, torch's default for max_eval would leave the line search no step.
    return torch.optim.LBFGS(
        [values for values in network.parameters() if values.requires_grad],
        max_iter=1,
        max_eval=1 + _LINE_SEARCH_STEPS,
        history_size=_MEMORY,
        tolerance_grad=0,
        tolerance_change=0,
        line_search_fn="strong_wolfe",
    )
