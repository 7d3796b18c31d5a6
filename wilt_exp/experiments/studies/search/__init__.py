"""`study=search`: Optuna chooses the configs. Test rows score only the winner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import assigned
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Count, Texts
from wilt_exp.config.composer import Composer
from wilt_exp.config.overrides import Axis, unknown_key
from wilt_exp.config.sweep import Arm, expand
from wilt_exp.evaluation.metrics import LOWER_IS_BETTER, TITLES
from wilt_exp.experiments.plan import MOST_TRIALS, Plan
from wilt_exp.experiments.preparation import Preparer
from wilt_exp.experiments.ranking import badness, grouped, mean_of, ranking_metric
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.runner import Runner
from wilt_exp.experiments.studies.search.space import dimensions_of, edges_of, space_of
from wilt_exp.experiments.studies.search.views import rounded_title, search_elements
from wilt_exp.experiments.study import Conclusion, Study
from wilt_exp.record.batches import FINISHED, PRUNED, Outcome
from wilt_exp.record.writer import write_text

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
        spaces = [space_of(arm, typed, axes) for arm in arms]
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
        if self.trials * (self.val_seeds or _VAL_SEEDS) > MOST_TRIALS:
            raise UserError(f"The search has over {MOST_TRIALS:,} fits. Lower study.trials.")
        self._metric(arms)
        return Plan()

    def check(self, plan: Plan, arms: Sequence[Arm], preparer: Preparer) -> None:
        rows = {preparer.task(edge).prepared.row_keys["val"] for edge in edges_of(arms).selections}
        if len(rows) > 1:
            raise UserError(
                "These choices lead to different validation rows, so a search cannot rank them. "
                "Give data, split and cleaning=tukey_global a search each."
            )

    def run(self, plan: Plan, arms: Sequence[Arm], runner: Runner) -> None:
        from wilt_exp.experiments.studies.search.advisor import Advisor, quietly
        from wilt_exp.experiments.studies.search.rounds import Rounds

        metric, slow = self._metric(arms), _is_slow(arms, runner.preparer)
        is_small = len(runner.preparer.dataset(arms[0].settings.data).y) <= _SMALL_DATA
        val_seeds = self.val_seeds or (_VAL_SEEDS if is_small else 1)
        spaces = {arm.name: dimensions_of(arm) for arm in arms}
        runner.expect(self.trials * val_seeds)
        with quietly():
            advisor = Advisor(
                spaces, self.sampler, arms[0].settings.seed, minimise=metric in LOWER_IS_BETTER
            )
            rounds = Rounds(
                plan=plan,
                advisor=advisor,
                arms=arms,
                runner=runner,
                metric=metric,
                val_seeds=val_seeds,
                prunes=self.prune and (slow or self.batch is not None),
            )
            try:
                while rounds.candidates < self.trials:
                    if not rounds.run(self._round_size(rounds.candidates, slow)):
                        break
            finally:
                write_text(runner.folder / JOURNAL, advisor.journal())

    def conclude(self, results: Results) -> Conclusion | None:
        from wilt_exp.experiments.studies.search.advisor import importances, quietly

        metric = self._metric(results.arms)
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
        search = {
            "metric": metric,
            "best": ranked[0],
            "importance": importance,
            "candidates": len(candidates),
            "pruned": sum(any(o.status == PRUNED for o in own) for own in candidates),
            "val_seeds": len(finished[0]),
        }
        return Conclusion(
            kept=winner,
            assessed=[winner],
            answer=[*self._answer(search), *_fold(winner)],
            elements=search_elements(ranked, metric, importance),
            summary={"search": search},
        )

    def _metric(self, arms: Sequence[Arm]) -> str:
        return ranking_metric(self.metric, (edge.settings for edge in edges_of(arms).selections))

    def _round_size(self, done: int, slow: bool) -> int:
        """Rounds grow as the search does: a population of fits costs little more than one."""
        return min(self.trials - done, self.batch or (1 if slow else min(max(8, done // 5), 128)))

    def _answer(self, search: Json) -> list[str]:
        best, count, importance = search["best"], search["candidates"], search["importance"]
        pruned = f" ({search['pruned']} pruned)" if search["pruned"] else ""
        draws = f", the mean of {search['val_seeds']} draws of the validation rows"
        sentences = [
            f"The best of {count:,} candidates{pruned} is {rounded_title(best['keys'])}, with "
            f"validation {TITLES[search['metric']]} {best['value']:.4f}"
            f"{draws if search['val_seeds'] > 1 else ''}."
        ]
        if count < self.trials:
            sentences.append("The search ended early, as it found no untried config.")
        if len(importance) > 1:
            shares = (f"{key} {share:.0%}" for key, share in list(importance.items())[:4])
            sentences.append(f"Parameter importance: {', '.join(shares)}.")
        return sentences


def _fold(winner: Outcome) -> list[str]:
    first = "The first fold is the test set: a search needs rows that no candidate has seen."
    return [first] if "split.fold" in winner.changes else []


def _is_slow(arms: Sequence[Arm], preparer: Preparer) -> bool:
    """Judged on one thread, so that the course of a search does not depend on their number."""
    bases = (own[0] for own in grouped(edges_of(arms).selections, lambda edge: edge.arm))
    alone = (
        replace(base, settings=base.settings.changed({"trainer.threads": 1})) for base in bases
    )
    return any(
        job.model.batch_share(job) >= _SLOW_SHARE
        for base in alone
        for job in preparer.task(base).jobs
    )


def _described(outcomes: Sequence[Outcome], arms: Sequence[Arm], metric: str) -> Json:
    first = outcomes[0]
    searched = {key: value for key, value in first.changes.items() if not key.startswith("split.")}
    return {
        "candidate": first.place["candidate"],
        "keys": arms[first.arm].labels | searched,
        "value": mean_of(outcomes, "val", metric),
    }


STUDY = Search
