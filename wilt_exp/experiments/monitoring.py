"""What happens beside a fit: progress, live curves, pruning and checkpoints."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from wilt_exp.base.console import messages
from wilt_exp.experiments.plan import Selection
from wilt_exp.experiments.pruning import MedianPruner
from wilt_exp.models.family import Job, Monitor
from wilt_exp.record.files import CHECKPOINTS, LIGHTNING

Listener = Callable[[Selection, int, int, Mapping[str, float]], None]
"""Hears of a slow fit's epochs: its selection, its trial, the epoch and the curves' values."""


@dataclass
class FitMonitor(Monitor):
    folder: Path
    selections: Mapping[int, Selection]
    """By trial, for the jobs of one call."""
    advance: Callable[[float], None]
    """Moves the progress bar on by a number of trials."""
    listener: Listener | None
    pruner: MedianPruner | None
    told: set[str]
    """What the run's earlier fits have said."""
    _shown: float = 0.0

    def progress(self, share: float) -> None:
        self.advance((share - self._shown) * len(self.selections))
        self._shown = share

    def epoch(self, job: Job, epoch: int, figures: Mapping[str, float]) -> bool:
        if self.listener:
            self.listener(self.selections[job.trial], job.trial, epoch, figures)
        return self.pruner is None or self.pruner.allows(job.trial, epoch, figures)

    def checkpoint(self, job: Job) -> Path:
        selection = self.selections[job.trial]
        place = list(selection.trials).index(job.trial)
        return self.folder / CHECKPOINTS / f"{selection.entry.key}.{place}.safetensors"

    def own_folder(self, job: Job) -> Path:
        return self.folder.absolute() / LIGHTNING / f"trial_{job.trial}"

    def tell(self, news: str) -> None:
        if news not in self.told:
            self.told.add(news)
            messages.print(news, style="dim")


def remove_checkpoints(folder: Path, finished_keys: set[str]) -> None:
    for path in (folder / CHECKPOINTS).glob("*.safetensors"):
        if path.name.partition(".")[0] in finished_keys:
            path.unlink(missing_ok=True)
