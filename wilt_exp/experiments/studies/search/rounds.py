"""A search's course: ask for some candidates, fit them together, tell the results."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from wilt_exp.base.arrays import Floats
from wilt_exp.base.errors import UserError
from wilt_exp.config.sweep import Arm
from wilt_exp.experiments.plan import Plan, Selection
from wilt_exp.experiments.pruning import MedianPruner
from wilt_exp.experiments.ranking import mean_of
from wilt_exp.experiments.runner import Runner
from wilt_exp.experiments.studies.search.advisor import Advisor, Suggestion
from wilt_exp.experiments.studies.search.space import add_candidate
from wilt_exp.record.batches import FAILED, FINISHED, PRUNED, Outcome


@dataclass(kw_only=True)
class Rounds:
    plan: Plan
    advisor: Advisor
    arms: Sequence[Arm]
    runner: Runner
    metric: str
    val_seeds: int
    prunes: bool
    candidates: int = 0
    _finished_curves: list[Floats] = field(default_factory=list)

    @property
    def _curve(self) -> str:
        return "val/loss" if self.metric == "loss" else "val/macro_f1"

    def run(self, size: int) -> bool:
        """One round. False when there was nothing new to ask for."""
        self.advisor.start_round()
        asked: dict[Suggestion, list[Selection]] = {}
        while len(asked) < size and (new := self.advisor.ask()):
            asked[new] = add_candidate(
                self.plan, self.arms, new.arm, new.values, self.candidates, self.val_seeds
            )
            self.candidates += 1
        selections = [selection for own in asked.values() for selection in own]
        self._check_replay(selections)
        pruner = MedianPruner.after(self._curve, self._finished_curves)
        # Later suggestions rest on this round's failures, so only the last round can be retried.
        is_last = len(self.plan.selections) not in self.runner.batches.outcomes
        self.runner.run(selections, pruner, retry=is_last)
        for suggestion, own in asked.items():
            self._tell(suggestion, [self.runner.batches.outcomes[s.number] for s in own])
        return len(asked) == size

    def _tell(self, suggestion: Suggestion, outcomes: Sequence[Outcome]) -> None:
        statuses = {outcome.status for outcome in outcomes}
        value = np.nan if FAILED in statuses else mean_of(outcomes, "val", self.metric)
        self.advisor.tell(suggestion, value, pruned=PRUNED in statuses)
        if self.prunes and statuses == {FINISHED}:
            curves = self.runner.batches.curves([outcome.selection for outcome in outcomes])
            if self._curve in curves.column_names and len(curves):
                starts = np.flatnonzero(curves["epoch"].to_numpy() == 0)[1:]
                self._finished_curves += np.split(curves[self._curve].to_numpy(), starts)

    def _check_replay(self, selections: Sequence[Selection]) -> None:
        for selection in selections:
            recorded = self.runner.batches.outcomes.get(selection.number)
            if recorded and (recorded.arm, recorded.changes) != (selection.arm, selection.changes):
                raise UserError(
                    "Optuna now suggests other configs than this search recorded. Resume with the "
                    "versions in its manifest.json, or choose another out."
                )
