"""For `compare`: the arms of those records that have several, by name."""

from collections.abc import Mapping

from wilt_exp.base.arrays import Keys
from wilt_exp.base.elements import Cell, Element, Table
from wilt_exp.data.tables.spelling import listing
from wilt_exp.record.overview import Overview
from wilt_exp.record.record import Record

_MOST_NAMED_RECORDS = 4


def arm_sentences(named: Mapping[str, Record]) -> list[str]:
    """Whose result stands for a record: its kept arm's, or that of each pooled fold's choice."""
    swept = _swept(named)
    pooled = [name for name in swept if named[name].outcome.testing.folds > 1]
    kept = [
        f"{own.row.get('arm') or 'default'} for {name}"
        for name, own in swept.items()
        if name not in pooled
    ]
    sentences = []
    if kept:
        arms = listing(kept, _MOST_NAMED_RECORDS)
        sentences.append(f"Of several arms, the kept one is compared: {arms}.")
    if pooled:
        sentences.append(
            f"In {listing(pooled, _MOST_NAMED_RECORDS)}, each fold chose its own arm. Their pooled "
            "result is compared, which may differ from the kept arm's."
        )
    return sentences


def arm_tables(named: Mapping[str, Record]) -> list[Element]:
    return [
        Table(f"The arms of {name}", ["arm", "result"], [_row(own, arm) for arm in own.arms])
        for name, own in _swept(named).items()
    ]


def _swept(named: Mapping[str, Record]) -> dict[str, Overview]:
    overviews = {name: Overview.of(record) for name, record in named.items()}
    return {name: own for name, own in overviews.items() if own.named_arms}


def _row(record: Overview, arm: Keys) -> list[Cell]:
    return [record.arm_title(arm), str(arm.get("result") or "")]
