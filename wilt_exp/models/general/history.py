"""What a fit has reached after each epoch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from torch import Tensor

Weights: TypeAlias = dict[str, Tensor]
Criterion: TypeAlias = Literal["loss", "macro_f1"]


@dataclass
class History:
    curves: dict[str, list[float]] = field(default_factory=dict)
    last: Weights = field(default_factory=dict)
    best: Weights = field(default_factory=dict)
    best_epoch: int = 0
    stop: str | None = None

    @property
    def epoch(self) -> int:
        """The last finished one: 0 is the starting point, and -1 comes before it is measured."""
        return len(self.curves.get("train/loss", ())) - 1

    def add(self, figures: Mapping[str, float], weights: Weights) -> None:
        for name, value in figures.items():
            self.curves.setdefault(name, []).append(value)
        self.last = weights
        if not self.best or self._merit(self.epoch) > self._merit(self.best_epoch):
            self.best, self.best_epoch = weights, self.epoch

    def _merit(self, epoch: int) -> tuple[float, ...]:
        if "val/loss" not in self.curves:
            return (epoch,)
        loss = self.curves["val/loss"][epoch]
        # On a few rows F1 takes few values, so the loss settles its many ties.
        f1 = self.curves.get("val/macro_f1")
        return (-loss,) if f1 is None else (f1[epoch], -loss)
