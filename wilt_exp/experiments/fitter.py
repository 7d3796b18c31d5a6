"""Fitting selections in this process, and storing their results batch by batch."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from wilt_exp.base.errors import Interrupted
from wilt_exp.experiments.failures import Failure, failed, isolating
from wilt_exp.experiments.monitoring import FitMonitor, Listener, remove_checkpoints
from wilt_exp.experiments.plan import Selection
from wilt_exp.experiments.preparation import MEMORY_BUDGET, Prepared, Preparer
from wilt_exp.experiments.pruning import MedianPruner
from wilt_exp.experiments.scoring import FittedSelection, score
from wilt_exp.models.family import Family, Fit, Job
from wilt_exp.record.batches import Batches, Packed
from wilt_exp.record.results import Result

_BATCH_SECONDS = 1.0
"""Of fitting: what a kill can lose, and what makes a batch worth its writing."""
_BATCH_SELECTIONS = 1000


@dataclass(frozen=True, eq=False)
class _Ready:
    selection: Selection
    prepared: Prepared
    jobs: list[Job]

    @property
    def fits_together(self) -> bool:
        return all(job.model.fits_together(job) for job in self.jobs)


@dataclass
class _Load:
    """Selections that are held in memory at once."""

    splits: set[Prepared] = field(default_factory=set)
    share: float = 0.0
    """It is full at 1."""

    def add(self, prepared: Prepared, share: float) -> None:
        self.share += share + (prepared not in self.splits) * prepared.memory / MEMORY_BUDGET
        self.splits.add(prepared)


@dataclass(kw_only=True)
class Fitter:
    folder: Path
    batches: Batches
    preparer: Preparer
    advance: Callable[[float], None] = lambda trials: None
    listener: Listener | None = None
    shard: int = 0
    _unstored: list[FittedSelection] = field(default_factory=list)
    _unstored_load: _Load = field(default_factory=_Load)
    _tried: set[str] = field(default_factory=set)
    _warmed: set[object] = field(default_factory=set)
    _told: set[str] = field(default_factory=set)

    def fit(self, selections: Sequence[Selection], pruner: MedianPruner | None) -> Iterator[Result]:
        """Yields each failure as it happens, once all that came before it is stored."""
        try:
            for group in self._grouped(selections):
                if isinstance(group, Failure):
                    yield from self._store(failed(group.item, group.trace))
                else:
                    yield from self._fit_group(group, pruner)
            yield from self._store()
        except (Interrupted, KeyboardInterrupt):
            self._store()
            raise

    def fit_pieces(self, selection: Selection, share: slice) -> None:
        for job in self._ready(selection).jobs:
            self._warm_up(job)
            monitor = self._monitor({job.trial: selection}, None)
            job.model.fit_pieces(job, range(job.model.pieces(job))[share], monitor)

    def _grouped(
        self, selections: Sequence[Selection]
    ) -> Iterator[list[_Ready] | Failure[Selection]]:
        """Each alone, unless its family fits many at once."""
        waiting: dict[type[Family], tuple[list[_Ready], _Load]] = {}
        for selection in selections:
            (ready,) = isolating(lambda one: map(self._ready, one), [selection])
            if isinstance(ready, Failure):
                yield ready
            elif not ready.fits_together:
                yield [ready]
            else:
                family = type(selection.settings.model)
                group, load = waiting.setdefault(family, ([], _Load()))
                group.append(ready)
                load.add(ready.prepared, sum(job.model.workload(job) for job in ready.jobs))
                if load.share >= 1:
                    yield waiting.pop(family)[0]
        yield from (group for group, _ in waiting.values())

    def _ready(self, selection: Selection) -> _Ready:
        prepared = self.preparer.prepare(selection.settings)
        jobs = prepared.jobs(selection.settings, selection.trials, self.shard)
        return _Ready(selection, prepared, jobs)

    def _fit_group(self, group: list[_Ready], pruner: MedianPruner | None) -> Iterator[Result]:
        for fitted in isolating(partial(self._fit_untried, pruner=pruner), group):
            if isinstance(fitted, Failure):
                yield from self._store(failed(fitted.item.selection, fitted.trace))
            else:
                self._tried.add(fitted.selection.entry.key)
                self._unstored.append(fitted)
                share = max(fitted.seconds / _BATCH_SECONDS, 1 / _BATCH_SELECTIONS)
                self._unstored_load.add(fitted.prepared, share)
        if group[0].fits_together or self._unstored_load.share >= 1:
            yield from self._store()

    def _fit_untried(
        self, group: Sequence[_Ready], pruner: MedianPruner | None
    ) -> list[FittedSelection]:
        """The runner may have tried some of them meanwhile, to see whether a fault is shared."""
        group = [own for own in group if own.selection.entry.key not in self._tried]
        if not group:
            return []
        jobs = [job for own in group for job in own.jobs]
        owners = {job.trial: own.selection for own in group for job in own.jobs}
        self._warm_up(jobs[0])
        start = time.perf_counter()
        calls = [jobs] if group[0].fits_together else [[job] for job in jobs]
        fits = iter([fit for call in calls for fit in self._call(call, owners, pruner)])
        seconds = (time.perf_counter() - start) / len(group)
        return [
            FittedSelection(
                own.selection, own.prepared, own.jobs, [next(fits) for _ in own.jobs], seconds
            )
            for own in group
        ]

    def _call(
        self, jobs: list[Job], owners: dict[int, Selection], pruner: MedianPruner | None
    ) -> list[Fit]:
        monitor = self._monitor({job.trial: owners[job.trial] for job in jobs}, pruner)
        model = jobs[0].model
        fits = model.fit_together(jobs, monitor) if len(jobs) > 1 else [model.fit(jobs[0], monitor)]
        monitor.progress(1)
        return fits

    def _monitor(self, by_trial: dict[int, Selection], pruner: MedianPruner | None) -> FitMonitor:
        return FitMonitor(self.folder, by_trial, self.advance, self.listener, pruner, self._told)

    def _warm_up(self, job: Job) -> None:
        kind = type(job.model), job.model.fits_together(job), job.problem.x_train.dtype
        if kind not in self._warmed:
            job.model.warm_up(job)
            self._warmed.add(kind)

    def _store(self, *failures: Packed) -> list[Result]:
        """Score and write what is fitted. Returns the failures among all that it wrote."""
        packed = [*failures]
        for own in isolating(score, self._unstored) if self._unstored else ():
            packed.append(
                failed(own.item.selection, own.trace) if isinstance(own, Failure) else own
            )
        self._unstored, self._unstored_load = [], _Load()
        results = [own.result for own in packed]
        if packed:
            self.batches.write(packed)
            self._tried.update(own.entry.key for own in results)
            remove_checkpoints(self.folder, {own.entry.key for own in results if own.selected})
        return [own for own in results if own.status == "failed"]
