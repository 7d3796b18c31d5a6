"""The runs of a record's trials: one for each trial, or one for each configuration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from wilt_exp.base.arrays import Floats, Json
from wilt_exp.base.documents import flattened, plain
from wilt_exp.evaluation.curves import curves_by_class
from wilt_exp.evaluation.metrics import confusion_matrix
from wilt_exp.record.batches import FAILED, Outcome
from wilt_exp.record.record import Record
from wilt_exp.trackers.wandb import media
from wilt_exp.trackers.wandb.naming import Naming, unseeded
from wilt_exp.trackers.wandb.views import CONFIGURATION, EPOCH, RunView, digest
from wilt_exp.views.learning import aligned
from wilt_exp.views.testing import confusion_table, score_charts

T = TypeVar("T")

KEPT = "kept"
BAND = {"p10": 0.1, "p90": 0.9}


@dataclass(frozen=True)
class Trial:
    number: int
    outcome: Outcome
    row: Json

    @property
    def changes(self) -> Json:
        return self.outcome.changes | self.outcome.trials[str(self.number)]

    @property
    def failed(self) -> bool:
        return self.row["status"] == FAILED

    @property
    def is_model(self) -> bool:
        """Whether its selection's metrics are its own, not a rival's or an ensemble's."""
        return self.outcome.chosen == [self.number]


def trials_of(record: Record) -> list[Trial]:
    if not record.selections:
        return []
    outcomes = (record.batches.outcomes[number] for number in record.selections)
    homes = {int(trial): outcome for outcome in outcomes for trial in outcome.trials}
    return [Trial(row["trial"], homes[row["trial"]], row) for row in record.trial_rows]


def trial_run(naming: Naming, trial: Trial) -> RunView:
    record = naming.record
    curves = _curves(record, trial)
    metrics, analysis = _tested(record, trial)
    return replace(
        naming.trial(trial.number, trial.outcome.arm, trial.changes),
        tags=[trial.row["status"], *[KEPT] * _is_kept(record, trial)],
        failed=trial.failed,
        history=plain({EPOCH: np.arange(len(curves["train/loss"])), **curves}) if curves else {},
        summary=_figures(trial) | metrics,
        charts=_test_charts(analysis) if analysis else {},
    )


def configuration_runs(naming: Naming, trials: Sequence[Trial], most: int) -> list[RunView]:
    """Past `most`, the kept model's configuration and an even sample of the others."""
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(naming.configuration(trial.outcome.arm, trial.changes), []).append(trial)
    kept = [name for name, own in groups.items() if any(_is_kept(naming.record, t) for t in own)]
    others = [name for name in groups if name not in kept[:1]]
    names = {*kept[:1], *_spread(others, most - len(kept[:1]))}
    return [_configuration_run(naming, name, own) for name, own in groups.items() if name in names]


def slashed(metrics: Mapping[str, Json]) -> Json:
    """`test/recall/w`, since W&B sorts keys into sections by slashes."""
    return {
        key.replace(".", "/"): value for key, value in flattened(metrics).items() if value != {}
    }


def _configuration_run(naming: Naming, name: str, trials: Sequence[Trial]) -> RunView:
    record, first = naming.record, trials[0]
    done = [trial for trial in trials if not trial.failed]
    history = _band([_curves(record, trial) for trial in done])
    counts = {"trials": len(trials), "failed": len(trials) - len(done)}
    return replace(
        naming.trial(first.number, first.outcome.arm, unseeded(first.changes)),
        key=f"{CONFIGURATION}{digest([name, history])}",
        series=name,
        name=f"{name} (mean of {len(done)})" if len(done) > 1 else name,
        tags=[
            "configuration",
            *([KEPT] if any(_is_kept(record, trial) for trial in trials) else []),
        ],
        failed=not done,
        history=history,
        summary=(_means([_figures(t) for t in done]) if done else _figures(first)) | counts,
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


def _figures(trial: Trial) -> Json:
    """Its row of `trials.csv`, without the config keys."""
    return {k: v for k, v in trial.row.items() if "." not in k and k not in trial.changes}


def _curves(record: Record, trial: Trial) -> dict[str, Floats]:
    curves = record.trial_curves.get(trial.number, {})
    return {name: values for name, values in curves.items() if not np.isnan(values).all()}


def _is_kept(record: Record, trial: Trial) -> bool:
    return trial.number in record.summary.get("kept", {}).get("trials", ())


def _tested(record: Record, trial: Trial) -> tuple[Json, Json | None]:
    """Its metrics, and the analysis of its test rows if it was tested."""
    outcome = trial.outcome
    if not trial.is_model:
        return {}, None
    if "test" in outcome.predictions:
        return plain(slashed(outcome.metrics)), _analysis(outcome)
    # A search's winner is tested after its batch is written.
    testing = record.analysis["testing"] if _is_kept(record, trial) else {}
    if (testing.get("side"), testing.get("folds")) == ("test", 1):
        return plain(slashed(outcome.metrics | {"test": testing["metrics"]})), record.analysis
    return plain(slashed(outcome.metrics)), None


def _analysis(outcome: Outcome) -> Json:
    """As much of `analysis.json` as the confusion matrix and the ROC are drawn from."""
    test, classes = outcome.predictions["test"], list(outcome.metrics["test"]["recall"])
    actual, predicted = test.actual.astype(int), test.predicted.astype(int)
    testing = {
        "confusion": confusion_matrix(actual, predicted, len(classes)).tolist(),
        "curves": curves_by_class(actual, test.scores, classes),
        "threshold": outcome.decision["threshold"],
    }
    return {"classes": classes, "source": {}, "testing": testing}


def _test_charts(analysis: Json) -> dict[str, Json]:
    matrix = confusion_table(analysis | {"source": {}})
    return media.charts("trial", [*filter(None, [matrix]), *score_charts(analysis)[:1]])


def _spread(items: Sequence[T], most: int) -> list[T]:
    return [items[n] for n in np.linspace(0, len(items) - 1, min(most, len(items)), dtype=int)]
