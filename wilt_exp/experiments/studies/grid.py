"""A single run, or a sweep that ranks its configurations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import ClassVar

import numpy as np

from wilt_exp.base.arrays import Floats, Keys
from wilt_exp.base.charts import spread_chart
from wilt_exp.base.elements import Cell, Element, Table
from wilt_exp.base.hydra_text import title
from wilt_exp.config.settings import Settings
from wilt_exp.config.sweep import Arm
from wilt_exp.evaluation.metrics import TITLES, defined_mean
from wilt_exp.experiments.plan import Plan, folds_of, settled_val
from wilt_exp.experiments.ranking import (
    badness,
    grouped,
    leagues,
    mean_of,
    ranking_metric,
    spread,
    values_of,
)
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.sizes import SIZE, grown_sizes, larger_sizes_advice, size_elements
from wilt_exp.experiments.study import Conclusion, Study
from wilt_exp.record.results import Result
from wilt_exp.record.sweep import unseeded

_CHARTED_CONFIGURATIONS = 25


@dataclass(frozen=True, eq=False)
class _Run:
    """One arm: a single split, or all folds and then a fit on every row."""

    labels: Keys
    assessed: list[Result]
    kept: Result
    test_accuracy: float


Configuration = list[_Run]
"""Runs that differ only in their seeds."""


@dataclass(frozen=True)
class _Standing:
    """A configuration's line in `ranking` of the summary."""

    keys: Keys
    runs: int
    val_mean: float
    val_sd: float
    test_accuracy_mean: float
    test_accuracy_sd: float


@dataclass(frozen=True, kw_only=True)
class GridStudy(Study):
    sweeps: ClassVar[bool] = False

    def plan(self, plan: Plan) -> None:
        ranking_metric(self.metric, (arm.settings for arm in plan.arms))
        for arm in plan.arms:
            for place, fold in folds_of(arm.settings):
                plan.add(arm, fold, place=place)
            if arm.settings.split.pools_folds:
                every_row: Keys = {"split.folds": None, "split.test": 0.0}
                plan.add(arm, every_row | settled_val(arm.settings, ranked=False))

    def conclude(self, results: Results) -> Conclusion | None:
        runs, arms = _runs(results), results.plan.arms
        if not runs:
            return None
        metric = ranking_metric(self.metric, (arm.settings for arm in arms))
        # Another split validates on this one's test rows, so only its own runs may choose.
        rivals = grouped(runs, lambda run: tuple(r.model.row_keys["test"] for r in run.assessed))[0]
        folds = range(len(rivals[0].assessed))
        kept = _best(rivals, folds, metric).kept
        assessed = [_best(rivals, [fold], metric).assessed[fold] for fold in folds]
        sizes = size_elements(kept, results.settings(kept))
        on_size = self._size_sentences(kept, results.settings(kept))
        if len(arms) == 1:
            return Conclusion(kept=kept, folds=assessed, answer=on_size, elements=sizes)
        ranked = leagues(grouped(runs, _name), _assessed, metric)
        standings = [[_standing(own, metric) for own in league] for league in ranked]
        return Conclusion(
            kept=kept,
            folds=assessed,
            answer=[
                *_answer(ranked, metric),
                *_choice(ranked[0], rivals, results.arm(kept)),
                *on_size,
            ],
            elements=[
                *(own for league in ranked for own in _league_elements(league, metric)),
                *sizes,
            ],
            found={"ranking": {"metric": metric, "leagues": standings}},
        )

    def _size_sentences(self, kept: Result, settings: Settings) -> list[str]:
        sizes, trial = grown_sizes(settings), kept.best_trial
        if len(sizes) < 2 or trial is None or trial.changes[SIZE] != sizes[-1]:
            return []
        lead = f"The selected size, {sizes[-1]} neurons, is the largest that was tried"
        return [larger_sizes_advice(lead, settings)]


def _best(runs: Sequence[_Run], folds: Sequence[int], metric: str) -> _Run:
    """On the validation rows of these folds: the best configuration, and then its best seed."""

    def on_these_folds(some: Sequence[_Run]) -> list[Result]:
        return [run.assessed[fold] for run in some for fold in folds]

    configuration = leagues(grouped(runs, _name), on_these_folds, metric)[0][0]
    return leagues(configuration, lambda run: on_these_folds([run]), metric)[0][0]


