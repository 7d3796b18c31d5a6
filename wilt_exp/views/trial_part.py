"""The part of a page in which the table of trials drives the curves and parallel coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wilt_exp.base.arrays import Floats, Ints, Json
from wilt_exp.base.charts import CURVE_COLOURS, PALE
from wilt_exp.base.elements import Element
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

POSITION = 18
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
    def of(cls, columns: list[str], configurations: list[Configuration]) -> "Trials":
        every = [(own, member) for own in configurations for member in own.members]
        every.sort(key=lambda pair: (pair[1].row.get("record", ""), pair[1].trial.number))
        kept = [n for n, (_, own) in enumerate(every) if own.is_kept]
        failed = [n for n, (_, own) in enumerate(every) if own.trial.status == "failed"]
        places = sampled(len(every), [*kept, *failed])
        return cls(columns, configurations, [every[place] for place in places])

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
            "names": [own.name for own in members],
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
    return [TrialPart("Trials", elements, POSITION, trials=trials)]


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
    points = min(_MOST_EPOCHS, _MOST_POINTS // max(1, np.count_nonzero(lengths)))
    epochs = epoch_grid(max(lengths), points)
    # Five digits, or three and a half where there are too many values for that.
    steps = 100_000 if len(members) * len(epochs) < _MOST_POINTS / 5 else 2000
    values = {
        name: [
            _packed(own.curves[name], epochs, steps) if has_curve(own.curves, name) else None
            for own in members
        ]
        for name in CURVES
    }
    scale = {"steps": steps, "linearBelow": _LINEAR_BELOW}
    return {"epochs": epochs, "lengths": lengths, "values": values, **scale}


def _packed(curve: Floats, epochs: Ints, steps: int) -> list[int]:
    """How many epochs lack a value at the start, and then whole differences, which compress well.

    They are on a scale that is logarithmic but for values near zero.
    """
    values = at_epochs(curve, epochs[: np.searchsorted(epochs, len(curve) - 1) + 1])
    known = values[~np.isnan(values)]
    whole = np.rint(np.arcsinh(known / _LINEAR_BELOW) * steps).astype(int)
    return [len(values) - len(known), *np.diff(whole, prepend=0).tolist()]
