"""`analysis.json`: all that the views show beyond the summary and the tables."""

import numpy as np

from wilt_exp.base.arrays import Floats, Ints, Json
from wilt_exp.base.elements import stored
from wilt_exp.data.dataset import Dataset
from wilt_exp.data.features import Transform
from wilt_exp.evaluation.bootstrap import bootstrap_intervals, resampled_deviations
from wilt_exp.evaluation.curves import curves_by_class
from wilt_exp.evaluation.evidence import Evidence
from wilt_exp.evaluation.importance import permutation_importance
from wilt_exp.evaluation.metrics import TITLES, confusion_matrix
from wilt_exp.experiments.preparation import Prepared
from wilt_exp.experiments.results import Results, columns, pooled
from wilt_exp.experiments.scoring import named_metrics
from wilt_exp.experiments.study import Conclusion
from wilt_exp.experiments.validity import validity_notes
from wilt_exp.models.saved import Model
from wilt_exp.record.batches import Predictions

_MISTAKES = 20


def analyse(conclusion: Conclusion, model: Model, results: Results) -> Json:
    first = conclusion.assessed[0]
    prepared = results.prepared(first)
    dataset, partition = prepared.dataset, prepared.rows
    side = next(side for side in ("test", "val", "train") if len(getattr(partition, side)))
    rows = getattr(partition, side)
    predictions = pooled(conclusion.assessed) if side == "test" else _predict(model, dataset, rows)
    first_model = model if first is conclusion.kept else results.model(first)
    testing, own_evidence = _testing(prepared, predictions)
    testing |= {
        "side": side,
        "folds": len(conclusion.assessed),
        "repeat": first.place.get("repeat"),
        "threshold": first_model.decision.threshold,
    }
    evidence = (conclusion.evidence or own_evidence).compact(TITLES)
    return {
        "answer": conclusion.answer,
        "blocks": [stored(element) for element in conclusion.elements],
        "classes": dataset.classes,
        "remarks": dataset.remarks,
        "flagged": partition.flagged,
        "testing": testing,
        "importance": _importance(first_model, dataset, rows),
        "notes": validity_notes(conclusion, results, testing),
        "model": model.classifier.describe(model.frame.transform, model.classes),
        "loadings": _loadings(model.frame.transform),
        "source": _source(dataset, model, results),
        "evidence": vars(evidence) if side == "test" else None,
    }


def _predict(model: Model, dataset: Dataset, rows: Ints) -> Predictions:
    scores = model.scores(dataset.x[rows])
    return Predictions(rows, dataset.y[rows], model.decision.classify(scores), scores)


def _importance(model: Model, dataset: Dataset, rows: Ints) -> dict[str, float]:
    falls = permutation_importance(model.classify, dataset.x, dataset.y, rows, len(dataset.classes))
    return {column.name: fall for column, fall in zip(dataset.inputs, falls, strict=False)}


def _testing(prepared: Prepared, test: Predictions) -> tuple[Json, Evidence]:
    dataset, groups = prepared.dataset, prepared.rows.groups
    y, classes, groups = test.actual, dataset.classes, None if groups is None else groups[test.rows]
    counts, stacked = np.bincount(y), (y, test.predicted[None], test.scores[None])
    (metrics,), deviations = (
        named_metrics(*stacked, classes),
        resampled_deviations(*stacked, groups),
    )
    intervals = bootstrap_intervals(y, test.predicted, test.scores, groups, deviations)
    testing = {
        "rows": len(y),
        "groups": None if groups is None else len(np.unique(groups)),
        "confusion": confusion_matrix(y, test.predicted, len(classes)),
        "metrics": metrics,
        "interval": {
            name: dict(zip(classes, ends, strict=True)) if ends.ndim == 2 else ends
            for name, ends in intervals.items()
        },
        "baseline": {"class": classes[counts.argmax()], "accuracy": counts.max() / len(y)},
        "curves": curves_by_class(y, test.scores, classes),
        "mistakes": _mistakes(dataset, test),
    }
    return testing, Evidence((prepared.row_key(test.rows),), columns([metrics]), 0, deviations)


def _mistakes(dataset: Dataset, test: Predictions) -> list[Json]:
    """The wrong rows that gave their true class the lowest score."""
    y = test.actual
    own_score: Floats = test.scores[np.arange(len(y)), y]
    wrong = np.flatnonzero(test.predicted != y)
    return [
        {
            "row": dataset.source_rows[test.rows[n]],
            "ids": {name: values[test.rows[n]] for name, values in dataset.ids.items()},
            "actual": dataset.classes[y[n]],
            "predicted": dataset.classes[test.predicted[n]],
            "score": own_score[n],
        }
        for n in wrong[np.argsort(own_score[wrong], kind="stable")[:_MISTAKES]]
    ]


def _loadings(transform: Transform) -> Json | None:
    if transform.projection is None:
        return None
    return {
        "inputs": [transform.inputs[place].name for place in transform.numeric],
        "components": [
            column.name for column in transform.outputs[: transform.projection.shape[1]]
        ],
        "weights": transform.projection.round(5),
        "log": transform.log,
    }


def _source(dataset: Dataset, model: Model, results: Results) -> Json:
    if "scene" not in dataset.details:
        return dataset.details
    from wilt_exp.deploy.maps.scene import draw_training_scene

    return dataset.details | draw_training_scene(model, dataset.details, results.folder)
