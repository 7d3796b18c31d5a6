"""`analysis.json`: all that the views show beyond the summary and the tables."""

import numpy as np

from wilt_exp.arrays import Floats, Ints, Json
from wilt_exp.data.dataset import Dataset
from wilt_exp.data.features import Transform
from wilt_exp.evaluation.bootstrap import bootstrap_intervals
from wilt_exp.evaluation.curves import score_curves
from wilt_exp.evaluation.importance import permutation_importance
from wilt_exp.evaluation.metrics import TITLES, confusion_matrix, scored_classes
from wilt_exp.experiments.results import Results, pooled
from wilt_exp.experiments.scoring import named_metrics
from wilt_exp.experiments.study import Conclusion
from wilt_exp.experiments.validity import validity_notes
from wilt_exp.models.saved import Model
from wilt_exp.tracking.batches import Predictions
from wilt_exp.tracking.blocks import stored

_MISTAKES = 20
_CHARTED_CLASSES = 16


def analyse(conclusion: Conclusion, model: Model, results: Results) -> Json:
    first = conclusion.assessed[0]
    prepared = results.prepared(first)
    dataset, partition = prepared.dataset, prepared.rows
    side = next(side for side in ("test", "val", "train") if len(getattr(partition, side)))
    rows = getattr(partition, side)
    if side == "test":
        predictions = pooled(conclusion.assessed)
        evidence = conclusion.evidence or results.pooled_evidence(conclusion.assessed)
    else:
        scores = model.scores(dataset.x[rows])
        predictions = Predictions(rows, dataset.y[rows], model.decision.classify(scores), scores)
        evidence = None
    assessed_model = model if first is conclusion.kept else results.model(first)
    importance = permutation_importance(
        assessed_model.classify, dataset.x, dataset.y, rows, len(dataset.classes)
    )
    testing = _testing(dataset, predictions, partition.groups)
    testing |= {
        "side": side,
        "folds": len(conclusion.assessed),
        "repeat": first.place.get("repeat"),
    }
    testing["threshold"] = assessed_model.decision.threshold
    return {
        "answer": conclusion.answer,
        "blocks": [stored(block) for block in conclusion.blocks],
        "classes": dataset.classes,
        "remarks": dataset.remarks,
        "flagged": partition.flagged,
        "testing": testing,
        "importance": dict(
            zip((column.name for column in dataset.inputs), importance, strict=False)
        ),
        "notes": validity_notes(conclusion, results, testing),
        "model": model.classifier.describe(model.frame.transform, model.classes),
        "loadings": _loadings(model.frame.transform),
        "source": _source(dataset, model, results),
        "evidence": evidence
        and vars(evidence.only(tuple(m for m in TITLES if m in evidence.values))),
    }


def _testing(dataset: Dataset, test: Predictions, groups: Ints | None) -> Json:
    y, classes = dataset.y[test.rows], dataset.classes
    own_groups = None if groups is None else groups[test.rows]
    counts = np.bincount(y, minlength=len(classes))
    charted = [c for c in scored_classes(len(classes)) if 0 < counts[c] < len(y)]
    intervals = bootstrap_intervals(y, test.predicted, test.scores, own_groups)
    return {
        "rows": len(y),
        "groups": None if own_groups is None else len(np.unique(own_groups)),
        "confusion": confusion_matrix(y, test.predicted, len(classes)),
        "metrics": named_metrics(y, test.predicted[None], test.scores[None], classes)[0],
        "interval": {
            name: dict(zip(classes, ends, strict=True)) if ends.ndim == 2 else ends
            for name, ends in intervals.items()
        },
        "baseline": {"class": classes[counts.argmax()], "accuracy": counts.max() / len(y)},
        "curves": {
            classes[c]: score_curves(y == c, test.scores[:, c]) for c in charted[:_CHARTED_CLASSES]
        },
        "mistakes": _mistakes(dataset, test),
    }


def _mistakes(dataset: Dataset, test: Predictions) -> list[Json]:
    """The wrong rows that gave their true class the lowest score."""
    y = dataset.y[test.rows]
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
