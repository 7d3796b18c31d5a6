"""Paired differences between arms or records, in figures and in words."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from wilt_exp.base.arrays import Keys
from wilt_exp.base.charts import interval_chart
from wilt_exp.base.elements import Element, Table
from wilt_exp.data.tables.spelling import counted
from wilt_exp.evaluation.evidence import LEVEL, Evidence
from wilt_exp.evaluation.metrics import LOWER_IS_BETTER, TITLES
from wilt_exp.evaluation.statistics import Estimate, holm
from wilt_exp.record.sweep import unseeded

HEADLINE_METRICS = ("accuracy", "macro_f1", "roc_auc")
_MOST_ARMS_FOR_ALL_PAIRS = 10
_MOST_LEADING_WINS, _MOST_OTHER_WINS = 4, 2
"""Sentences for the leading metric, and for each other one."""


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

    @property
    def is_clear(self) -> bool:
        return self.p < LEVEL

    @property
    def ranked(self) -> tuple[str, str]:
        """The better, then the worse."""
        is_ahead = (self.difference > 0) != (self.metric in LOWER_IS_BETTER)
        return (self.arm, self.against) if is_ahead else (self.against, self.arm)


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


def holm_explanation(doubtful: Sequence[tuple[str, float]], comparisons: int) -> list[str]:
    """For intervals that exclude zero although their p is not clear. Each has its name and p."""
    if not doubtful:
        return []
    name, p = doubtful[0]
    more = f" (and {len(doubtful) - 1} more)" if len(doubtful) > 1 else ""
    return [
        f"The interval of {name}{more} excludes zero, but among {comparisons} comparisons that "
        f"happens more easily by chance. With Holm's correction for this, its p is {p:.3f}; the "
        "intervals have no such correction."
    ]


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
    leading = [row for row in real if row.metric == lead]
    others = [row for row in real if row.metric != lead]
    sentences = [
        *_wins(leading, _MOST_LEADING_WINS),
        *_draws(leading),
        *_other_wins(others, leading),
    ]
    pairs = sum(row.metric == lead for row in rows)
    sentences += holm_explanation(
        [
            (f"{row.pair} in {TITLES[row.metric]}", row.p)
            for row in real
            if not row.is_clear and row.low * row.high > 0
        ],
        pairs,
    )
    if noise:
        widest = max(noise, key=lambda row: abs(row.difference))
        sentences.append(
            f"{widest.arm} and {widest.against} differ only in their seeds, so their gap of "
            f"{abs(widest.difference):.3f} in test {TITLES[lead]} is chance."
        )
    return sentences


def _wins(rows: Sequence[Difference], most: int) -> list[str]:
    """The clear differences in one metric, the widest first. One that beats all leads them."""
    clear = sorted((row for row in rows if row.is_clear), key=lambda row: -abs(row.difference))
    if not clear:
        return []
    metric = f"test {TITLES[clear[0].metric]}"
    names = {name for row in rows for name in (row.arm, row.against)}
    ((best, wins),) = Counter(row.ranked[0] for row in clear).most_common(1)
    sentences = []
    if wins == len(names) - 1 > 1:
        gaps = [abs(row.difference) for row in clear if row.ranked[0] == best]
        others = "both others" if wins == 2 else f"all {wins} others"
        sentences.append(
            f"{best} beats {others} in {metric}, by {min(gaps):.3f} to {max(gaps):.3f}."
        )
        clear = [row for row in clear if row.ranked[0] != best]
    for row in clear[:most]:
        better, worse = row.ranked
        sentences.append(f"{better} beats {worse} by {abs(row.difference):.3f} in {metric}.")
    if (more := len(clear) - most) > 0:
        sentences.append(f"The table has {counted(more, 'more clear difference')} in {metric}.")
    return sentences


def _other_wins(rows: Sequence[Difference], leading: Sequence[Difference]) -> list[str]:
    """Those in the other metrics, told in full where the winners are not the same."""
    told = {row.ranked for row in leading if row.is_clear}
    sentences, alike = [], []
    for metric in dict.fromkeys(row.metric for row in rows):
        own = [row for row in rows if row.metric == metric]
        if told and told == {row.ranked for row in own if row.is_clear}:
            alike.append(TITLES[metric])
        else:
            sentences += _wins(own, _MOST_OTHER_WINS)
    if alike:
        who = f"{next(iter(told))[0]} wins" if len(told) == 1 else "The same alternatives win"
        sentences.insert(0, f"{who} in {' and '.join(alike)} too.")
    return sentences


def _draws(rows: Sequence[Difference]) -> list[str]:
    unclear = [row for row in rows if not row.is_clear]
    if not unclear:
        return []
    who = "The other pairs" if len(unclear) < len(rows) else "The alternatives"
    if len(unclear) == 1:
        who = f"{unclear[0].against} and {unclear[0].arm}"
    return [f"{who} cannot be told apart by test {TITLES[rows[0].metric]}."]
