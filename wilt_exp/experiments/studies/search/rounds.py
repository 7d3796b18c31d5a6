"""A search's course: ask for some candidates, fit them together, tell the results."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from wilt_exp.base.arrays import Floats
from wilt_exp.base.errors import UserError
from wilt_exp.experiments.plan import Plan, Selection
from wilt_exp.experiments.pruning import MedianPruner
from wilt_exp.experiments.ranking import mean_of
from wilt_exp.experiments.runner import Runner
from wilt_exp.experiments.studies.search.advisor import Advisor, Suggestion
from wilt_exp.experiments.studies.search.space import add_candidate
from wilt_exp.record.results import Result


@dataclass(kw_only=True)
class Rounds:
    plan: Plan
    advisor: Advisor
    runner: Runner
    metric: str
    val_seeds: int
    prunes: bool
    candidates: int = 0
    finished: list[Sequence[Result]] = field(default_factory=list)
    """For each candidate that ran to its end, its draws of the validation rows."""
    has_strayed: bool = False
    """From the recorded course. Its journal is then the only one, and must stay."""
    _finished_curves: list[Floats] = field(default_factory=list)

    @property
    def _curve(self) -> str:
        return "val/loss" if self.metric == "loss" else "val/macro_f1"

    def run(self, size: int) -> bool:
        """One round. False when there was nothing new to ask for."""
        self.advisor.start_round()
        asked: dict[Suggestion, list[Selection]] = {}
        while len(asked) < size and (new := self.advisor.ask()):
            arm = self.plan.arms[new.arm]
            asked[new] = add_candidate(self.plan, arm, new.values, self.candidates, self.val_seeds)
            self.candidates += 1
        selections = [selection for own in asked.values() for selection in own]
        self._check_replay(selections)
        pruner = MedianPruner.after(self._curve, self._finished_curves)
        # Later suggestions rest on this round's failures, so only the last round can be retried.
        stored = sum(len(own.trials) for own in self.runner.batches.results.values())
        results = iter(self.runner.run(selections, pruner, retry=stored <= self.plan.trials))
        for suggestion, own in asked.items():
            self._tell(suggestion, [next(results) for _ in own])
        return len(asked) == size

    def _tell(self, suggestion: Suggestion, draws: Sequence[Result]) -> None:
        statuses = {result.status for result in draws}
        value = np.nan if "failed" in statuses else mean_of(draws, "val", self.metric)
        self.advisor.tell(suggestion, value, pruned="pruned" in statuses)
        if statuses != {"finished"}:
            return
        self.finished.append(draws)
        if self.prunes:
            curves = self.runner.batches.curves(draws)
            if self._curve in curves.column_names and len(curves):
                starts = np.flatnonzero(curves["epoch"].to_numpy() == 0)[1:]
                self._finished_curves += np.split(curves[self._curve].to_numpy(), starts)

    def _check_replay(self, selections: Sequence[Selection]) -> None:
        """If other results hold these trial numbers, the search has taken another course."""
        for planned, numbered in zip(selections, self.runner.numbered(selections), strict=True):
            if planned.trials.keys() != numbered.trials.keys():
                self.has_strayed = True
                raise UserError(
                    "Optuna now suggests other configs than this search recorded. Resume with the "
                    "versions in its manifest.json, or choose another out."
                )
