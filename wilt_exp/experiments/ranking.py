"""Ranking on validation rows."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from wilt_exp.base.arrays import Floats
from wilt_exp.base.errors import UserError
from wilt_exp.config.settings import Settings
from wilt_exp.evaluation.metrics import LOWER_IS_BETTER, defined_mean
from wilt_exp.record.results import Result, Side

T = TypeVar("T")
COMMON_METRIC = "macro_f1"


def ranking_metric(asked: str, settings: Iterable[Settings]) -> str:
    """`auto` is the loss where all configs share one, and otherwise a metric that all have."""
    losses = {
        repr((s.loss, s.decision)) if s.model.capabilities.loss and not s.model.averages else None
        for s in settings
    }
    comparable = len(losses) == 1 and None not in losses
    if asked == "loss" and not comparable:
        raise UserError(
            "study.metric=loss cannot rank these configs: their losses or decisions differ, "
            f"or they have no loss. Use a metric such as study.metric={COMMON_METRIC}."
        )
    if asked != "auto":
        return asked
    return "loss" if comparable else COMMON_METRIC


def values_of(results: Sequence[Result], side: Side, metric: str) -> Floats:
    return np.array([result.metric(side, metric) for result in results], float)


def mean_of(results: Sequence[Result], side: Side, metric: str) -> float:
    return float(defined_mean(values_of(results, side, metric), axis=0))


def spread(values: Floats) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.std(ddof=1)) if len(defined) > 1 else np.nan


def badness(results: Sequence[Result], metric: str) -> float:
    """Lower is better, and undefined is worst."""
    mean = mean_of(results, "val", metric)
    return undefined_last(mean if metric in LOWER_IS_BETTER else -mean)


def undefined_last(value: float) -> float:
    """A key for `min` and `sorted`, which leave a NaN wherever it stands."""
    return np.inf if np.isnan(value) else value


def leagues(
    entries: Iterable[T], results_of: Callable[[T], Sequence[Result]], metric: str
) -> list[list[T]]:
    """The entries that share their validation rows, each league with its best first."""
    by_rows: dict[frozenset[str], list[T]] = {}
    for entry in entries:
        rows = frozenset(result.model.row_keys["val"] for result in results_of(entry))
        by_rows.setdefault(rows, []).append(entry)
    return [
        sorted(league, key=lambda entry: badness(results_of(entry), metric))
        for league in by_rows.values()
    ]


def grouped(items: Iterable[T], key: Callable[[T], object]) -> list[list[T]]:
    """In order of first appearance."""
    groups: dict[object, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())
