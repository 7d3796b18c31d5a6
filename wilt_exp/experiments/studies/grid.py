"""A single run, or a sweep that ranks its configurations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from wilt_exp.base.arrays import Floats, Json
from wilt_exp.base.charts import spread_chart
from wilt_exp.base.elements import Cell, Element, Table
from wilt_exp.base.keys import SEED_KEYS
from wilt_exp.config.sweep import Arm, title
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
from wilt_exp.experiments.sizes import size_elements
from wilt_exp.experiments.study import Conclusion, Study
from wilt_exp.record.batches import FINISHED, Outcome

_CHARTED_CONFIGURATIONS = 25


@dataclass(frozen=True, eq=False)
class _Run:
    """One arm: a single split, or all folds and then a fit on every row."""

    labels: Json
    assessed: list[Outcome]
    kept: Outcome
    test: Json


Configuration = list[_Run]
"""Runs that differ only in their seeds."""


@dataclass(frozen=True, kw_only=True)
class GridStudy(Study):
    sweeps: ClassVar[bool] = False

    def plan(self, arms: Sequence[Arm]) -> Plan:
        ranking_metric(self.metric, (arm.settings for arm in arms))
        plan = Plan()
        for number, arm in enumerate(arms):
            settings = arm.settings
            val = settled_val(settings, ranked=len(arms) > 1)
            for place, fold in folds_of(settings):
                plan.add(number, arm.labels, settings, val | fold, place)
            if settings.split.pools_folds:
                whole = {"split.folds": None, "split.test": 0.0} | settled_val(
                    settings, ranked=False
                )
                plan.add(number, arm.labels, settings, whole, {})
        return plan

    def conclude(self, results: Results) -> Conclusion | None:
        runs = _runs(results)
        if not runs:
            return None
        metric = ranking_metric(self.metric, (arm.settings for arm in results.arms))
        # Another split validates on this one's test rows, so only its own runs may choose.
        rivals = grouped(runs, lambda run: tuple(o.row_keys["test"] for o in run.assessed))[0]
        folds = range(len(rivals[0].assessed))
        kept = _best(rivals, folds, metric).kept
        assessed = [_best(rivals, [fold], metric).assessed[fold] for fold in folds]
        if len(results.arms) == 1:
            return Conclusion(kept=kept, assessed=assessed, elements=size_elements(kept, results))
        ranked = leagues(grouped(runs, _name), _assessed, metric)
        tables = [element for league in ranked for element in _league_elements(league, metric)]
        return Conclusion(
            kept=kept,
            assessed=assessed,
            answer=[*_answer(ranked, metric), *_choice(ranked[0], rivals, results.arms[kept.arm])],
            elements=[*tables, *size_elements(kept, results)],
            summary={"ranking": _ranking(ranked, metric)},
        )


def _best(runs: Sequence[_Run], folds: Sequence[int], metric: str) -> _Run:
    """On the validation rows of these folds: the best configuration, and then its best seed."""

    def outcomes(some: Sequence[_Run]) -> list[Outcome]:
        return [run.assessed[fold] for run in some for fold in folds]

    configuration = leagues(grouped(runs, _name), outcomes, metric)[0][0]
    return leagues(configuration, lambda run: outcomes([run]), metric)[0][0]


def _runs(results: Results) -> list[_Run]:
    runs = []
    for outcomes in grouped(results.outcomes, lambda outcome: outcome.arm):
        if all(outcome.status == FINISHED for outcome in outcomes):
            assessed, labels = outcomes[:-1] or outcomes, results.arms[outcomes[0].arm].labels
            runs.append(_Run(labels, assessed, outcomes[-1], results.pooled_metrics(assessed)))
    return runs


def _keys(run: _Run) -> Json:
    return {key: value for key, value in run.labels.items() if key not in SEED_KEYS}


def _name(run: _Run) -> str:
    return title(_keys(run)) or "this configuration"


def _assessed(configuration: Configuration) -> list[Outcome]:
    return [outcome for run in configuration for outcome in run.assessed]


def _validation(configuration: Configuration, metric: str) -> Floats:
    return np.array([mean_of(run.assessed, "val", metric) for run in configuration])


def _figures(configuration: Configuration, metric: str) -> Json:
    val = _validation(configuration, metric)
    test = np.array([run.test.get("accuracy") for run in configuration], float)
    return {
        "runs": len(configuration),
        "val_mean": float(defined_mean(val, axis=0)),
        "val_sd": spread(val),
        "test_accuracy_mean": float(defined_mean(test, axis=0)),
        "test_accuracy_sd": spread(test),
    }


def _is_ranked(league: Sequence[Configuration], metric: str) -> bool:
    return bool(np.isfinite(badness(_assessed(league[0]), metric)))


def _ranking(ranked: Sequence[Sequence[Configuration]], metric: str) -> Json:
    return {
        "metric": metric,
        "leagues": [[{"keys": _keys(c[0]), **_figures(c, metric)} for c in own] for own in ranked],
    }


def _league_elements(league: Sequence[Configuration], metric: str) -> list[Element]:
    data, ranked = league[0][0].assessed[0].data, _is_ranked(league, metric)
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
        [rank if ranked else "", _name(own[0]), *_figures(own, metric).values()]
        for rank, own in enumerate(league, 1)
    ]
    if all(len(configuration) == 1 for configuration in league):
        columns, rows = (
            [columns[n] for n in (0, 1, 3, 5)],
            [[r[n] for n in (0, 1, 3, 5)] for r in rows],
        )
    heading = f"{data['name']}, {data['val']:,} validation rows"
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
        outcomes = _assessed(league[0])
        value = defined_mean(values_of(outcomes, "val", metric), axis=0)
        sentences.append(
            f"On {outcomes[0].data['name']}, {_name(league[0][0])} has "
            f"{'the best' if len(league) > 1 else 'a'} mean validation {TITLES[metric]}"
            f"{',' if len(league) > 1 else ' of'} {value:.4f}."
        )
    if len(ranked) > 1:
        sentences.append(
            f"There are {len(ranked)} sets of validation rows, which are not ranked against each "
            "other. The kept model is the best on the first."
        )
    return sentences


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
