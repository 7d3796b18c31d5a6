"""What a module and its callbacks log, as a value for each epoch."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from pytorch_lightning.loggers import Logger

_TAKEN = {
    *("trial", "status", "error", "selected", "seed", "arm", "repeat", "fold", "candidate"),
    *("epochs", "best_epoch", "stop"),
    *(
        f"{side}/{metric}"
        for side in ("train", "val", "test")
        for metric in ("loss", "accuracy", "macro_f1", "roc_auc")
    ),
}
"""The record's own columns, which mean the same for every model."""


class EpochLogger(Logger):
    """A name that is logged several times in an epoch gets the mean."""

    def __init__(self) -> None:
        super().__init__()
        self._values: dict[str, list[float]] = defaultdict(list)

    @property
    def name(self) -> str:
        """Empty, like the version: Lightning makes folders of both."""
        return ""

    @property
    def version(self) -> str:
        return ""

    def log_hyperparams(self, params: Any, *arguments: Any, **options: Any) -> None:
        """The record has the config."""

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        for name, value in metrics.items():
            if name != "epoch":
                self._values[f"logged/{name}" if name in _TAKEN else name].append(float(value))

    def take(self) -> dict[str, float]:
        """The finite means of what was logged since the last call."""
        means = {name: sum(values) / len(values) for name, values in self._values.items()}
        self._values.clear()
        return {name: mean for name, mean in means.items() if math.isfinite(mean)}
