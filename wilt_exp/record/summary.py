"""The layouts of `manifest.json`, `summary.json` and `analysis.json`, which users read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Self

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import flattened
from wilt_exp.base.formats import FORMAT
from wilt_exp.base.hydra_text import title
from wilt_exp.record.files import TOOL

if TYPE_CHECKING:
    from wilt_exp.record.findings import Experiment, Figures, Findings, Outcome
    from wilt_exp.record.results import Result

INTERRUPTED = "interrupted"
_SIDES = ("test", "val", "train")


@dataclass(frozen=True)
class Brief:
    """The figures that `list` shows of a record, or of one of its arms."""

    metrics: dict[str, float | None]
    """Such as `test/recall.oak`. `low/accuracy` and `high/accuracy` are a test interval,
    which those of single classes leave out."""
    is_mean: bool

    @classmethod
    def of(cls, summary: Json) -> Self:
        return cls(_metrics(summary), is_mean="repeats" in summary)

    @classmethod
    def by_arm(cls, summary: Json) -> dict[str, Self]:
        """By the arm's name. A sweep that was ranked has one for all the seeds of an arm."""
        briefs = {title(own["keys"]): cls(_metrics(own), True) for own in summary.get("arms", ())}
        ranking = summary.get("ranking", {})
        for own in chain.from_iterable(ranking.get("leagues", ())):
            means = {
                "test/accuracy": own["test_accuracy_mean"],
                f"val/{ranking['metric']}": own["val_mean"],
            }
            briefs[title(own["keys"])] = cls(means, is_mean=own["runs"] > 1)
        return briefs

    @property
    def accuracy(self) -> float | None:
        return self.metrics.get(f"{self._side}/accuracy")

    @property
    def sentence(self) -> str | None:
        if self.accuracy is None:
            return None
        low, high = self.metrics.get("low/accuracy"), self.metrics.get("high/accuracy")
        interval = "" if low is None else f" ({low:.3f} to {high:.3f})"
        return f"{'mean ' * self.is_mean}{self._side} accuracy {self.accuracy:.3f}{interval}"

    @property
    def _side(self) -> str | None:
        """Without test rows, the others stand in."""
        return next((s for s in _SIDES if self.metrics.get(f"{s}/accuracy") is not None), None)


def _metrics(figures: Json) -> dict[str, float | None]:
    metrics: Json = {}
    for side in _SIDES:
        metrics |= flattened(figures.get(side, {}), f"{side}/")
    for name, interval in figures.get("interval", {}).items():
        if isinstance(interval, list):
            metrics[f"low/{name}"], metrics[f"high/{name}"] = interval
    return metrics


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
