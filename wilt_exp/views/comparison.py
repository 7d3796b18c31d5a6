"""Several records side by side."""

from collections.abc import Mapping, Sequence

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import flattened, to_json, updated
from wilt_exp.base.elements import Cell, Chart, Element, Table, axes, colour
from wilt_exp.evaluation.evidence import Evidence
from wilt_exp.record.record import Record
from wilt_exp.views.learning import BAND_NOTE, curve_traces
from wilt_exp.views.page import Part
from wilt_exp.views.paired import paired_comparison


def compare(records: Sequence[Record]) -> tuple[list[str], list[Part]]:
    """The answer, and the parts of the page."""
    names = [record.name for record in records]
    if len(set(names)) < len(names):
        names = [str(record.path) for record in records]
    named = dict(zip(names, records, strict=True))
    evidence = {
        n: Evidence.from_json(own) for n, r in named.items() if (own := r.analysis["evidence"])
    }
    leagues = _leagues(evidence)
    answer: list[str] = []
    results: list[Element] = []
    for league in leagues:
        paired = paired_comparison({name: evidence[name] for name in league}, "accuracy")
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
        Part("Training", _curves(named)),
        Part("What differs", _differences(named)),
    ]
    return answer, [part for part in parts if part.elements]


def _leagues(evidence: Mapping[str, Evidence]) -> list[list[str]]:
    """The records that were tested on the same rows."""
    leagues: list[list[str]] = []
    for name, own in evidence.items():
        home = next((league for league in leagues if own.minus(evidence[league[0]])), None)
        if home is None:
            leagues.append([name])
        else:
            home.append(name)
    return leagues


def _results(named: Mapping[str, Record]) -> Table:
    rows: list[list[Cell]] = []
    for name, record in named.items():
        test, interval = record.summary["test"], record.summary["interval"]["accuracy"]
        rows.append([name, test["accuracy"], *interval, test["macro_f1"], test["roc_auc"]])
    first = next(iter(named.values())).summary
    splits = f"{first['repeats']:,} repeats of " if "repeats" in first else ""
    title = f"{first['data']['name']}, {splits}{first['data']['test']:,} test rows"
    return Table(title, ["record", "accuracy", "95% from", "to", "macro F1", "ROC AUC"], rows)


def _curves(named: Mapping[str, Record]) -> list[Element]:
    """Each record's kept model; for a repeated study, that arm's model of every split."""
    shown = {
        name: [record.trial_curves[n] for n in _trials(record) if n in record.trial_curves]
        for name, record in named.items()
    }
    kinds = {to_json(_kept_config(named[name])["loss"]) for name in shown if shown[name]}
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
    kept = record.summary["kept"]
    if "repeats" not in record.summary:
        return kept["trials"]
    outcomes = (record.batches.outcomes[number] for number in record.selections)
    return [trial for outcome in outcomes if outcome.arm == kept["arm"] for trial in outcome.chosen]


def _kept_config(record: Record) -> Json:
    """The kept arm's, with the values that a search found."""
    searched = record.summary.get("search", {}).get("best", {}).get("keys", {})
    config = record.arm_configs[record.summary["kept"]["arm"]]
    return updated(config, {key: value for key, value in searched.items() if "." in key})


def _differences(named: Mapping[str, Record]) -> list[Element]:
    configs = [flattened(_kept_config(record)) for record in named.values()]
    keys = dict.fromkeys(
        key for config in configs for key, value in config.items() if value is not None
    )
    texts = (
        [key, *(_text(config[key]) if key in config else "" for config in configs)] for key in keys
    )
    rows = [row for row in texts if len(set(row[1:])) > 1]
    return [Table("Config keys that differ", ["key", *named], rows)] if rows else []


def _text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value)
