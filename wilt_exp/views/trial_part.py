"""The part of a page in which the table of trials drives the curves and parallel coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from wilt_exp.base.arrays import Ints, Json
from wilt_exp.base.charts import CURVE_COLOURS, PALE
from wilt_exp.base.elements import Element
from wilt_exp.base.hydra_text import rounded_title
from wilt_exp.record.findings import Part
from wilt_exp.record.record import Record
from wilt_exp.views.configurations import (
    Configuration,
    Member,
    by_interest,
    configurations_of,
    sampled,
)
from wilt_exp.views.curves import (
    BAND,
    CURVES,
    at_epochs,
    curve_elements,
    epoch_grid,
    has_curve,
    hues_of,
)
from wilt_exp.views.parallel import parallel_coordinates

_WITH_CHARTS, _ALONE = 18, 95
"""Its position on the page: after the study, or last if it is only the table."""
_MOST_POINTS = 300_000
"""Of one kind of curve, over all trials. 10,000 trials have 30 epochs each."""
_MOST_EPOCHS = 300
_LINEAR_BELOW = 1e-4


@dataclass(frozen=True)
class Trials:
    columns: list[str]
    configurations: list[Configuration]
    listed: list[tuple[Configuration, Member]]
    """The rows of the table: all, or past its limit a sample with the kept and the failed."""

    @classmethod
    def of(cls, columns: list[str], *by_record: list[Configuration]) -> Self:
        every: list[tuple[Configuration, Member]] = []
        for configurations in by_record:
            pairs = ((own, member) for own in configurations for member in own.members)
            every += sorted(pairs, key=lambda pair: pair[1].trial.number)
        kept = [n for n, (_, own) in enumerate(every) if own.is_kept]
        failed = [n for n, (_, own) in enumerate(every) if own.trial.status == "failed"]
        places = sampled(len(every), [*kept, *failed])
        return cls(columns, [*chain(*by_record)], [every[place] for place in places])

    def for_script(self) -> Json:
        """What `trials.js` reads."""
        hues, ordered = hues_of(self.configurations), by_interest(self.configurations)
        ranks = {own: rank for rank, own in enumerate(ordered)}
        numbers = {own: number for number, own in enumerate(self.configurations)}
        members = [member for _, member in self.listed]
        return {
            "columns": self.columns,
            "rows": [[own.row.get(name) for name in self.columns] for own in members],
            "total": sum(len(own.members) for own in self.configurations),
            "names": [_name(own, member) for own, member in self.listed],
            "kept": [place for place, own in enumerate(members) if own.is_kept],
            "configurationOf": [numbers[own] for own, _ in self.listed],
            "configurations": [
                {"name": own.name, "rank": ranks[own], "colour": hues.get(own)}
                for own in self.configurations
            ],
            "colours": CURVE_COLOURS,
            "pale": PALE,
            "band": BAND,
            "curves": _packed_curves(members),
        }


@dataclass(frozen=True, kw_only=True)
class TrialPart(Part):
    """Only the page has the table. To other views this is a part like any other."""

    trials: Trials


def trial_part(record: Record) -> list[TrialPart]:
    """None for a single trial."""
    if len(record.trial_table.rows) == 1:
        return []
    trials = Trials.of(record.trial_table.columns, configurations_of(record))
    elements: list[Element] = [
        *parallel_coordinates(trials.listed, _ranking_metric(record, trials)),
        *curve_elements(trials.configurations),
    ]
    return [TrialPart("Trials", elements, _WITH_CHARTS if elements else _ALONE, trials=trials)]


def _name(configuration: Configuration, member: Member) -> str:
    name = f"{member.name} (kept)" if member.is_kept else member.name
    return f"{name}: {rounded_title(configuration.keys)}" if configuration.keys else name


def _ranking_metric(record: Record, trials: Trials) -> str:
    """The study's own, or else one that all its configurations share."""
    for name in ("ranking", "search"):
        found = record.outcome.found.get(name)
        if isinstance(found, dict) and "metric" in found:
            return str(found["metric"])
    every = trials.configurations
    is_one_loss = len({own.loss for own in every}) == 1
    return "loss" if is_one_loss and all(o.validation_loss < np.inf for o in every) else "macro_f1"


def _packed_curves(members: Sequence[Member]) -> Json:
    lengths = [len(own.curves.get("train/loss", ())) for own in members]
    points = min(_MOST_EPOCHS, _MOST_POINTS // max(1, sum(map(bool, lengths))))
    epochs = epoch_grid(max(lengths), points)
    # Five digits, or three where there are too many values for that.
    steps = 100_000 if len(members) * len(epochs) < _MOST_POINTS / 5 else 1000
    values = {name: _packed(members, name, epochs, steps) for name in CURVES}
    scale = {"steps": steps, "linearBelow": _LINEAR_BELOW}
    return {"epochs": epochs, "lengths": lengths, "values": values, **scale}


def _packed(members: Sequence[Member], name: str, epochs: Ints, steps: int) -> list[Ints | None]:
    """For each trial: how many first epochs lack a value, and then the differences between values.

    These are whole numbers, which compress well, on a scale that is logarithmic but near zero.
    """
    curves = {own: own.curves[name] for own in members if has_curve(own.curves, name)}
    if not curves:
        return [None] * len(members)
    values = at_epochs([*curves.values()], epochs)
    whole = np.rint(np.arcsinh(np.nan_to_num(values) / _LINEAR_BELOW) * steps).astype(int)
    absent = np.isnan(values).sum(axis=1)
    rows = np.column_stack([absent, np.diff(whole, prepend=0)])
    ends = np.searchsorted(epochs, [len(curve) - 1 for curve in curves.values()]) + 2
    packed = {own: row[:end] for own, row, end in zip(curves, rows, ends, strict=True)}
    return [packed.get(own) for own in members]
