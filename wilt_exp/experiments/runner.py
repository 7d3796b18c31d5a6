"""Fitting the selections that a record lacks, batch by batch."""

import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wilt_exp.base.console import messages, progress_bar
from wilt_exp.base.errors import UserError
from wilt_exp.experiments.plan import Selection
from wilt_exp.experiments.preparation import MEMORY_BUDGET, Preparer, Task
from wilt_exp.experiments.pruning import MedianPruner
from wilt_exp.experiments.scoring import failure, score
from wilt_exp.models.family import Family, Fit, Job, Monitor
from wilt_exp.record.batches import FAILED, Batches
from wilt_exp.record.record import BATCHES
from wilt_exp.record.writer import write_text

_PROBES = 5

Listener = Callable[[Selection, int, int, Mapping[str, float]], None]
"""Hears of a slow fit's epochs: its selection, its trial, the epoch and the curves' values."""


class SharedFault(UserError):
    """Every trial that was tried failed in the same way."""


class Runner:
    """Runs in this process. `ClusterRunner` hands shards to runners like this one."""

    def __init__(self, folder: Path, preparer: Preparer, listener: Listener | None = None) -> None:
        self.folder = folder
        self.preparer = preparer
        self.batches = Batches(folder / BATCHES)
        self.listener = listener
        self.progress = progress_bar()
        self._bar = self.progress.add_task("Fitting", total=None)
        self._tried: set[int] = set()
        self._probing = False
        self._pending: Sequence[Selection] = ()
        self._pruner: MedianPruner | None = None

    def run(
        self,
        selections: Sequence[Selection],
        pruner: MedianPruner | None = None,
        *,
        retry: bool = True,
    ) -> None:
        """With `retry`, a selection that failed in an earlier run counts as missing."""
        outcomes = self.batches.outcomes
        self._pruner = pruner
        self._pending = [
            selection
            for selection in selections
            if selection.number not in outcomes
            or (retry and outcomes[selection.number].status == FAILED)
        ]
        self.advance(len(selections) - len(self._pending))
        if self._pending:
            self.fit(self._pending, pruner)

    def expect(self, selections: int) -> None:
        self.progress.update(self._bar, total=selections)

    def advance(self, selections: float) -> None:
        self.progress.advance(self._bar, selections)

    def fit(self, pending: Sequence[Selection], pruner: MedianPruner | None) -> None:
        for tasks in self._batched(pending):
            self._fit_or_divide(tasks)

    def tidy(self) -> None:
        with suppress(OSError):
            _checkpoints(self.folder).rmdir()

    def report_failure(self, selection: Selection, trace: str) -> None:
        first = min(selection.trials)
        path = self.folder / "errors" / f"trial_{first}.txt"
        write_text(path, trace)
        cause = trace.strip().splitlines()[-1].removeprefix("wilt_exp.base.errors.UserError: ")
        messages.print(f"Trial {first} failed: {cause} (details: {path})", style="red")

    def _batched(self, selections: Sequence[Selection]) -> Iterator[list[Task]]:
        tasks: list[Task] = []
        share, prepared = 0.0, set()
        for selection in selections:
            if selection.number in self._tried:
                continue
            try:
                task = self.preparer.task(selection)
            except Exception:
                self._fail(selection, traceback.format_exc())
                continue
            tasks.append(task)
            share += sum(job.model.batch_share(job) for job in task.jobs)
            if task.prepared not in prepared:
                prepared.add(task.prepared)
                share += task.prepared.memory / MEMORY_BUDGET
            if share >= 1:
                yield tasks
                tasks, share, prepared = [], 0.0, set()
        yield tasks

    def _fit_or_divide(self, tasks: Sequence[Task]) -> None:
        """Halving finds the selections at fault, and lets the others finish together."""
        tasks = [task for task in tasks if task.selection.number not in self._tried]
        if not tasks:
            return
        try:
            outcomes, trials = score(tasks, *self._fit_together(tasks))
        except Exception:
            trace = traceback.format_exc()
        else:
            self.batches.write(outcomes, trials)
            self._tried.update(outcome.selection for outcome in outcomes)
            for trial in trials if _checkpoints(self.folder).exists() else ():
                _checkpoint(self.folder, trial.trial).unlink(missing_ok=True)
            return
        if len(tasks) == 1:
            self._fail(tasks[0].selection, trace)
        else:
            self._fit_or_divide(tasks[: len(tasks) // 2])
            self._fit_or_divide(tasks[len(tasks) // 2 :])

    def _fit_together(self, tasks: Sequence[Task]) -> tuple[list[list[Fit]], float]:
        by_family: dict[type[Family], list[Task]] = {}
        for task in tasks:
            by_family.setdefault(type(task.selection.settings.model), []).append(task)
        fits: dict[int, Fit] = {}
        seconds = 0.0
        for family, own in by_family.items():
            jobs = [job for task in own for job in task.jobs]
            for job in {
                (t.jobs[0].optimizer, t.jobs[0].problem.x_train.dtype): t.jobs[0] for t in own
            }.values():
                family.warm_up(job)
            selections = {job.trial: task.selection for task in own for job in task.jobs}
            monitor = _Watch(self, selections, len(own), self._pruner)
            start = time.perf_counter()
            fits |= zip(selections, family.fit(jobs, monitor), strict=True)
            seconds += time.perf_counter() - start
            monitor.progress(1)
        return [[fits[job.trial] for job in task.jobs] for task in tasks], seconds

    def _fail(self, selection: Selection, trace: str) -> None:
        outcome, trials = failure(selection, trace)
        self.batches.write([outcome], trials)
        self._tried.add(selection.number)
        self.advance(1)
        self.report_failure(selection, trace)
        if not self._probing and not self._has_success():
            self.stop_if_shared()

    def stop_if_shared(self) -> None:
        """Try a few selections from all over the plan, and give up if they all fail alike."""
        self._probing = True
        for place in np.linspace(len(self._pending) - 1, 0, _PROBES, dtype=int):
            if not self._has_success():
                self.fit([self._pending[place]], self._pruner)
        self._probing = False
        outcomes = self.batches.outcomes.values()
        causes = {str(outcome.error).strip().splitlines()[-1] for outcome in outcomes}
        if len(outcomes) >= _PROBES and len(causes) == 1 and not self._has_success():
            raise SharedFault("Trials from all over the plan failed alike, so it was stopped.")

    def _has_success(self) -> bool:
        return any(outcome.status != FAILED for outcome in self.batches.outcomes.values())


@dataclass
class _Watch(Monitor):
    runner: Runner
    selections: Mapping[int, Selection]
    """By trial."""
    count: int
    pruner: MedianPruner | None
    shown: float = 0.0

    def progress(self, share: float) -> None:
        self.runner.advance((share - self.shown) * self.count)
        self.shown = share

    def epoch(self, job: Job, epoch: int, figures: Mapping[str, float]) -> bool:
        if self.runner.listener:
            self.runner.listener(self.selections[job.trial], job.trial, epoch, figures)
        return self.pruner is None or self.pruner.allows(job.trial, epoch, figures)

    def checkpoint(self, job: Job) -> Path:
        return _checkpoint(self.runner.folder, job.trial)


def _checkpoints(folder: Path) -> Path:
    return folder / "checkpoints"


def _checkpoint(folder: Path, trial: int) -> Path:
    return _checkpoints(folder) / f"{trial}.safetensors"
