"""From fits to outcomes: choose on validation rows, then measure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wilt_exp.base.arrays import Floats, Ints, Json
from wilt_exp.evaluation.decision import Decision
from wilt_exp.evaluation.metrics import confusion_matrix, confusion_metrics, score_metrics
from wilt_exp.experiments.plan import Selection
from wilt_exp.experiments.preparation import Prepared, Task
from wilt_exp.models.family import Classifier, Fit
from wilt_exp.record.batches import FAILED, FINISHED, PRUNED, Outcome, Predictions, TrialResult
from wilt_exp.record.models import combined, packed

_STACKED_SCORES = 1 << 21
_MOST_TRAINING_ROWS = 50_000
"""Past this, a network's training accuracy would take longer than it is worth."""
_ROW_METRICS = ("accuracy", "macro_f1", "roc_auc")
_PLAIN = Decision()

Predictor = tuple[Classifier, Decision]


@dataclass(frozen=True, eq=False)
class _Choice:
    task: Task
    fits: Sequence[Fit]
    chosen: list[int]
    """Places in `fits`."""
    outcome: Outcome
    predictors: dict[str, Predictor]
    """By the rows on which they are to be measured."""


def score(
    tasks: Sequence[Task], fits: Sequence[Sequence[Fit]], seconds: float
) -> tuple[list[Outcome], list[TrialResult]]:
    choices = [
        _choose(task, own, seconds / len(tasks)) for task, own in zip(tasks, fits, strict=True)
    ]
    together: dict[tuple[Prepared, str], list[_Choice]] = {}
    for choice in choices:
        for side in choice.predictors:
            together.setdefault((choice.task.prepared, side), []).append(choice)
    for (prepared, side), group in together.items():
        measure(prepared, side, [c.predictors[side] for c in group], [c.outcome for c in group])
    return [c.outcome for c in choices], [trial for c in choices for trial in _trial_results(c)]


def failure(selection: Selection, traceback: str) -> tuple[Outcome, list[TrialResult]]:
    outcome = Outcome(**_identity(selection), status=FAILED, error=traceback)
    cause = {"error": traceback.strip().splitlines()[-1]}
    return outcome, [
        TrialResult(trial=n, selection=selection.number, row=_row(selection, n, FAILED) | cause)
        for n in selection.trials
    ]


