"""A model as plain values, from which the Python file and the page are both made."""

from dataclasses import asdict

import numpy as np

from wilt_exp.base.arrays import Array, Floats, Json
from wilt_exp.base.errors import UserError
from wilt_exp.data import fill_values
from wilt_exp.data.features import Transform
from wilt_exp.data.tables import numbers
from wilt_exp.deploy.export.tree_ensemble import compact
from wilt_exp.deploy.predict.columns import LISTED_INPUTS
from wilt_exp.evaluation.decision import SCORE_FLOOR
from wilt_exp.models.adapted import Adapted
from wilt_exp.models.classifier import Classifier
from wilt_exp.models.ensemble import Ensemble
from wilt_exp.models.frame import Frame
from wilt_exp.models.saved import Model
from wilt_exp.models.tree_ensemble import TreeEnsemble

_EXACT_VALUES = 10_000


def schema(model: Model) -> list[Json]:
    """The inputs in order, each with its categories or its training range."""
    ranges = zip(model.inputs, model.frame.low, model.frame.high, strict=True)
    return [
        {"name": column.name, "low": _finite(low), "high": _finite(high)}
        if column.categories is None
        else {"name": column.name, "categories": list(column.categories)}
        for column, low, high in ranges
    ]


def example(model: Model) -> Json:
    """A row, and what wilt-exp predicts for it."""
    frame, row = model.frame, {}
    held_out = frame.example is not None and not np.isnan(frame.example).all()
    x = frame.example if frame.example is not None and held_out else np.nan_to_num(frame.low)
    for column, value in zip(model.inputs, x, strict=True):
        coded = column.categories is not None and not np.isnan(value)
        row[column.name] = (column.categories or ())[int(value)] if coded else _finite(value)
    scores = model.scores(x[None].astype(np.float64))
    result: Json = {"predicted": model.classes[model.decision.classify(scores)[0]]}
    result |= {f"score_{c}": s for c, s in zip(model.classes, scores[0].tolist(), strict=True)}
    return {"row": row, "result": result, "held_out": held_out}


def parameters(model: Model) -> Json:
    return {
        "reading": _reading(model.frame),
        "transform": _transform(model.frame.transform),
        "slack": threshold_slack(model),
        "classifier": _classifier(model.classifier),
        "decision": asdict(model.decision)
        | {"adjusts": model.decision.adjusts, "floor": SCORE_FLOOR},
    }


def fill_limits(frame: Frame) -> tuple[Floats, Floats]:
    """(inputs,) a usual fill value is missing below the first of these and above the second."""
    if frame.origin.fill_values:
        return fill_values.far_limits(frame.low, frame.high)
    return np.full(len(frame.low), -np.inf), np.full(len(frame.low), np.inf)


def _reading(frame: Frame) -> Json:
    """What the exports need to read a cell as `predict` does."""
    missing = frame.origin.missing
    labels = numbers.MISSING_LABELS if missing is None else missing
    return {
        "missing_words": (*numbers.MISSING_NUMBERS, *(missing or ())),
        "missing_labels": (*numbers.SHEET_ERRORS, *labels),
        "missing_codes": [code for code in numbers.missing_codes(missing) if np.isfinite(code)],
        "patterns": numbers.PATTERNS,
        "largest": numbers.LARGEST,
        "fill_codes": fill_values.CODES,
        "huge": fill_values.HUGE,
        "fill_limits": _bounded(np.column_stack(fill_limits(frame))).tolist(),
        "listed_inputs": LISTED_INPUTS,
    }


def threshold_slack(model: Model) -> float:
    """A tree's thresholds are values of the data, so a log or a sum that another program rounds
    differently must not carry such a value across its own threshold.
    """
    adapted = (own for own in model.classifier.walk() if isinstance(own, Adapted))
    transforms = filter(None, [model.frame.transform, *(own.transform for own in adapted)])
    return 1e-12 if any(own.log or own.projection is not None for own in transforms) else 0.0


def unsupported(kind: str, form: str) -> UserError:
    names = {"custom": "Your own nn.Module", "sklearn": "An estimator of model=sklearn"}
    what = names.get(kind, "A model with code of its own")
    return UserError(f"{what} cannot be written as {form}. Use wilt-exp predict with the record.")


def _transform(transform: Transform) -> Json:
    steps = ("floor", "ceiling", "fill", "centre", "scale")
    arrays = {name: getattr(transform, name) for name in steps}
    arrays["axes"] = None if transform.projection is None else transform.projection.T
    return {
        "categories": [
            None if own.categories is None else len(own.categories) for own in transform.inputs
        ],
        "log": transform.log,
        "dense": transform.dense,
    } | {name: None if a is None else _listed(_bounded(a)) for name, a in arrays.items()}


def _classifier(classifier: Classifier) -> Json:
    if isinstance(classifier, Ensemble):
        members = list(map(_classifier, classifier.members))
        return {"kind": "ensemble", "members": members, "shares": classifier.shares.tolist()}
    if isinstance(classifier, Adapted):
        return asdict(classifier.tempering) | {
            "kind": "adapted",
            "transform": classifier.transform and _transform(classifier.transform),
            "classifier": _classifier(classifier.classifier),
        }
    if isinstance(classifier, TreeEnsemble):
        return compact(classifier)
    state = classifier.state()
    spec = {key: value for key, value in state.spec.items() if isinstance(value, str | int | float)}
    return spec | {name: _listed(a) for name, a in state.arrays.items()} | {"kind": state.kind}


def _listed(array: Array) -> list[object]:
    # By way of text, a float32 takes 9 digits and not 17. Small networks keep all, since their
    # weights can be large enough to magnify the difference.
    shorten = array.dtype == np.float32 and array.size > _EXACT_VALUES
    return (array.astype(str).astype(float) if shorten else array).tolist()


def _bounded(array: Floats) -> Floats:
    """JSON has no infinity, and the largest float does as well for a bound."""
    return np.nan_to_num(array)


def _finite(value: Floats) -> float | None:
    return float(value) if np.isfinite(value) else None
