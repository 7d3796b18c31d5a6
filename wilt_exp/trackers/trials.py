"""The runs of a record's trials: one for each trial, or one for each configuration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from wilt_exp.base.arrays import Floats, Json, Keys
from wilt_exp.base.documents import flattened, plain
from wilt_exp.record.record import Record
from wilt_exp.record.results import Result, Trial
from wilt_exp.record.sweep import unseeded
from wilt_exp.trackers.naming import Naming
from wilt_exp.trackers.views import CONFIGURATION, EPOCH, RunView, short_digest
from wilt_exp.views.learning import aligned

T = TypeVar("T")

KEPT = "kept"
BAND = {"p10": 0.1, "p90": 0.9}


@dataclass(frozen=True)
class PlacedTrial:
    """A trial with the result of its selection."""

    trial: Trial
    result: Result
    is_kept: bool

    @property
    def arm(self) -> int:
        return self.result.entry.arm

    @property
    def changes(self) -> Keys:
        return self.result.entry.changes | self.trial.changes

    @property
    def failed(self) -> bool:
        return self.trial.status == "failed"

    @property
    def figures(self) -> Json:
        """Its row of `trials.csv`, without the config keys."""
        own = {"trial": self.trial.number, "status": self.trial.status, **self.result.entry.place}
        return own | self.result.figures(self.trial)


def trials_of(record: Record) -> list[PlacedTrial]:
    kept = record.kept.model.trials if record.findings.outcome else []
    every = (PlacedTrial(t, own, t.number in kept) for own in record.results for t in own.trials)
    return sorted(every, key=lambda own: own.trial.number)


def trial_runs(naming: Naming, most: int) -> list[RunView]:
    """Past `most` trials, those that differ only in seeds and fold share a run."""
    trials = trials_of(naming.record)
    if len(trials) > most:
        return _configuration_runs(naming, trials, most)
    return [_trial_run(naming, own) for own in trials]


def _trial_run(naming: Naming, own: PlacedTrial) -> RunView:
    record, is_model = naming.record, own.result.is_model(own.trial)
    curves = _curves(record, own)
    return replace(
        naming.trial(own.trial.number, own.arm, own.changes),
        tags=[own.trial.status, *[KEPT] * own.is_kept],
        failed=own.failed,
        history=plain({EPOCH: np.arange(len(curves["train/loss"])), **curves}) if curves else {},
        summary=plain(own.figures) | (slashed(own.result.model.metrics) if is_model else {}),
    )


def _configuration_runs(naming: Naming, trials: Sequence[PlacedTrial], most: int) -> list[RunView]:
    """Past `most`, the kept model's configuration and an even sample of the others."""
    groups: dict[str, list[PlacedTrial]] = {}
    for own in trials:
        groups.setdefault(naming.configuration(own.arm, own.changes), []).append(own)
    kept = [name for name, group in groups.items() if any(own.is_kept for own in group)][:1]
    others = [name for name in groups if name not in kept]
    names = {*kept, *_spread(others, most - len(kept))}
    return [_configuration_run(naming, name, own) for name, own in groups.items() if name in names]


def slashed(metrics: Mapping[Any, Mapping[str, object]]) -> Json:
    """`test/recall/w`, since trackers sort keys into sections by slashes."""
    flat = flattened(metrics)
    return plain({key.replace(".", "/"): value for key, value in flat.items() if value != {}})


def _configuration_run(naming: Naming, name: str, trials: Sequence[PlacedTrial]) -> RunView:
    record, first = naming.record, trials[0]
    done = [trial for trial in trials if not trial.failed]
    history = _band([_curves(record, trial) for trial in done])
    counts = {"trials": len(trials), "failed": len(trials) - len(done)}
    return replace(
        naming.trial(first.trial.number, first.arm, unseeded(first.changes)),
        key=f"{CONFIGURATION}{short_digest([name, history])}",
        series=name,
        name=naming.prefixed(f"{name} (mean of {len(done)})" if len(done) > 1 else name),
        tags=[
            "configuration",
            *([KEPT] if any(trial.is_kept for trial in trials) else []),
        ],
        failed=not done,
        history=history,
        summary=plain(_means([own.figures for own in done]) if done else first.figures) | counts,
    )


def _band(trials: Sequence[Mapping[str, Floats]]) -> Json:
    columns: Json = {}
    for name in trials[0] if trials and all(trials) else ():
        if all(name in own for own in trials):
            columns[EPOCH], values = aligned([own[name] for own in trials])
            columns[name] = values.mean(axis=0, dtype=float)
            if len(trials) > 1:
                ends = np.quantile(values, list(BAND.values()), axis=0)
                columns |= {f"{name}_{end}": own for end, own in zip(BAND, ends, strict=True)}
    return plain(columns)


def _means(rows: Sequence[Json]) -> Json:
    """Of the figures that every trial has: a mean over the winners alone would flatter."""
    return {
        name: float(np.mean([row[name] for row in rows]))
        for name in rows[0]
        if (name.endswith(("epoch", "epochs")) or "/" in name)
        and all(isinstance(row.get(name), int | float) for row in rows)
    }


def _curves(record: Record, own: PlacedTrial) -> dict[str, Floats]:
    curves = record.trial_curves.get(own.trial.number, {})
    return {name: values for name, values in curves.items() if not np.isnan(values).all()}


def _spread(items: Sequence[T], most: int) -> list[T]:
    return [items[n] for n in np.linspace(0, len(items) - 1, min(most, len(items)), dtype=int)]
