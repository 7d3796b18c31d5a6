"""`study=overfitting`: the best epoch against the last, over sizes and repeats."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import product

import numpy as np

from wilt_exp.base.arrays import Floats, Keys
from wilt_exp.base.charts import interval_chart, line, spread_chart
from wilt_exp.base.elements import Chart, Element, Table, axes, colour, label
from wilt_exp.base.errors import UserError
from wilt_exp.config.settings import Settings
from wilt_exp.evaluation.evidence import LEVEL
from wilt_exp.evaluation.statistics import holm
from wilt_exp.experiments.plan import Plan, settled_val
from wilt_exp.experiments.ranking import grouped, ranking_metric
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.sizes import SIZE, grown_sizes
from wilt_exp.experiments.studies.repeated import Repeated, first_split_rivals, splits_of
from wilt_exp.experiments.study import Conclusion
from wilt_exp.record.results import Result
from wilt_exp.views.paired import coverage, holm_explanation, interval_text

_COLUMNS = ("", "best epoch", "val loss", "last epoch", "val loss", "gain", "95% from", "to")


@dataclass(frozen=True, kw_only=True)
class _Course:
    """One size's line of `overfitting` in the summary. Epochs and losses are medians."""

    name: str
    best_epoch: int
    best_val_loss: float
    epochs: int
    last_val_loss: float
    gain: float
    """In test accuracy, from keeping the best epoch instead of the last."""
    low: float
    high: float
    p: float


@dataclass(frozen=True, kw_only=True)
class Overfitting(Repeated):
    def plan(self, plan: Plan) -> None:
        for arm in plan.arms:
            _check(arm.settings)
        for repeat in range(self.repeats):
            for arm in plan.arms:
                val = settled_val(arm.settings, ranked=True)
                grown = grown_sizes(arm.settings.for_trial(plan.data_defaults(arm.settings)))
                sizes: list[Keys] = [{SIZE: size} for size in grown]
                for size, (place, seeds) in product(sizes or [{}], splits_of(arm.settings, repeat)):
                    plan.add(arm, size | val | seeds, place=place, tested=("test", "last_test"))

    def conclude(self, results: Results) -> Conclusion | None:
        def name(result: Result) -> str:
            size = f" size {result.entry.changes[SIZE]}" if SIZE in result.entry.changes else ""
            return (results.arm(result).name + size).strip() or "this model"

        by_name = {name(own[0]): own for own in grouped(results.finished, name)}
        metric = ranking_metric(self.metric, (arm.settings for arm in results.plan.arms))
        best = by_name[first_split_rivals(by_name, metric)[0]]
        courses = [_course(name, repeats, results) for name, repeats in by_name.items()]
        corrected = holm([own.p for own in courses]).tolist()
        courses = [replace(own, p=p) for own, p in zip(courses, corrected, strict=True)]
        return Conclusion(
            kept=best[0],
            repeats=best,
            listed=results.finished,
            answer=_answer(courses),
            elements=_elements(courses, by_name, coverage(results.evidence(best))),
            found={"overfitting": courses},
        )


def _check(settings: Settings) -> None:
    if not settings.model.capabilities.last_epoch or settings.model.averages:
        raise UserError(
            "study=overfitting compares the epochs of single networks, or the rounds of boosting. "
            "Use model=shallow, deep or boosting, without an ensemble."
        )
    if settings.trainer.patience or settings.split.val == 0:
        raise UserError(
            "study=overfitting needs validation rows and no early stopping. Set split.val above 0 "
            "and trainer.patience=null."
        )


def _best_epochs(repeats: Sequence[Result]) -> Floats:
    return np.array([own.trials[0].best_epoch for own in repeats], float)


def _course(name: str, repeats: Sequence[Result], results: Results) -> _Course:
    trials = [own.trials[0] for own in repeats]
    gain = results.evidence(repeats).difference(results.evidence(repeats, "last_test"), "accuracy")
    return _Course(
        name=name,
        best_epoch=round(np.median(_best_epochs(repeats))),
        best_val_loss=float(np.median([trial.best["val/loss"] for trial in trials])),
        epochs=round(np.median(np.array([trial.epochs for trial in trials], float))),
        last_val_loss=float(np.median([trial.last["val/loss"] for trial in trials])),
        gain=gain.mean,
        low=gain.low,
        high=gain.high,
        p=gain.p,
    )


def _answer(courses: Sequence[_Course]) -> list[str]:
    worst = max(courses, key=lambda own: own.last_val_loss - own.best_val_loss)
    if not worst.last_val_loss > worst.best_val_loss:
        return [
            f"No overfitting shows by epoch {worst.epochs}: median validation loss is no higher at "
            "the last epoch than at the best. To look further, raise trainer.max_epochs.",
            *_verdict(courses),
        ]
    lead = f"Overfitting is strongest for {worst.name}: median" if len(courses) > 1 else "Median"
    return [
        f"{lead} validation loss is lowest at epoch {worst.best_epoch}, "
        f"{worst.best_val_loss:.3f}, and reaches {worst.last_val_loss:.3f} by epoch "
        f"{worst.epochs}.",
        f"Keeping the best epoch changes its test accuracy by {worst.gain:+.3f} "
        f"({interval_text(worst.low, worst.high)}).",
        *_verdict(courses),
    ]


def _verdict(courses: Sequence[_Course]) -> list[str]:
    clear = [own for own in courses if own.p < LEVEL]
    winners = {
        "The best epoch is clearly more accurate than the last": [
            c.name for c in clear if c.gain > 0
        ],
        "The last epoch is clearly more accurate than the best": [
            c.name for c in clear if c.gain < 0
        ],
    }
    sentences = [f"{claim} for {', '.join(names)}." for claim, names in winners.items() if names]
    doubtful = [(own.name, own.p) for own in courses if own not in clear and own.low * own.high > 0]
    return [
        *(sentences or ["No gain can be told from zero."]),
        *holm_explanation(doubtful, len(courses)),
    ]


def _elements(
    courses: Sequence[_Course], by_name: Mapping[str, Sequence[Result]], covered: str
) -> list[Element]:
    names = [label(own.name) for own in courses]
    losses = [
        line("best epoch", names, [own.best_val_loss for own in courses], colour(0), markers=True),
        line("last epoch", names, [own.last_val_loss for own in courses], colour(1), markers=True),
    ]
    epochs = {name: _best_epochs(repeats) for name, repeats in by_name.items()}
    gains = {own.name: (own.gain, own.low, own.high) for own in courses}
    rows = [astuple(own)[: len(_COLUMNS)] for own in courses]
    note = f"Epochs and losses are medians; the gain is in test accuracy. {covered}"
    return [
        Chart("Best against last epoch", losses, axes("", "median validation loss")),
        interval_chart("What checkpointing gains", gains, "test accuracy, best less last epoch"),
        spread_chart("Where the best epoch falls", epochs, "epoch"),
        Table("Best against last epoch", _COLUMNS, rows, note),
    ]


STUDY = Overfitting
