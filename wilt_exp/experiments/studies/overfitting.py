"""`study=overfitting`: the best epoch against the last, over sizes and repeats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wilt_exp.base.arrays import Json
from wilt_exp.base.charts import interval_chart, line, spread_chart
from wilt_exp.base.elements import Chart, Element, Table, axes, colour, label
from wilt_exp.base.errors import UserError
from wilt_exp.config.sweep import Arm
from wilt_exp.evaluation.statistics import holm
from wilt_exp.experiments.plan import Plan, settled_val
from wilt_exp.experiments.ranking import grouped, ranking_metric
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.sizes import SIZE, grown_sizes
from wilt_exp.experiments.studies.repeated import Repeated, arm_summary, first_split_rivals
from wilt_exp.experiments.study import Conclusion
from wilt_exp.record.batches import Outcome
from wilt_exp.views.paired import coverage, interval_text

_COLUMNS = {
    "name": "",
    "best_epoch": "best epoch",
    "best_val_loss": "val loss",
    "epochs": "last epoch",
    "last_val_loss": "val loss",
    "gain": "gain",
    "low": "95% from",
    "high": "to",
}


@dataclass(frozen=True, kw_only=True)
class Overfitting(Repeated):
    def plan(self, arms: Sequence[Arm]) -> Plan:
        for arm in arms:
            _check(arm)
        plan = Plan()
        for repeat in range(self.repeats):
            for number, arm in enumerate(arms):
                val = settled_val(arm.settings, ranked=True)
                for size in [{SIZE: size} for size in grown_sizes(arm.settings)] or [{}]:
                    for place, seeds in self.splits(arm.settings, repeat):
                        changes = size | val | seeds
                        plan.add(
                            number, arm.labels, arm.settings, changes, place, ("test", "last_test")
                        )
        return plan

    def conclude(self, results: Results) -> Conclusion | None:
        def name(outcome: Outcome) -> str:
            size = f" size {outcome.changes[SIZE]}" if SIZE in outcome.changes else ""
            return (results.arms[outcome.arm].name + size).strip() or "this model"

        by_name = {name(own[0]): own for own in grouped(results.finished, name)}
        if not by_name:
            return None
        metric = ranking_metric(self.metric, (arm.settings for arm in results.arms))
        best = by_name[first_split_rivals(by_name, metric)[0]]
        rows: list[Json] = [
            {"name": own} | _figures(outcomes, results) for own, outcomes in by_name.items()
        ]
        for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True):
            row["p"] = p
        evidence = results.evidence(best)
        return Conclusion(
            kept=best[0],
            assessed=best[:1],
            listed=results.finished,
            answer=_answer(rows),
            elements=_elements(rows, by_name, results, coverage(evidence)),
            summary=arm_summary(best, evidence) | {"repeats": self.repeats, "overfitting": rows},
            evidence=evidence,
        )


def _check(arm: Arm) -> None:
    settings = arm.settings
    if not settings.model.has_epochs or settings.model.averages:
        raise UserError(
            "study=overfitting compares the epochs of single networks. Use model=shallow or "
            "model=deep, without an ensemble."
        )
    if settings.trainer.patience or settings.split.val == 0:
        raise UserError(
            "study=overfitting needs validation rows and no early stopping. Set split.val above 0 "
            "and trainer.patience=null."
        )


def _figures(outcomes: Sequence[Outcome], results: Results) -> Json:
    trials = [results.rows[outcome.chosen[0]] for outcome in outcomes]
    medians = {
        name: float(np.median([trial[key] for trial in trials]))
        for name, key in {
            "best_epoch": "best_epoch",
            "epochs": "epochs",
            "best_val_loss": "val/loss",
            "last_val_loss": "last_val/loss",
        }.items()
    }
    gains = results.evidence(outcomes).minus(results.evidence(outcomes, "last_test"))
    assert gains is not None
    gain = gains.estimate("accuracy")
    epochs = {name: round(medians[name]) for name in ("best_epoch", "epochs")}
    return medians | epochs | {"gain": gain.mean, "low": gain.low, "high": gain.high, "p": gain.p}


def _answer(rows: Sequence[Json]) -> list[str]:
    worst = max(rows, key=lambda row: row["last_val_loss"] - row["best_val_loss"])
    clear = [row["name"] for row in rows if row["p"] < 0.05 and row["gain"] > 0]
    return [
        f"Overfitting is strongest for {worst['name']}: median validation loss is lowest at epoch "
        f"{worst['best_epoch']}, {worst['best_val_loss']:.3f}, and reaches "
        f"{worst['last_val_loss']:.3f} by epoch {worst['epochs']}.",
        f"Keeping the best epoch changes its test accuracy by {worst['gain']:+.3f} "
        f"({interval_text(worst['low'], worst['high'])}).",
        f"After Holm's correction the gain is clear for {', '.join(clear)}."
        if clear
        else "After Holm's correction, no gain can be told from zero.",
    ]


def _elements(
    rows: Sequence[Json], by_name: Mapping[str, Sequence[Outcome]], results: Results, covered: str
) -> list[Element]:
    names = [label(row["name"]) for row in rows]
    losses = [
        line(name, names, [row[key] for row in rows], colour(n), markers=True)
        for n, (name, key) in enumerate(
            {"best epoch": "best_val_loss", "last epoch": "last_val_loss"}.items()
        )
    ]
    epochs = {
        name: np.array([results.rows[o.chosen[0]]["best_epoch"] for o in outcomes])
        for name, outcomes in by_name.items()
    }
    gains = {row["name"]: (row["gain"], row["low"], row["high"]) for row in rows}
    table = [[row[key] for key in _COLUMNS] for row in rows]
    return [
        Chart("Best against last epoch", losses, axes("", "median validation loss")),
        interval_chart("What checkpointing gains", gains, "test accuracy, best less last epoch"),
        spread_chart("Where the best epoch falls", epochs, "epoch"),
        Table(
            "Best against last epoch",
            list(_COLUMNS.values()),
            table,
            f"Epochs and losses are medians; the gain is in test accuracy. {covered}",
        ),
    ]


STUDY = Overfitting
