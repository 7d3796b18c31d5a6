"""`study=search`: Optuna chooses the configs. Test rows score only the winner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from wilt_exp.arrays import Floats, Json
from wilt_exp.config.composer import Composer
from wilt_exp.config.overrides import Axis, parse, unknown_key
from wilt_exp.config.settings import Settings, check_settings
from wilt_exp.config.sweep import Arm, expand, title
from wilt_exp.documents import assigned
from wilt_exp.errors import UserError
from wilt_exp.evaluation.metrics import LOWER_IS_BETTER, TITLES
from wilt_exp.experiments.plan import Plan, Selection, folds_of, settled_val
from wilt_exp.experiments.pruning import MedianPruner
from wilt_exp.experiments.ranking import badness, grouped, mean_of, ranking_metric
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.runner import Runner
from wilt_exp.experiments.studies.search.space import Dimension, dimension
from wilt_exp.experiments.studies.search.views import rounded_title, search_blocks
from wilt_exp.experiments.study import Conclusion, Study
from wilt_exp.sections import Count, Texts
from wilt_exp.tracking.batches import FAILED, FINISHED, PRUNED, Outcome
from wilt_exp.tracking.writer import write_text

if TYPE_CHECKING:
    from wilt_exp.experiments.studies.search.advisor import Advisor

JOURNAL = "optuna.journal"
_SMALL_DATA, _VAL_SEEDS = 5000, 5
_SLOW_SHARE = 0.05
"""A candidate that fills this share of a batch is fitted alone, so that each informs the next."""


@dataclass(frozen=True, kw_only=True)
class Search(Study):
    trials: Count
    sampler: Literal["tpe", "random"]
    space: Texts
    val_seeds: Count | None
    batch: Count | None
    prune: bool

    def arms_of(self, composer: Composer, axes: Sequence[Axis]) -> list[Arm]:
        """Swept config groups become arms, among which Optuna chooses too."""
        typed = [axis for axis in axes if axis.sweeps and not axis.is_group]
        arms = expand(composer, [axis for axis in axes if axis not in typed], self.arms)
        spaces = [_space(arm, typed, axes) for arm in arms]
        for axis in typed:
            if not any(axis.text in space for space in spaces):
                raise unknown_key(axis.key, arms[0].config)
        if len(arms) == 1 and not spaces[0]:
            raise UserError("study=search has nothing to search. Sweep a key: KEY='interval(0,1)'.")
        return [
            replace(arm, config=assigned(arm.config, "study.space", space))
            for arm, space in zip(arms, spaces, strict=True)
        ]

    def plan(self, arms: Sequence[Arm]) -> Plan:
        """The edges of the space, which are checked before any fit. `run` makes the real plan."""
        plan = Plan()
        for number, arm in enumerate(arms):
            edges = [{own.key: value} for own in _dimensions(arm) for value in own.extremes]
            for values in [{}, *edges]:
                _add(plan, number, arm, values, candidate=0, val_seeds=1)
        self._metric(plan)
        return plan

    def run(self, plan: Plan, arms: Sequence[Arm], runner: Runner) -> Plan:
        from wilt_exp.experiments.studies.search.advisor import Advisor, quietly

        metric, val_seeds, slow = self._metric(plan), *self._effort(plan, runner)
        spaces = {arm.name: _dimensions(arm) for arm in arms}
        runner.expect(self.trials * val_seeds)
        with quietly():
            advisor = Advisor(
                spaces, self.sampler, arms[0].settings.seed, minimise=metric in LOWER_IS_BETTER
            )
            rounds = _Rounds(advisor, arms, runner, metric, val_seeds, self.prune and slow)
            try:
                while (left := self.trials - rounds.candidates) and rounds.run(
                    min(left, self._round_size(rounds.candidates, slow))
                ):
                    pass
            finally:
                write_text(runner.folder / JOURNAL, advisor.journal())
        return rounds.plan

    def conclude(self, results: Results) -> Conclusion | None:
        from wilt_exp.experiments.studies.search.advisor import importances, quietly

        metric = self._metric(self.plan(results.arms))
        candidates = grouped(results.outcomes, lambda outcome: outcome.place["candidate"])
        finished = [own for own in candidates if all(o.status == FINISHED for o in own)]
        if not finished:
            return None
        finished.sort(key=lambda outcomes: badness(outcomes, metric))
        ranked = [_described(outcomes, results.arms, metric) for outcomes in finished]
        with quietly():
            importance = importances((results.folder / JOURNAL).read_text())
        winner = finished[0][0]
        results.test(winner)
        pruned = sum(any(o.status == PRUNED for o in own) for own in candidates)
        counts = {"candidates": len(candidates), "pruned": pruned, "val_seeds": len(finished[0])}
        return Conclusion(
            kept=winner,
            assessed=[winner],
            answer=[*self._answer(ranked[0], metric, **counts), *_most_important(importance)],
            blocks=search_blocks(ranked, metric, importance),
            summary={
                "search": {"metric": metric, "best": ranked[0], "importance": importance} | counts
            },
        )

    def _metric(self, edges: Plan) -> str:
        return ranking_metric(self.metric, (selection.settings for selection in edges.selections))

    def _effort(self, edges: Plan, runner: Runner) -> tuple[int, bool]:
        """The validation draws of a candidate, and whether its fits are slow."""
        bases = [own[0] for own in grouped(edges.selections, lambda selection: selection.arm)]
        # On one thread, so that the course of the search does not depend on their number.
        tasks = [
            runner.bench.task(replace(s, settings=s.settings.changed({"trainer.threads": 1})))
            for s in bases
        ]
        if len({task.prepared.row_keys["val"] for task in tasks}) > 1:
            raise UserError(
                "These choices lead to different validation rows, so a search cannot rank them. "
                "Give data, split and cleaning=tukey_global a search each."
            )
        val_seeds = self.val_seeds or (
            _VAL_SEEDS if len(tasks[0].prepared.dataset.y) <= _SMALL_DATA else 1
        )
        share = max(job.model.batch_share(job) for task in tasks for job in task.jobs)
        return val_seeds, share >= _SLOW_SHARE

    def _round_size(self, done: int, slow: bool) -> int:
        """Rounds grow as the search does: a population of fits costs little more than one."""
        return self.batch or (1 if slow else min(max(8, done // 5), 128))

    def _answer(
        self, best: Json, metric: str, candidates: int, pruned: int, val_seeds: int
    ) -> list[str]:
        return [
            f"The best of {candidates:,} candidates{f' ({pruned} pruned)' * bool(pruned)} is "
            f"{rounded_title(best['keys'])}, with validation {TITLES[metric]} {best['value']:.4f}"
            f"{f', the mean of {val_seeds} draws of the validation rows' * (val_seeds > 1)}.",
            *["The search ended early, as it found no untried config."]
            * (candidates < self.trials),
        ]


class _Rounds:
    """Ask for some candidates, fit them together, tell the results."""

    def __init__(
        self,
        advisor: "Advisor",
        arms: Sequence[Arm],
        runner: Runner,
        metric: str,
        val_seeds: int,
        prunes: bool,
    ) -> None:
        self.plan, self.candidates = Plan(), 0
        self._advisor, self._arms, self._runner = advisor, arms, runner
        self._metric, self._val_seeds, self._prunes = metric, val_seeds, prunes
        self._curve = "val/loss" if metric == "loss" else "val/macro_f1"
        self._finished_curves: list[Floats] = []

    def run(self, size: int) -> bool:
        """False when there was nothing new to ask for."""
        asked = []
        while len(asked) < size and (new := self._advisor.ask()):
            own = _add(
                self.plan,
                new.arm,
                self._arms[new.arm],
                new.values,
                self.candidates,
                self._val_seeds,
            )
            asked.append((new, own))
            self.candidates += 1
        selections = [selection for _, own in asked for selection in own]
        self._check_replay(selections)
        self._runner.run(
            selections, MedianPruner.after(self._curve, self._finished_curves), retry=False
        )
        for suggestion, own in asked:
            outcomes = [self._runner.batches.outcomes[selection.number] for selection in own]
            statuses = {outcome.status for outcome in outcomes}
            value = np.nan if FAILED in statuses else mean_of(outcomes, "val", self._metric)
            self._advisor.tell(suggestion, value, pruned=PRUNED in statuses)
            if self._prunes and statuses == {FINISHED}:
                self._keep_curves(outcomes)
        return len(asked) == size

    def _check_replay(self, selections: Sequence[Selection]) -> None:
        for selection in selections:
            recorded = self._runner.batches.outcomes.get(selection.number)
            if recorded and (recorded.arm, recorded.changes) != (selection.arm, selection.changes):
                raise UserError(
                    "Optuna now suggests other configs than this search recorded. Resume with the "
                    "versions in its manifest.json, or choose another out."
                )

    def _keep_curves(self, outcomes: Sequence[Outcome]) -> None:
        curves = self._runner.batches.curves([outcome.selection for outcome in outcomes])
        if self._curve in curves.column_names and len(curves):
            starts = np.flatnonzero(curves["epoch"].to_numpy() == 0)[1:]
            self._finished_curves += np.split(curves[self._curve].to_numpy(), starts)


def _most_important(importance: dict[str, float]) -> list[str]:
    shares = ", ".join(f"{key} {share:.0%}" for key, share in list(importance.items())[:4])
    return [f"Parameter importance: {shares}."] * (len(importance) > 1)


def _space(arm: Arm, typed: Sequence[Axis], every: Sequence[Axis]) -> list[str]:
    """The typed sweeps; else `study.space`; else the model's own, less the keys that were set."""
    axes = typed or parse(arm.config["study"]["space"])
    if not axes:
        fixed = {axis.key for axis in every}
        defaults = arm.settings.model.search_space
        axes = parse([f"{key}={sweep}" for key, sweep in defaults.items() if key not in fixed])
    return [a.text for a in axes if a.text.startswith("+") or arm.template.has(a.key)]


def _dimensions(arm: Arm) -> Sequence[Dimension]:
    return [dimension(axis) for axis in parse(arm.config["study"]["space"])]


def _add(
    plan: Plan, number: int, arm: Arm, values: Json, candidate: int, val_seeds: int
) -> list[Selection]:
    settings: Settings = check_settings(arm.template.configured(values))
    changes = settled_val(settings, ranked=True) | folds_of(settings)[0][1]
    if settings.split.val == 0:
        raise UserError("study=search ranks on validation rows. Set split.val above 0.")
    draws = [{"split.val_seed": settings.split.val_seed + draw} for draw in range(val_seeds)]
    place = {"candidate": candidate}
    return [
        plan.add(number, arm.labels, settings, changes | own, place, (), values) for own in draws
    ]


def _described(outcomes: Sequence[Outcome], arms: Sequence[Arm], metric: str) -> Json:
    first = outcomes[0]
    searched = {key: value for key, value in first.changes.items() if not key.startswith("split.")}
    return {
        "candidate": first.place["candidate"],
        "keys": arms[first.arm].labels | searched,
        "value": mean_of(outcomes, "val", metric),
    }


STUDY = Search