def measure(
    prepared: Prepared, side: str, predictors: Sequence[Predictor], outcomes: Sequence[Outcome]
) -> None:
    """Add to each outcome its predictor's metrics on train, val, test or last_test rows."""
    rows: Ints = getattr(prepared.rows, side.removeprefix("last_"))
    if not len(rows):
        return
    dataset = prepared.dataset
    x, y = prepared.frame.transform(dataset.x[rows]), dataset.y[rows]
    step = max(1, _STACKED_SCORES // (len(rows) * len(dataset.classes)))
    for start in range(0, len(predictors), step):
        some = predictors[start : start + step]
        scores = np.array([decision.adjust(classifier.scores(x)) for classifier, decision in some])
        predicted = np.array([d.classify(own) for (_, d), own in zip(some, scores, strict=True)])
        if side == "train":
            metrics = [{"accuracy": value} for value in (predicted == y).mean(axis=1).tolist()]
        else:
            metrics = named_metrics(y, predicted, scores, dataset.classes)
        for n, outcome in enumerate(outcomes[start : start + step]):
            outcome.metrics[side] = outcome.metrics.get(side, {}) | metrics[n]
            if side.endswith("test"):
                compact = rows.astype(np.int32), y.astype(np.int16), predicted[n].astype(np.int16)
                outcome.predictions[side] = Predictions(*compact, scores[n])


def named_metrics(y: Ints, predicted: Ints, scores: Floats, classes: Sequence[str]) -> list[Json]:
    """Every metric of each model, from (models, rows) and (models, rows, classes)."""
    stacked = confusion_metrics(confusion_matrix(y, predicted, len(classes)))
    listed = {
        name: values.tolist() for name, values in (stacked | score_metrics(y, scores)).items()
    }
    return [
        {
            name: dict(zip(classes, values[n], strict=True))
            if isinstance(values[n], list)
            else values[n]
            for name, values in listed.items()
        }
        for n in range(len(predicted))
    ]


def _choose(task: Task, fits: Sequence[Fit], seconds: float) -> _Choice:
    selection, prepared = task.selection, task.prepared
    model = selection.settings.model
    chosen = list(range(len(fits)))
    if len(fits) > 1 and not model.averages:
        chosen = [min(chosen, key=lambda n: _losses(fits[n])["val/loss"])]
    best = _predictor(task, combined([fits[n].classifier for n in chosen]))
    predictors = {"val": best} | dict.fromkeys(selection.tested, best)
    if not model.has_epochs or len(prepared.rows.train) <= _MOST_TRAINING_ROWS:
        predictors["train"] = best
    if "last_test" in predictors:
        predictors["last_test"] = _predictor(
            task, combined([fits[n].last or fits[n].classifier for n in chosen])
        )
    losses = _losses(fits[chosen[0]]) if len(chosen) == 1 else {}
    weights = dict(zip(prepared.dataset.classes, task.jobs[0].class_weights.tolist(), strict=True))
    outcome = Outcome(
        **_identity(selection),
        status=PRUNED if any(fit.stop == PRUNED for fit in fits) else FINISHED,
        chosen=[task.jobs[n].trial for n in chosen],
        decision=vars(best[1]),
        data=prepared.counts | {"class_weights": weights},
        size=best[0].size(),
        metrics={
            s: {"loss": losses[f"{s}/loss"]} for s in ("train", "val") if f"{s}/loss" in losses
        },
        row_keys=prepared.row_keys,
        seconds=seconds,
        frame=prepared.packed_frame,
    )
    return _Choice(task, fits, chosen, outcome, predictors)


def _predictor(task: Task, classifier: Classifier) -> Predictor:
    policy, prepared = task.selection.settings.decision, task.prepared
    if policy.is_plain:
        return classifier, _PLAIN
    job = task.jobs[0]
    scores = classifier.scores(prepared.frame.transform(prepared.dataset.x[prepared.rows.val]))
    trained_share = job.model.class_shares(job)[1]
    return classifier, policy.learn(prepared.problem.y_val == 1, scores[:, 1], trained_share)


def _losses(fit: Fit) -> Json:
    """The curves' values at the best epoch."""
    return {name: float(curve[fit.best_epoch]) for name, curve in fit.curves.items()}


def _identity(selection: Selection) -> Json:
    return {
        "selection": selection.number,
        "arm": selection.arm,
        "place": selection.place,
        "changes": selection.changes,
        "trials": {str(number): changes for number, changes in selection.trials.items()},
    }


def _row(selection: Selection, trial: int, status: str) -> Json:
    return {"trial": trial, "status": status, **selection.labels, **selection.trials[trial]}


def _trial_results(choice: _Choice) -> Iterator[TrialResult]:
    task, outcome = choice.task, choice.outcome
    for place, (job, fit) in enumerate(zip(task.jobs, choice.fits, strict=True)):
        row = _row(task.selection, job.trial, PRUNED if fit.stop == PRUNED else FINISHED)
        if len(choice.fits) > 1:
            row["selected"] = place in choice.chosen
        if fit.curves:
            row |= {"best_epoch": fit.best_epoch, **_losses(fit)}
            row |= {"epochs": len(fit.curves["train/loss"]) - 1, "stop": fit.stop}
            row |= {f"last_{name}": float(curve[-1]) for name, curve in fit.curves.items()}
        row |= fit.figures
        if choice.chosen == [place]:
            for side in ("train", "val", "test"):
                own = outcome.metrics.get(side, {})
                row |= {f"{side}/{name}": own[name] for name in _ROW_METRICS if name in own}
        yield TrialResult(
            trial=job.trial,
            selection=outcome.selection,
            row=row,
            curves=fit.curves,
            weights=packed(*_predictor(task, fit.classifier)),
            last_weights=packed(*_predictor(task, fit.last)) if fit.last else None,
        )
