"""For `compare`: the arms of those records that have several, by name."""

from collections.abc import Mapping

from wilt_exp.base.arrays import Keys
from wilt_exp.base.elements import Cell, Element, Table
from wilt_exp.data.tables.spelling import listing
from wilt_exp.record.overview import Overview
from wilt_exp.record.record import Record

_MOST_NAMED_RECORDS = 4


def arm_sentences(named: Mapping[str, Record]) -> list[str]:
    """A record is compared by its kept model, which is one arm's."""
    kept = [f"{own.row.get('arm') or 'default'} for {name}" for name, own in _swept(named).items()]
    sentence = f"Of several arms, the kept one is compared: {listing(kept, _MOST_NAMED_RECORDS)}."
    return [sentence] if kept else []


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
