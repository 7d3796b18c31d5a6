"""Several records side by side."""

from collections.abc import Mapping, Sequence

import numpy as np

from wilt_exp.base.arrays import Floats, Keys
from wilt_exp.base.documents import flattened, to_json, updated
from wilt_exp.base.elements import Cell, Chart, Element, Table, axes, colour
from wilt_exp.evaluation.evidence import Evidence
from wilt_exp.record.findings import Part
from wilt_exp.record.record import Record
from wilt_exp.record.results import answers_of, pooled
from wilt_exp.record.sweep import unseeded
from wilt_exp.views.learning import BAND_NOTE, curve_traces
from wilt_exp.views.paired import paired_comparison

_BESIDE_THE_RESULT = (
    "out",
    "shards",
    "tags",
    "note",
    "analyses",
    "wandb.",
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
    if len(leagues) > 1:
        answer.append(
            f"The records have {len(leagues)} different sets of test rows, which are not "
            "ranked against each other."
        )
    if untested := [name for name in named if name not in evidence]:
        answer.append(f"Without test rows: {', '.join(untested)}.")
    parts = [
        Part("Results", results),
        Part("Training", _curves(named, configs)),
        Part("What differs", _differences(configs)),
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
        rows.append([name, test["accuracy"], *interval, test["macro_f1"], test["roc_auc"]])
    first = next(iter(named.values()))
    splits = f"{first.outcome.repeats:,} repeats of " if first.outcome.repeats else ""
    title = f"{first.kept.model.data.name}, {splits}{first.outcome.testing.rows:,} test rows"
    return Table(title, ["record", "accuracy", "95% from", "to", "macro F1", "ROC AUC"], rows)


def _curves(named: Mapping[str, Record], configs: Mapping[str, Keys]) -> list[Element]:
    """Each record's kept model; for a repeated study, that arm's model of every split."""
    shown = {
        name: [record.trial_curves[n] for n in _trials(record) if n in record.trial_curves]
        for name, record in named.items()
    }
    drawn = (configs[name] for name in shown if shown[name])
    kinds = {to_json([own[key] for key in own if key.startswith("loss.")]) for own in drawn}
    note = BAND_NOTE if any(len(own) > 1 for own in shown.values()) else ""
    note += (
        " The losses differ in kind or weights: compare shapes, not levels."
        if len(kinds) > 1
        else ""
    )
    charts: list[Element] = []
    for key, title in (("train/loss", "Training loss"), ("val/loss", "Validation loss")):
        traces = [
            t
            for n, name in enumerate(shown)
            for t in curve_traces(shown[name], key, name, colour(n))
        ]
        if traces:
            charts.append(Chart(title, traces, axes("epoch", "loss") | {"showlegend": True}, note))
    return charts


def _trials(record: Record) -> list[int]:
    repeats = [
        own for own in record.results if own.selected and own.entry.arm == record.kept.entry.arm
    ]
    shown = repeats if record.outcome.repeats else [record.kept]
    return [trial for result in shown for trial in result.model.trials]


def _kept_config(record: Record) -> Keys:
    """The kept arm's, with the values that a search found, and without what changes no result."""
    entry = record.kept.entry
    chosen = {
        key: value for key, value in unseeded(entry.changes).items() if not key.startswith("split.")
    }
    config = flattened(updated(record.findings.sweep.configs[entry.arm], chosen))
    return {key: value for key, value in config.items() if not key.startswith(_BESIDE_THE_RESULT)}


def _differences(by_name: Mapping[str, Keys]) -> list[Element]:
    configs = by_name.values()
    keys = dict.fromkeys(
        key for config in configs for key, value in config.items() if value is not None
    )
    texts = (
        [key, *(_text(config[key]) if key in config else "" for config in configs)] for key in keys
    )
    rows = [row for row in texts if len(set(row[1:])) > 1]
    return [Table("Config keys that differ", ["key", *by_name], rows)] if rows else []


def _text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value)
