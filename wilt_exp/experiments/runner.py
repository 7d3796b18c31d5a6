"""Seeing to it that a record has a result for each selection."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from wilt_exp.experiments.failures import SharedFault, report_failure
from wilt_exp.experiments.measuring import measure
from wilt_exp.experiments.plan import Selection
from wilt_exp.experiments.preparation import Preparer
from wilt_exp.experiments.pruning import MedianPruner
from wilt_exp.models.saved import Model
from wilt_exp.record.batches import Batches, Packed
from wilt_exp.record.models import model_parts
from wilt_exp.record.results import Result

_PROBES = 5


class Executor(Protocol):
    """Where selections are fitted: in this process, or on a cluster."""

    def fit(self, selections: Sequence[Selection], pruner: MedianPruner | None) -> Iterator[Result]:
        """Store their results, and yield the failures."""


@dataclass(kw_only=True)
class Runner:
    folder: Path
    batches: Batches
    preparer: Preparer
    executor: Executor
    advance: Callable[[float], None]
    """Moves the progress bar on by a number of trials."""
    _numbers: dict[str, list[int]] = field(default_factory=dict)
    _taken: set[int] = field(default_factory=set)
    _counter: Iterator[int] = field(default_factory=itertools.count)

    def __post_init__(self) -> None:
        self._keep_numbers([own for own in self.batches.results.values() if own.selected])

    def run(
        self,
        selections: Sequence[Selection],
        pruner: MedianPruner | None = None,
        *,
        retry: bool = True,
    ) -> list[Result]:
        """Fit what is missing. With `retry`, that includes what failed in an earlier run."""
        pending = []
        for selection in self.numbered(selections):
            stored = self.batches.results.get(selection.entry.key)
            if stored is None or (retry and stored.status == "failed"):
                pending.append(selection)
            else:
                self._add_missing_test(selection, stored)
                self.advance(len(selection.trials))
        for failure in self.executor.fit(pending, pruner) if pending else ():
            report_failure(self.folder, failure)
            self._stop_if_shared(pending, pruner)
        return [self.batches.results[own.entry.key].planned_as(own.entry) for own in selections]

    def numbered(self, selections: Sequence[Selection]) -> list[Selection]:
        """Stored trials keep their numbers, and the others take the lowest that are free.

        So an interruption changes no number, and a sweep that grows only adds some.
        """
        stored = self.batches.results
        self._keep_numbers([stored[s.entry.key] for s in selections if s.entry.key in stored])
        free = (number for number in self._counter if number not in self._taken)
        numbered = []
        for selection in selections:
            if (key := selection.entry.key) not in self._numbers:
                self._numbers[key] = list(itertools.islice(free, len(selection.trials)))
            trials = dict(zip(self._numbers[key], selection.trials.values(), strict=True))
            numbered.append(replace(selection, trials=trials))
        return numbered

    def _keep_numbers(self, results: Sequence[Result]) -> None:
        for result in results:
            self._numbers[result.entry.key] = [trial.number for trial in result.trials]
            self._taken.update(self._numbers[result.entry.key])

    def _add_missing_test(self, selection: Selection, stored: Result) -> None:
        is_missing = (
            stored.selected and stored.model.data.test and "test" not in stored.model.metrics
        )
        if not (is_missing and "test" in selection.entry.tested):
            return
        prepared = self.preparer.prepare(selection.settings)
        # Any code that the model needs was named by this very command.
        model = Model.from_parts(model_parts(self.batches, stored), trust_code=True)
        (test,) = measure(prepared, "test", [model])
        assert test.predictions is not None
        tested = replace(stored.model, metrics=stored.model.metrics | {"test": test.metrics})
        result = replace(stored, selected=tested)
        trials = self.batches.trials([stored])
        self.batches.write([Packed(result, trials, prepared.packed, {"test": test.predictions})])

    def _stop_if_shared(self, pending: Sequence[Selection], pruner: MedianPruner | None) -> None:
        """Try a few selections from all over the plan, and give up if they all fail alike."""
        results = self.batches.results.values()
        for place in np.linspace(len(pending) - 1, 0, _PROBES, dtype=int):
            if any(own.selected for own in results):
                return
            for failure in self.executor.fit([pending[place]], pruner):
                report_failure(self.folder, failure)
        causes = {None if own.selected else own.cause for own in results}
        if len(results) >= _PROBES and len(causes) == 1 and None not in causes:
            raise SharedFault("Trials from all over the plan failed alike, so it was stopped.")
