"""`study=search`: Optuna chooses the configs. Test rows score only the winner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from wilt_exp.base.atomic import write_text
from wilt_exp.base.errors import UserError
from wilt_exp.base.hydra_text import rounded_title
from wilt_exp.base.sections import Count, Seed, Texts
from wilt_exp.config.composer import Composer
from wilt_exp.config.overrides import Axis, parse, unknown_key
from wilt_exp.config.sweep import Arm, expand
from wilt_exp.evaluation.metrics import LOWER_IS_BETTER, TITLES
from wilt_exp.experiments.plan import MOST_TRIALS, Plan, Selection
from wilt_exp.experiments.ranking import badness, grouped, mean_of, ranking_metric
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.runner import Runner
from wilt_exp.experiments.studies.search.space import dimensions_of, edges_of, space_of
from wilt_exp.experiments.studies.search.views import Candidate, search_elements
from wilt_exp.experiments.study import Conclusion, Study
from wilt_exp.record.results import Result

JOURNAL = "optuna.journal"
_SMALL_DATA, _VAL_SEEDS = 5000, 5
_SLOW_EFFORT = 0.05
"""A candidate of this effort is fitted alone, so that each informs the next."""


@dataclass(frozen=True, kw_only=True)
class Search(Study):
    trials: Count
    sampler: Literal["tpe", "random"]
    space: Texts
    val_seeds: Count | None
    batch: Count | None
    prune: bool
    sampler_seed: Seed | None = None
    startup_trials: Annotated[int, Field(ge=0)] | None = None
    multivariate: bool | None = None

    grows: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.sampler != "tpe" and self._sampler_options:
            raise UserError(
                "study.startup_trials (n_startup_trials) and study.multivariate apply only to the "
                "tpe sampler. Drop them."
            )

    @property
    def _sampler_options(self) -> dict[str, Any]:
        """By Optuna's names."""
        options = {"n_startup_trials": self.startup_trials, "multivariate": self.multivariate}
        return {name: value for name, value in options.items() if value is not None}

    @property
    def free_keys(self) -> tuple[str, ...]:
        return (*super().free_keys, "trials")

    @property
    def own_overrides(self) -> Sequence[str]:
        return [*super().own_overrides, *self.space]

    def arms_of(self, composer: Composer, axes: Sequence[Axis]) -> list[Arm]:
        """Swept config groups become arms, among which Optuna chooses too."""
        typed = [axis for axis in axes if axis.sweeps and not axis.is_group]
        arms = expand(composer, [axis for axis in axes if axis not in typed], self.arms)
        given = typed or parse(self.space)
        spaces = [space_of(arm, given, axes) for arm in arms]
        for axis in given:
            if not any(axis.text in space for space in spaces):
                raise unknown_key(axis.key, arms[0].template.raw)
        if len(arms) == 1 and not spaces[0]:
            raise UserError("study=search has nothing to search. Sweep a key: KEY='interval(0,1)'.")
        return [
            replace(arm, values=arm.values | {"study.space": space})
            for arm, space in zip(arms, spaces, strict=True)
        ]

    def plan(self, plan: Plan) -> None:
        """The selections are added as Optuna suggests them."""
        if self.trials * (self.val_seeds or _VAL_SEEDS) > MOST_TRIALS:
            raise UserError(f"The search has over {MOST_TRIALS:,} fits. Lower study.trials.")
        self._metric(plan)

    def check(self, plan: Plan) -> None:
        rows = set()
        for edge in edges_of(plan):
            prepared = plan.preparer.prepare(edge.settings)
            prepared.jobs(edge.settings, edge.trials)
            rows.add(prepared.row_keys["val"])
        if len(rows) > 1:
            raise UserError(
                "These choices lead to different validation rows, so a search cannot rank them. "
                "Give data, split and cleaning=tukey_global a search each."
            )

    def examples(self, plan: Plan) -> Sequence[Selection]:
        return edges_of(plan)

    def planned_trials(self, plan: Plan) -> int:
        trials_in_a_selection = min(len(edge.trials) for edge in edges_of(plan))
        return self.trials * self._val_seeds(plan) * trials_in_a_selection

    def run(self, plan: Plan, runner: Runner) -> None:
        from wilt_exp.experiments.studies.search.advisor import Advisor, quietly
        from wilt_exp.experiments.studies.search.rounds import Rounds

        metric, slow = self._metric(plan), _is_slow(plan)
        spaces = {arm.name: dimensions_of(arm) for arm in plan.arms}
        with quietly():
            seed = plan.arms[0].settings.seed if self.sampler_seed is None else self.sampler_seed
            minimise = metric in LOWER_IS_BETTER
            advisor = Advisor(
                spaces, self.sampler, seed, minimise=minimise, **self._sampler_options
            )
            rounds = Rounds(
                plan=plan,
                advisor=advisor,
                runner=runner,
                metric=metric,
                val_seeds=self._val_seeds(plan),
                prunes=self.prune and (slow or self.batch is not None),
            )
            try:
                while rounds.candidates < self.trials:
                    if not rounds.run(self._round_size(rounds.candidates, slow)):
                        break
            finally:
                if not rounds.has_strayed:
                    write_text(runner.folder / JOURNAL, advisor.journal())
        if rounds.finished:
            winner = min(rounds.finished, key=lambda draws: badness(draws, metric))[0]
            runner.run([plan.add_test(winner.entry.key)])

    def conclude(self, results: Results) -> Conclusion | None:
        from wilt_exp.experiments.studies.search.advisor import importances, quietly

        metric = self._metric(results.plan)
        candidates = grouped(results.all, lambda result: result.entry.place["candidate"])
        finished = [own for own in candidates if all(r.status == "finished" for r in own)]
        if not finished:
            return None
        finished.sort(key=lambda draws: badness(draws, metric))
        ranked = [_described(draws, results, metric) for draws in finished]
        with quietly():
            importance = importances((results.folder / JOURNAL).read_text())
        found = _Found(
            metric=metric,
            best=ranked[0],
            importance=importance,
            candidates=len(candidates),
            pruned=sum(any(r.status == "pruned" for r in own) for own in candidates),
            val_seeds=len(finished[0]),
        )
        winner = finished[0][0]
        return Conclusion(
            kept=winner,
            answer=[*self._answer(found), *_ends(results.arm(winner), winner), *_fold(winner)],
            elements=search_elements(ranked, metric, importance),
            found={"search": found},
        )

    def _metric(self, plan: Plan) -> str:
        return ranking_metric(self.metric, (edge.settings for edge in edges_of(plan)))

    def _val_seeds(self, plan: Plan) -> int:
        is_small = len(plan.preparer.dataset(plan.arms[0].settings.data).y) <= _SMALL_DATA
        return self.val_seeds or (_VAL_SEEDS if is_small else 1)

    def _round_size(self, done: int, slow: bool) -> int:
        """Rounds grow as the search does: a population of fits costs little more than one."""
        return min(self.trials - done, self.batch or (1 if slow else min(max(8, done // 5), 128)))

    def _answer(self, found: "_Found") -> list[str]:
        pruned = f" ({found.pruned} pruned)" if found.pruned else ""
        draws = f", the mean of {found.val_seeds} draws of the validation rows"
        sentences = [
            f"The best of {found.candidates:,} candidates{pruned} is "
            f"{rounded_title(found.best.keys)}, with validation {TITLES[found.metric]} "
            f"{found.best.value:.4f}{draws if found.val_seeds > 1 else ''}."
        ]
        if found.candidates < self.trials:
            sentences.append("The search ended early, as it found no untried config.")
        if len(found.importance) > 1:
            shares = (f"{key} {share:.0%}" for key, share in list(found.importance.items())[:4])
            sentences.append(f"Parameter importance: {', '.join(shares)}.")
        return sentences


@dataclass(frozen=True, kw_only=True)
class _Found:
    """`search` in the summary."""

    metric: str
    best: Candidate
    importance: dict[str, float]
    candidates: int
    pruned: int
    val_seeds: int


def _ends(arm: Arm, winner: Result) -> list[str]:
    ends = [
        f"{own.key} at {end:g}"
        for own in dimensions_of(arm)
        if (end := own.end_near(winner.entry.changes[own.key])) is not None
    ]
    advice = "so a better one may lie beyond. To look there, search anew with a wider range"
    return [f"It is close to where the range ends ({', '.join(ends)}), {advice}."] if ends else []


def _fold(winner: Result) -> list[str]:
    first = "The first fold is the test set: a search needs rows that no candidate has seen."
    return [first] if "split.fold" in winner.entry.changes else []


def _is_slow(plan: Plan) -> bool:
    """Judged on one thread, so that the course of a search does not depend on their number."""
    for base, *_ in grouped(edges_of(plan), lambda edge: edge.entry.arm):
        settings = base.settings.for_trial({"trainer.threads": 1})
        jobs = plan.preparer.prepare(settings).jobs(settings, base.trials)
        if any(job.model.workload(job) >= _SLOW_EFFORT for job in jobs):
            return True
    return False


def _described(draws: Sequence[Result], results: Results, metric: str) -> Candidate:
    entry = draws[0].entry
    searched = {key: value for key, value in entry.changes.items() if not key.startswith("split.")}
    keys = results.arm(draws[0]).labels | searched
    return Candidate(entry.place["candidate"], keys, mean_of(draws, "val", metric))


STUDY = Search
