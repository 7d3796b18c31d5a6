"""Trials, grouped into the configurations within which only seeds and folds differ."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wilt_exp.base.arrays import Floats, Keys
from wilt_exp.base.documents import to_json
from wilt_exp.base.hydra_text import rounded_title
from wilt_exp.record.record import Record
from wilt_exp.record.results import Result, Trial
from wilt_exp.record.sweep import unseeded

MOST_LISTED_TRIALS = 10_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Member:
    """A trial of a configuration."""

    trial: Trial
    result: Result
    name: str
    row: Keys
    """Its line in the table of trials."""
    curves: Mapping[str, Floats]
    is_kept: bool

    def validation(self, metric: str) -> float:
        if self.result.is_model(self.trial):
            return self.result.metric("val", metric)
        return self.trial.best.get(f"val/{metric}", math.nan)


@dataclass(frozen=True, eq=False, kw_only=True)
class Configuration:
    name: str
    keys: Keys
    """Those in which it differs from the record's other configurations."""
    loss: str
    """Equal where two configurations' losses can be compared."""
    members: list[Member]

    @cached_property
    def is_kept(self) -> bool:
        return any(own.is_kept for own in self.members)

    @cached_property
    def validation_loss(self) -> float:
        """The mean at the best epochs; infinite without any."""
        losses = (own.trial.best.get("val/loss", math.nan) for own in self.members)
        known = [loss for loss in losses if math.isfinite(loss)]
        return sum(known) / len(known) if known else math.inf


def configurations_of(record: Record) -> list[Configuration]:
    """In the order of the plan."""
    sweep, kept = record.findings.sweep, record.kept.model.trials
    rows = {row["trial"]: row for row in record.trial_table.rows}
    groups: dict[str, tuple[Keys, list[Member]]] = {}
    for result in record.results:
        planned = sweep.arms[result.entry.arm].labels | chosen_keys(result.entry.changes)
        for trial in result.trials:
            keys = unseeded(planned | trial.changes)
            member = Member(
                trial=trial,
                result=result,
                name=f"trial {trial.number}",
                row=rows[trial.number],
                curves=record.trial_curves.get(trial.number, {}),
                is_kept=trial.number in kept,
            )
            groups.setdefault(to_json(keys), (keys, []))[1].append(member)
    varying = _varying_keys([keys for keys, _ in groups.values()])
    short, configurations = _short_keys(varying), []
    for keys, members in groups.values():
        config = sweep.configs[members[0].result.entry.arm]
        own = {key: keys[key] for key in varying if key in keys}
        changed = {key: value for key, value in keys.items() if key.startswith("loss.")}
        loss = {f"loss.{key}": value for key, value in (config.get("loss") or {}).items()}
        name = rounded_title({short[key]: own[key] for key in own}) or "this configuration"
        is_marked = len(groups) > 1 and any(member.is_kept for member in members)
        configurations.append(
            Configuration(
                name=f"{name} (kept)" if is_marked else name,
                keys=own,
                loss=to_json(loss | changed),
                members=members,
            )
        )
    return configurations


def chosen_keys(changes: Keys) -> Keys:
    """Of a study's changes, those that do not merely draw another split or seed."""
    return {key: value for key, value in unseeded(changes).items() if not key.startswith("split.")}


def _short_keys(keys: Sequence[str]) -> dict[str, str]:
    """Several keys are named by their ends, such as `hidden`, which filters take too."""
    ends = [key.rpartition(".")[2] for key in keys]
    is_clear = len(set(ends)) == len(keys) > 1
    return dict(zip(keys, ends if is_clear else keys, strict=True))


def _varying_keys(configs: Sequence[Keys]) -> list[str]:
    keys = dict.fromkeys(key for config in configs for key in config)
    return [key for key in keys if len({repr(config.get(key)) for config in configs}) > 1]


def by_interest(configurations: Iterable[Configuration]) -> list[Configuration]:
    """Where not all can be drawn: the kept ones, and then those of least validation loss."""
    return sorted(configurations, key=lambda own: (not own.is_kept, own.validation_loss))


def sampled(count: int, first: Collection[int]) -> list[int]:
    """The places of the trials to list. Past the limit: these `first`, and an even sample."""
    if count <= MOST_LISTED_TRIALS:
        return list(range(count))
    sure = list(first)[: MOST_LISTED_TRIALS // 2]
    others = np.setdiff1d(np.arange(count), sure)
    even = np.linspace(0, len(others) - 1, MOST_LISTED_TRIALS - len(sure), dtype=int)
    return sorted([*sure, *others[even].tolist()])
