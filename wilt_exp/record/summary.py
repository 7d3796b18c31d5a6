"""The layouts of `manifest.json`, `summary.json` and `analysis.json`, which users read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from wilt_exp.base.arrays import Json
from wilt_exp.base.formats import FORMAT
from wilt_exp.record.files import TOOL

if TYPE_CHECKING:
    from wilt_exp.record.findings import Experiment, Figures, Findings, Outcome
    from wilt_exp.record.results import Result

INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Brief:
    """The little of a summary that `list` shows. Reading it loads nothing else of a record."""

    data: str
    trials: int | None
    side: str | None
    accuracy: float | None
    interval: tuple[float | None, float | None]
    is_mean: bool

    @classmethod
    def of(cls, summary: Json) -> Self:
        sides = [side for side in ("test", "val", "train") if "accuracy" in summary.get(side, {})]
        return cls(
            data=summary.get("data", {}).get("name", ""),
            trials=summary.get("trials"),
            side=sides[0] if sides else None,
            accuracy=summary[sides[0]]["accuracy"] if sides else None,
            interval=summary.get("interval", {}).get("accuracy", (None, None)),
            is_mean="repeats" in summary,
        )


def manifest_document(experiment: "Experiment", resume: str) -> Json:
    latest = {"data_hash": experiment.data_hash, "resume": resume}
    return {"tool": TOOL, "format": FORMAT} | vars(experiment.provenance) | latest


def summary_document(findings: "Findings", results: Sequence["Result"]) -> Json:
    counts = {
        "status": findings.status,
        "trials": sum(len(own.trials) for own in results),
        "failed": sum(len(own.trials) for own in results if own.status == "failed"),
        "selections": len(results),
        "seconds": {"fit": sum(own.seconds for own in results)},
    }
    outcome = findings.outcome
    return counts if outcome is None else counts | _result(outcome, results[outcome.kept])


def analysis_document(outcome: "Outcome", classes: Sequence[str]) -> Json:
    testing = outcome.testing
    by_class = {"metrics": nested(testing.metrics), "interval": nested(testing.interval)}
    sentences = {"answer": outcome.answer, "notes": outcome.notes, "remarks": outcome.remarks}
    return sentences | {
        "classes": classes,
        "flagged": outcome.flagged,
        "testing": vars(testing) | by_class,
        "parts": outcome.parts,
    }


def figures_document(figures: "Figures") -> Json:
    always = ("train", "val", "test", "interval")
    return {name: nested(own) for name, own in vars(figures).items() if own or name in always}


def nested(metrics: Mapping[str, object]) -> Json:
    """`recall.oak` becomes `oak` within `recall`."""
    document: Json = {}
    for name, value in metrics.items():
        metric, dot, label = name.partition(".")
        if dot:
            document.setdefault(metric, {})[label] = value
        else:
            document[metric] = value
    return document


def _result(outcome: "Outcome", kept: "Result") -> Json:
    model, testing, trial = kept.model, outcome.testing, kept.best_trial
    pooled = {"test": testing.rows, "folds": testing.folds} if testing.folds > 1 else {}
    optional = {
        "command": outcome.command,
        "repeats": outcome.repeats,
        "leaderboard": model.leaderboard,
    }
    return {
        "study": outcome.study,
        "selected": outcome.selected,
        "kept": {"selection": outcome.kept, "arm": kept.entry.arm, "trials": model.trials},
        "best_epoch": trial and trial.best_epoch,
        "data": vars(model.data) | pooled,
        "model": model.size,
        "decision": model.decision,
        **figures_document(outcome.figures),
        **{name: value for name, value in optional.items() if value is not None},
        **outcome.found,
    }
