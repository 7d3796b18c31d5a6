"""Paired differences between arms or records, in figures and in words."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from wilt_exp.base.arrays import Keys
from wilt_exp.base.charts import interval_chart
from wilt_exp.base.elements import Element, Table
from wilt_exp.evaluation.evidence import LEVEL, Evidence
from wilt_exp.evaluation.metrics import LOWER_IS_BETTER, TITLES
from wilt_exp.evaluation.statistics import Estimate, holm
from wilt_exp.record.sweep import unseeded

HEADLINE_METRICS = ("accuracy", "macro_f1", "roc_auc")
_MOST_ARMS_FOR_ALL_PAIRS = 10
_MOST_SENTENCES = 4


@dataclass(frozen=True)
class Difference:
    """A line of `paired` in the summary."""

    arm: str
    against: str
    metric: str
    difference: float
    low: float
    high: float
    p: float

    @property
    def pair(self) -> str:
        return f"{self.arm} − {self.against}"


@dataclass(frozen=True)
class Comparison:
    rows: list[Difference]
    sentences: list[str]
    elements: list[Element]


def paired_comparison(
    evidence: Mapping[str, Evidence], lead: str, configs: Mapping[str, Keys]
) -> Comparison:
    """Every pair that shares its test rows; with many arms, each against the first.

    `configs` holds, by the same names, the keys in which they may differ.
    """
    names = list(evidence)
    every = [(later, earlier) for earlier, later in combinations(names, 2)]
    if len(names) > _MOST_ARMS_FOR_ALL_PAIRS:
        every = every[: len(names) - 1]
    pairs = [(a, b) for a, b in every if evidence[a].is_paired_with(evidence[b])]
    apart = ["Results on different test rows are not compared."] if pairs != every else []
    if pairs and len(names) > _MOST_ARMS_FOR_ALL_PAIRS:
        apart.append(f"With so many alternatives, each is compared only with {names[0]}.")
    if not pairs:
        return Comparison([], apart, [])
    metrics = dict.fromkeys([lead, *HEADLINE_METRICS])
    rows = [row for metric in metrics for row in _differences(evidence, pairs, metric)]
    intervals = {row.pair: (row.difference, row.low, row.high) for row in rows[: len(pairs)]}
    chart = interval_chart("Paired differences", intervals, f"difference in test {TITLES[lead]}")
    paired = [evidence[name] for pair in pairs for name in pair]
    table = Table(
        "Paired differences",
        ["pair", "test metric", "difference", "95% from", "to", "p"],
        [[row.pair, TITLES[row.metric], row.difference, row.low, row.high, row.p] for row in rows],
        _method(paired, len(pairs)),
    )
    return Comparison(
        rows, [*_verdict(rows, lead, configs), *_reach(paired), *apart], [chart, table]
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


def _differences(
    evidence: Mapping[str, Evidence], pairs: Sequence[tuple[str, str]], metric: str
) -> list[Difference]:
    estimates = [evidence[arm].difference(evidence[other], metric) for arm, other in pairs]
    adjusted = holm([estimate.p for estimate in estimates]).tolist()
    return [
        Difference(*pair, metric, own.mean, own.low, own.high, p)
        for pair, own, p in zip(pairs, estimates, adjusted, strict=True)
    ]


def _method(paired: Sequence[Evidence], pairs: int) -> str:
    swaps = (
        "On one test set, p comes from swapping the two models' answers on rows or whole groups. "
        if any(own.answers for own in paired)
        else ""
    )
    corrected = "p has Holm's correction over the pairs; the intervals have none."
    return (swaps + corrected * (pairs > 1)).strip()


def _reach(paired: Sequence[Evidence]) -> list[str]:
    if all(len(own.splits) > 1 for own in paired):
        return []
    return [
        "This compares fitted models on one test set. It does not cover other seeds or other "
        "training rows; study=repeated_validation does."
    ]


def _verdict(rows: Sequence[Difference], lead: str, configs: Mapping[str, Keys]) -> list[str]:
    def is_noise(row: Difference) -> bool:
        own, other = configs[row.arm], configs[row.against]
        return own != other and unseeded(own) == unseeded(other)

    noise = [row for row in rows if row.metric == lead and is_noise(row)]
    real = [row for row in rows if not is_noise(row)]
    leading, others = (
        [r for r in real if (r.metric == lead) == wanted] for wanted in (True, False)
    )
    sentences = _sentences(leading, lead)
    if clear := dict.fromkeys(TITLES[row.metric] for row in others if row.p < LEVEL):
        sentences.append(f"The table shows clear differences in {' and '.join(clear)}.")
    if noise:
        widest = max(noise, key=lambda row: abs(row.difference))
        sentences.append(
            f"{widest.arm} and {widest.against} differ only in their seeds, so their gap of "
            f"{abs(widest.difference):.3f} in test {TITLES[lead]} is chance."
        )
    return sentences


def _sentences(rows: Sequence[Difference], metric: str) -> list[str]:
    clear = sorted((row for row in rows if row.p < LEVEL), key=lambda row: -abs(row.difference))
    sentences = []
    for row in clear[:_MOST_SENTENCES]:
        ahead = (row.difference > 0) != (metric in LOWER_IS_BETTER)
        better, worse = (row.arm, row.against) if ahead else (row.against, row.arm)
        sentences.append(
            f"{better} beats {worse} by {abs(row.difference):.3f} in test {TITLES[metric]}."
        )
    if len(clear) > _MOST_SENTENCES:
        sentences.append(f"{len(clear) - _MOST_SENTENCES} more pairs differ.")
    if len(clear) < len(rows):
        who = "The other pairs" if clear else "The alternatives"
        corrected = " after Holm's correction" if len(rows) > 1 else ""
        sentences.append(f"{who} cannot be told apart by test {TITLES[metric]}{corrected}.")
    return sentences