def _runs(results: Results) -> list[_Run]:
    """Those of the arms that have all their results."""
    runs, planned = [], Counter(own.entry.arm for own in results.plan.selections)
    for own in grouped(results.finished, lambda result: result.entry.arm):
        if len(own) == planned[own[0].entry.arm]:
            assessed = own[:-1] or own
            accuracy = results.pooled_metrics(assessed).get("accuracy", np.nan)
            runs.append(_Run(results.arm(own[0]).labels, assessed, own[-1], accuracy))
    return runs


def _name(run: _Run) -> str:
    return title(unseeded(run.labels)) or "this configuration"


def _assessed(configuration: Configuration) -> list[Result]:
    return [result for run in configuration for result in run.assessed]


def _validation(configuration: Configuration, metric: str) -> Floats:
    return np.array([mean_of(run.assessed, "val", metric) for run in configuration])


def _standing(configuration: Configuration, metric: str) -> _Standing:
    val = _validation(configuration, metric)
    test = np.array([run.test_accuracy for run in configuration])
    return _Standing(
        keys=unseeded(configuration[0].labels),
        runs=len(configuration),
        val_mean=float(defined_mean(val, axis=0)),
        val_sd=spread(val),
        test_accuracy_mean=float(defined_mean(test, axis=0)),
        test_accuracy_sd=spread(test),
    )


def _is_ranked(league: Sequence[Configuration], metric: str) -> bool:
    return bool(np.isfinite(badness(_assessed(league[0]), metric)))


def _league_elements(league: Sequence[Configuration], metric: str) -> list[Element]:
    data, ranked = league[0][0].assessed[0].model.data, _is_ranked(league, metric)
    columns = [
        "rank",
        "configuration",
        "runs",
        f"val {TITLES[metric]}",
        "sd",
        "test accuracy",
        "sd",
    ]
    rows: list[list[Cell]] = [
        [rank if ranked else "", _name(own[0]), *astuple(_standing(own, metric))[1:]]
        for rank, own in enumerate(league, 1)
    ]
    if all(len(configuration) == 1 for configuration in league):
        columns, rows = (
            [columns[n] for n in (0, 1, 3, 5)],
            [[r[n] for n in (0, 1, 3, 5)] for r in rows],
        )
    heading = f"{data.name}, {data.val:,} validation rows"
    table = Table(f"Configurations on {heading}", columns, rows, "Test scores never rank.")
    if not ranked:
        return [table]
    shown = {_name(c[0]): _validation(c, metric) for c in league[:_CHARTED_CONFIGURATIONS]}
    return [spread_chart(f"Each run on {heading}", shown, f"validation {TITLES[metric]}"), table]


def _answer(ranked: Sequence[Sequence[Configuration]], metric: str) -> list[str]:
    if not _is_ranked(ranked[0], metric):
        return [
            "Without validation rows nothing is ranked; the first configuration's model is kept."
        ]
    sentences = []
    for league in ranked[:4]:
        assessed = _assessed(league[0])
        value = defined_mean(values_of(assessed, "val", metric), axis=0)
        sentences.append(
            f"On {assessed[0].model.data.name}, {_name(league[0][0])} has "
            f"{'the best' if len(league) > 1 else 'a'} mean validation {TITLES[metric]}"
            f"{',' if len(league) > 1 else ' of'} {value:.4f}.{_runner_up(league, metric)}"
        )
    if len(ranked) > 1:
        sentences.append(
            f"There are {len(ranked)} sets of validation rows, which are not ranked against each "
            "other. The kept model is the best on the first."
        )
    return sentences


def _runner_up(league: Sequence[Configuration], metric: str) -> str:
    """Whether the lead means anything."""
    if len(league) == 1:
        return ""
    best, second = (_standing(own, metric) for own in league[:2])
    gap = abs(best.val_mean - second.val_mean)
    if np.isnan(gap):
        return ""
    if gap == 0:
        return f" {_name(league[1][0])} ties with it."
    is_close = gap < np.fmax(best.val_sd, second.val_sd)
    close = ", a gap smaller than the standard deviation between seeds" * bool(is_close)
    return f" Next is {_name(league[1][0])} with {second.val_mean:.4f}{close}."


def _choice(league: Sequence[Configuration], rivals: Sequence[_Run], kept: Arm) -> list[str]:
    sentences = []
    if len(rivals) < sum(map(len, league)):
        sentences.append(
            f"The kept model, {kept.name}, was chosen on the first split alone, because the other "
            "splits validate on its test rows."
        )
    if len(rivals) > 1 and len(rivals[0].assessed) > 1:
        sentences.append(
            "Each fold chose on its own validation rows, so the pooled result includes the cost "
            "of choosing."
        )
    return sentences


STUDY = GridStudy
