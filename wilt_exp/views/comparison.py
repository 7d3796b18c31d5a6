"""Several records side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from wilt_exp.base.arrays import Floats, Keys
from wilt_exp.base.documents import flattened, is_within, to_json, updated
from wilt_exp.base.elements import Cell, Element, Table
from wilt_exp.evaluation.evidence import Evidence
from wilt_exp.record.findings import Part
from wilt_exp.record.record import Record
from wilt_exp.record.results import answers_of, pooled
from wilt_exp.record.sweep import unseeded
from wilt_exp.views.arms import arm_sentences, arm_tables
from wilt_exp.views.configurations import Configuration, chosen_keys, configurations_of
from wilt_exp.views.curves import curve_elements, without_curves
from wilt_exp.views.page import size_text
from wilt_exp.views.paired import paired_comparison
from wilt_exp.views.trial_part import TrialPart, Trials

_BESIDE_THE_RESULT = (
    "out",
    "shards",
    "tags",
    "note",
    "analyses",
    "wandb",
    "logger",
    "trainer.threads",
)


def compare(records: Sequence[Record]) -> tuple[list[str], list[Part]]:
    """The answer, and the parts of the page."""
    names = [record.name for record in records]
    if len(set(names)) < len(names):
        names = [str(record.path) for record in records]
    named = dict(zip(names, records, strict=True))
    evidence = {name: own for name, record in named.items() if (own := _evidence(record))}
    configs = {name: _kept_config(record) for name, record in named.items()}
    leagues = _leagues(evidence)
    answer: list[str] = []
    results: list[Element] = []
    for league in leagues:
        paired = paired_comparison({name: evidence[name] for name in league}, "accuracy", configs)
        answer += paired.sentences
        results += [_results({name: named[name] for name in league}), *paired.elements]
    answer += arm_sentences(named)
    results += arm_tables(named)
    if len(leagues) > 1:
        answer.append(
            f"The records have {len(leagues)} different sets of test rows, which are not "
            "ranked against each other."
        )
    if untested := [name for name in named if name not in evidence]:
        answer.append(f"Without test rows: {', '.join(untested)}.")
    parts = [
        Part("Results", results),
        Part("What differs", _differences(configs, named)),
        _trial_part(named, configs),
    ]
    return answer, [part for part in parts if part.elements]


def _leagues(evidence: Mapping[str, Evidence]) -> list[list[str]]:
    """The records that were tested on the same rows."""
    leagues: list[list[str]] = []
    for name, own in evidence.items():
        home = next((names for names in leagues if own.is_paired_with(evidence[names[0]])), None)
        if home is None:
            leagues.append([name])
        else:
            home.append(name)
    return leagues


def _evidence(record: Record) -> Evidence | None:
    if (stored := record.outcome.evidence) is None:
        return None
    predictions = record.store.batches.predictions
    tests = [pooled([predictions(record.results[n]) for n in folds]) for folds in stored.tested]
    groups = None if stored.groups is None else np.array(stored.groups)
    return Evidence(
        splits=tuple(stored.splits),
        values=_arrays(stored.values),
        test_to_rest=stored.test_to_rest,
        deviations=_arrays(stored.deviations) if stored.deviations else None,
        answers=answers_of(tests, groups) if tests else None,
    )


def _arrays(by_metric: Mapping[str, list[float]]) -> dict[str, Floats]:
    return {metric: np.array(values) for metric, values in by_metric.items()}


def _results(named: Mapping[str, Record]) -> Table:
    rows: list[list[Cell]] = []
    for name, record in named.items():
        test, interval = record.outcome.figures.test, record.outcome.figures.interval["accuracy"]
        size = size_text(record.kept.model.size)
        rows.append([name, size, test["accuracy"], *interval, test["macro_f1"], test["roc_auc"]])
    first = next(iter(named.values()))
    splits = f"{first.outcome.repeats:,} repeats of " if first.outcome.repeats else ""
    title = f"{first.kept.model.data.name}, {splits}{first.outcome.testing.rows:,} test rows"
    columns = ["record", "kept model", "accuracy", "95% from", "to", "macro F1", "ROC AUC"]
    return Table(title, columns, rows)


def _trial_part(named: Mapping[str, Record], configs: Mapping[str, Keys]) -> TrialPart:
    """The table also has the keys that several records set to different values."""
    every = dict.fromkeys(key for config in configs.values() for key in config)
    values = {key: {_text(own[key]) for own in configs.values() if key in own} for key in every}
    own_columns = [name for record in named.values() for name in record.trial_table.columns]
    keys = [key for key in every if len(values[key]) > 1 or key in own_columns]
    columns = list(dict.fromkeys(["record", "trial", "status", *keys, *own_columns]))
    trials = Trials.of(columns, *(_configurations(name, named[name], keys) for name in named))
    elements = curve_elements(trials.configurations) or [*without_curves(trials.configurations)]
    return TrialPart("Trials", elements, trials=trials)


def _configurations(name: str, record: Record, keys: Sequence[str]) -> list[Configuration]:
    """Named after their record, and with these keys in each trial's row."""
    arms = [flattened(config) for config in record.findings.sweep.configs]
    shared = [{"record": name, **{key: arm.get(key) for key in keys}} for arm in arms]
    configurations = []
    for own in configurations_of(record):
        members = [
            replace(m, name=f"{name}, {m.name}", row=shared[m.result.entry.arm] | m.row)
            for m in own.members
        ]
        title = f"{name}: {own.name}" if own.keys else name
        configurations.append(replace(own, name=title, members=members))
    return configurations


def _kept_config(record: Record) -> Keys:
    """The kept arm's, with the values that were chosen, and without what changes no result."""
    entry = record.kept.entry
    chosen = chosen_keys(entry.changes) | _grown(record)
    config = flattened(updated(record.findings.sweep.configs[entry.arm], chosen))
    return {key: value for key, value in config.items() if not is_within(key, *_BESIDE_THE_RESULT)}


def _grown(record: Record) -> Keys:
    """What the family chose, such as the size for `auto`. An ensemble may have several values."""
    kept = record.kept
    changes = [unseeded(own.changes) for own in kept.trials if own.number in kept.model.trials]
    values = {key: {_text(own[key]): own[key] for own in changes} for key in changes[0]}
    return {
        key: [*own.values()] if len(own) > 1 else changes[0][key] for key, own in values.items()
    }


def _differences(by_name: Mapping[str, Keys], named: Mapping[str, Record]) -> list[Element]:
    configs = by_name.values()
    keys = dict.fromkeys(
        key for config in configs for key, value in config.items() if value is not None
    )
    texts = (
        [key, *(_text(config[key]) if key in config else "" for config in configs)] for key in keys
    )
    shared = _shared_by_portfolios(by_name)
    rows = [row for row in texts if len(set(row[1:])) > 1 and row[0] not in shared]
    note = " ".join(
        f"{name} tried several values of {key}; this is the kept model's."
        for name, record in named.items()
        for key in _grown(record)
        if len({_text(own.changes.get(key)) for own in record.kept.trials}) > 1
        and any(row[0] == key for row in rows)
    )
    return [Table("Config keys that differ", ["key", *by_name], rows, note)] if rows else []


def _shared_by_portfolios(by_name: Mapping[str, Keys]) -> set[str]:
    """The hundreds of keys of `model=auto`'s candidates, where all that have candidates agree."""
    members = (
        {(key, _text(value)) for key, value in config.items() if key.startswith("model.members.")}
        for config in by_name.values()
    )
    portfolios = [own for own in members if own]
    return {key for key, _ in set.intersection(*portfolios)} if portfolios else set()


def _text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value)
