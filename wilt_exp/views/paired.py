"""Paired differences between arms or records, in figures and in words."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

from wilt_exp.base.arrays import Json
from wilt_exp.base.charts import interval_chart
from wilt_exp.base.elements import Element, Table
from wilt_exp.evaluation.evidence import Evidence
from wilt_exp.evaluation.metrics import LOWER_IS_BETTER, TITLES
from wilt_exp.evaluation.statistics import Estimate, holm

HEADLINE_METRICS = ("accuracy", "macro_f1", "roc_auc")
_LEVEL = 0.05
_MOST_ARMS_FOR_ALL_PAIRS = 6
_MOST_SENTENCES = 4


@dataclass(frozen=True)
class Comparison:
    rows: list[Json]
    sentences: list[str]
    elements: list[Element]


def paired_comparison(evidence: Mapping[str, Evidence], lead: str) -> Comparison:
    """Every pair that shares its test rows; with many arms, each against the first."""
    names = list(evidence)
    pairs = list(combinations(names, 2))
    if len(names) > _MOST_ARMS_FOR_ALL_PAIRS:
        pairs = pairs[: len(names) - 1]
    differences = {(b, a): d for a, b in pairs if (d := evidence[b].minus(evidence[a]))}
    apart = (
        ["Results on different test rows are not compared."]
        if len(differences) < len(pairs)
        else []
    )
    if not differences:
        return Comparison([], apart, [])
    rows = [row for m in dict.fromkeys([lead, *HEADLINE_METRICS]) for row in _rows(differences, m)]
    leading = rows[: len(differences)]
    intervals = {_pair(row): (row["difference"], row["low"], row["high"]) for row in leading}
    table = Table(
        "Paired differences",
        ["pair", "test metric", "difference", "95% from", "to", "p"],
        [
            [_pair(r), TITLES[r["metric"]], r["difference"], r["low"], r["high"], r["p"]]
            for r in rows
        ],
        (
            "p has Holm's correction over the pairs; the intervals have none."
            if len(differences) > 1
            else ""
        ),
    )
    chart = interval_chart("Paired differences", intervals, f"difference in test {TITLES[lead]}")
    return Comparison(
        rows, [*_sentences(leading), *_other_metrics(rows[len(leading) :]), *apart], [chart, table]
    )


def estimate_text(estimate: Estimate) -> str:
    return f"{estimate.mean:.3f} ({interval_text(estimate.low, estimate.high)})"


def interval_text(low: float | None, high: float | None) -> str:
    if low is None or math.isnan(low):
        return "interval undefined"
    return f"95% interval {low:.3f} to {high:.3f}"


def coverage(evidence: Evidence) -> str:
    if evidence.deviations is None:
        return "Intervals use the corrected resampled t, since the splits overlap."
    return (
        "The test rows are fixed, so intervals come from a bootstrap of them. They cover other "
        "test rows of the same kind and the draw of validation rows and weights, but not other "
        "training data."
    )


def _pair(row: Json) -> str:
    return f"{row['arm']} − {row['against']}"


def _rows(differences: Mapping[tuple[str, str], Evidence], metric: str) -> list[Json]:
    estimates = [difference.estimate(metric) for difference in differences.values()]
    adjusted = holm([estimate.p for estimate in estimates]).tolist()
    return [
        {
            "arm": arm,
            "against": other,
            "metric": metric,
            "difference": own.mean,
            "low": own.low,
            "high": own.high,
            "p": p,
        }
        for (arm, other), own, p in zip(differences, estimates, adjusted, strict=True)
    ]


def _sentences(rows: list[Json]) -> list[str]:
    metric = rows[0]["metric"]
    clear = sorted((row for row in rows if row["p"] < _LEVEL), key=lambda r: -abs(r["difference"]))
    sentences = []
    for row in clear[:_MOST_SENTENCES]:
        ahead = (row["difference"] > 0) != (metric in LOWER_IS_BETTER)
        better, worse = (row["arm"], row["against"])[:: 1 if ahead else -1]
        sentences.append(
            f"{better} beats {worse} by {abs(row['difference']):.3f} in test {TITLES[metric]}."
        )
    if len(clear) > _MOST_SENTENCES:
        sentences.append(f"{len(clear) - _MOST_SENTENCES} more pairs differ.")
    if len(clear) < len(rows):
        who = "The other pairs" if clear else "The alternatives"
        corrected = " after Holm's correction" if len(rows) > 1 else ""
        sentences.append(f"{who} cannot be told apart by test {TITLES[metric]}{corrected}.")
    return sentences


def _other_metrics(rows: list[Json]) -> list[str]:
    clear = dict.fromkeys(TITLES[row["metric"]] for row in rows if row["p"] < _LEVEL)
    return [f"The table shows clear differences in {' and '.join(clear)}."] if clear else []
