"""The metrics of models on one side of a split."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.base.errors import UserError
from wilt_exp.evaluation.metrics import label_metrics, score_metrics
from wilt_exp.experiments.preparation import Prepared
from wilt_exp.models.library_calls import one_blas_thread
from wilt_exp.models.saved import Model
from wilt_exp.record.results import Metrics, Predictions, Side

_STACKED_SCORES = 1 << 21


@dataclass(frozen=True)
class Measurement:
    metrics: Metrics
    predictions: Predictions | None
    """Kept for test rows."""


def measure(prepared: Prepared, side: Side, models: Sequence[Model]) -> Iterator[Measurement]:
    """One for each model. Many small ones cost little more than one, as they are stacked."""
    dataset, rows = prepared.dataset, side_rows(prepared, side)
    x, y = prepared.frame.transform(dataset.x[rows]), dataset.y[rows]
    known = rows.astype(np.int32), y.astype(np.int16)
    step = max(1, _STACKED_SCORES // (len(rows) * len(dataset.classes)))
    for start in range(0, len(models), step):
        some = models[start : start + step]
        with one_blas_thread():
            scores = np.array([own.decision.adjust(_sound_scores(own, x)) for own in some])
        predicted = np.array([m.decision.classify(s) for m, s in zip(some, scores, strict=True)])
        if side == "train":
            metrics = [{"accuracy": value} for value in (predicted == y).mean(axis=1).tolist()]
        else:
            metrics = stacked_metrics(y, predicted, scores, dataset.classes)
        for n, own in enumerate(metrics):
            is_test = side in ("test", "last_test")
            yield Measurement(
                own,
                Predictions(*known, predicted[n].astype(np.int16), scores[n]) if is_test else None,
            )


def side_rows(prepared: Prepared, side: Side) -> Ints:
    return getattr(prepared.rows, side.removeprefix("last_"))


def stacked_metrics(
    y: Ints, predicted: Ints, scores: Floats, classes: Sequence[str]
) -> list[Metrics]:
    """Every metric of each model, from (models, rows) and (models, rows, classes)."""
    stacked = by_class(
        label_metrics(y, predicted, len(classes)) | score_metrics(y, scores), classes
    )
    return [
        dict(zip(stacked, own, strict=True)) for own in np.transpose([*stacked.values()]).tolist()
    ]


def by_class(values: Mapping[str, Floats], classes: Sequence[str]) -> dict[str, Floats]:
    """A metric of the shape (n, classes) becomes `metric.class` for each class."""
    flat = {}
    for name, own in values.items():
        if own.ndim == 1:
            flat[name] = own
        else:
            flat |= {f"{name}.{label}": own[:, n] for n, label in enumerate(classes)}
    return flat


def _sound_scores(model: Model, x: Floats) -> Floats:
    scores, shape = model.classifier.scores(x), (len(x), len(model.classes))
    if scores.shape != shape:
        raise UserError(f"The model's scores have the shape {scores.shape}; it must be {shape}.")
    if not np.isfinite(scores).all():
        raise UserError("The model's scores are not numbers (NaN). Check its code and its inputs.")
    return scores
