"""The method's sentences on intervals and paired tests."""

from collections.abc import Sequence
from itertools import combinations

from wilt_exp.evaluation.evidence import LEVEL
from wilt_exp.record.findings import StoredEvidence
from wilt_exp.record.record import Record
from wilt_exp.views.method.facts import Facts
from wilt_exp.views.testing import SIDES

_CORRECTED_T = "the corrected resampled t (Nadeau and Bengio, 2003)"
_BOOTSTRAP = "a paired bootstrap of the test set"
_PERMUTATION = (
    "a permutation test that swaps the two models' answers on the test set (a paired bootstrap "
    "where these are very many)"
)


def uncertainty_sentences(facts: Facts) -> list[str]:
    return [_intervals(facts), *_tests(facts)]


def comparison_sentences(records: Sequence[Record]) -> list[str]:
    tested = [own.outcome.evidence for own in records if own.outcome.evidence]
    paired = [own for own, other in combinations(tested, 2) if _are_paired(own, other)]
    if not paired:
        return ["No two records were tested on the same rows, so none were compared."]
    ways = dict.fromkeys(_PERMUTATION if own.deviations else _CORRECTED_T for own in paired)
    way = ", or over repeated splits by ".join(sorted(ways))
    return [_paired("Records with the same test rows", way, len(paired))]


def _are_paired(first: StoredEvidence, second: StoredEvidence) -> bool:
    is_alike = (first.deviations is None) == (second.deviations is None)
    return is_alike and not set(first.splits).isdisjoint(second.splits)


def _intervals(facts: Facts) -> str:
    outcome = facts.record.outcome
    side, evidence = outcome.testing.side, outcome.evidence
    if not (outcome.repeats and evidence):
        metrics = f"Metrics are those of the {SIDES[side]} {facts.rows}"
        flattered = "" if side == "test" else ", and so may be optimistic"
        return (
            f"{metrics}{flattered}; their 95% intervals are percentiles of a bootstrap of the "
            f"{facts.units}."
        )
    if evidence.deviations is None:
        return f"Test metrics are means over the splits, with 95% intervals by {_CORRECTED_T}."
    return (
        "Test metrics are means over the repeats, with 95% intervals that join the variance "
        f"between repeats to that of a bootstrap of the test {facts.units}."
    )


def _tests(facts: Facts) -> list[str]:
    outcome = facts.record.outcome
    pairs = epochs = 0
    if outcome.study == "repeated":
        pairs = len({(own["arm"], own["against"]) for own in facts.found["paired"]})
    elif outcome.study == "overfitting":
        epochs = len(facts.found["overfitting"])
    if outcome.evidence is None or not (pairs or epochs):
        return []
    way = _CORRECTED_T
    if outcome.evidence.deviations is not None:
        # The stored p of the first format comes from before there were permutation tests.
        way = _BOOTSTRAP if facts.record.manifest["format"] == 1 else _PERMUTATION
    return [_paired("The two epochs" if epochs else "Variants", way, pairs or epochs)]


def _paired(who: str, way: str, comparisons: int) -> str:
    holm = ", with Holm's correction of p within each metric" if comparisons > 1 else ""
    return f"{who} were compared in pairs by {way}, at a two-sided level of {LEVEL:g}{holm}."
