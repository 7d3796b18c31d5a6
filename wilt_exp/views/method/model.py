"""The method's sentences on the model, its training and the software."""

import re
from dataclasses import dataclass

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import to_json
from wilt_exp.base.hydra_text import hydra_text
from wilt_exp.data.tables.spelling import counted
from wilt_exp.models.leaderboard import Leaderboard
from wilt_exp.views.method.facts import Facts, listed


@dataclass(frozen=True)
class _Family:
    name: str
    libraries: tuple[str, ...] = ()


_TORCH = ("torch", "pytorch-lightning")
_FAMILIES = {
    "shallow": _Family("a neural network with one hidden tanh layer", ("numba", *_TORCH)),
    "deep": _Family("a feed-forward neural network", _TORCH),
    "tree": _Family("a decision tree", ("numba",)),
    "forest": _Family("a forest of randomised decision trees", ("numba",)),
    "boosting": _Family("an ensemble of gradient-boosted trees", ("lightgbm",)),
    "linear": _Family("a logistic regression with an L2 penalty", ("scikit-learn",)),
    "svm": _Family("a support vector machine with a Gaussian kernel", ("scikit-learn",)),
    "maxlike": _Family("a Gaussian maximum-likelihood classifier"),
}
_ESTIMATORS = {
    "sklearn": ("scikit-learn",),
    "lightgbm": ("lightgbm",),
    "xgboost": ("xgboost", "xgboost-cpu"),
    "catboost": ("catboost",),
}
"""The distributions that provide each module."""
_TARGET_MODULE = re.compile(r'"_target_": ?"(\w+)')
"""At any depth, as in the steps of a pipeline."""
_LOSSES = {
    "weighted_mse": "squared error",
    "cross_entropy": "cross-entropy",
    "focal": "focal loss",
}
_OPTIMIZERS = {"lbfgs": "L-BFGS", "adamw": "AdamW"}
_WEIGHTS = {
    "balanced": "by the inverse of their frequency",
    "sqrt": "by the square root of their inverse frequency",
}
_TOLD_ELSEWHERE = (
    *("family", "kind", "_target_", "fused", "max_rows", "best_by", "weights", "weights_from"),
    *("min_hidden", "max_hidden", "step", "starts", "ensemble"),
)
_MOST_TYPED_DIGITS = 10
_PRUNING_KEYS = {"confidence": "error_based", "class_share": "class_share"}
"""Each acts only under one `model.pruning`."""


def model_sentences(facts: Facts) -> list[str]:
    board = facts.record.kept.model.leaderboard
    return [
        _portfolio(board, facts) if board else _model(facts),
        *_training(facts),
        *_weights(facts),
    ]


def version_sentence(facts: Facts) -> str:
    made, configs = facts.record.store.experiment.provenance, facts.record.findings.sweep.configs
    used = {"numpy", "scipy"}.union(*(_libraries(own["model"]) for own in configs))
    if facts.record.outcome.study == "search":
        used.add("optuna")
    versions = [f"{name} {version}" for name, version in made.libraries.items() if name in used]
    others = listed([f"Python {made.python}", *versions], most=20)
    return f"The software was wilt-exp {made.version}, with {others}."


def _libraries(section: Json) -> set[str]:
    """An unknown family, a portfolio or the user's own code may have used any."""
    modules = set(_TARGET_MODULE.findall(to_json(section)))
    if not modules and section.get("family") in _FAMILIES:
        return set(_FAMILIES[section["family"]].libraries)
    if modules and modules <= _ESTIMATORS.keys():
        return {"scikit-learn"}.union(*(_ESTIMATORS[own] for own in modules))
    return {"numba", *_TORCH}.union(*_ESTIMATORS.values())


def _model(facts: Facts) -> str:
    section, record = facts.config["model"], facts.record
    has_rivals = len(record.findings.sweep.arms) > 1 or record.outcome.study in (
        "search",
        "overfitting",
    )
    lead = "The kept model was" if has_rivals else "The model was"
    known = _FAMILIES.get(section.get("family", ""))
    if known and section.get("_target_"):
        # Only the module's code knows which of the family's keys it takes.
        return f"{lead} the network {section['_target_']}."
    idle = {key for key, way in _PRUNING_KEYS.items() if section.get("pruning", way) != way}
    if section.get("hidden") == "auto":
        idle.add("hidden")
    settings = _settings({key: value for key, value in section.items() if key not in idle})
    return (
        f"{lead} {known.name if known else section.get('_target_') or section['family']}{settings}."
    )


def _portfolio(board: Leaderboard, facts: Facts) -> str:
    candidates = counted(len(board.members), "candidate")
    blend = (
        f"The model was a weighted mean drawn from {candidates}, each with its own preprocessing."
    )
    if not board.rows:
        return f"{blend} Since no {facts.rows} could be held out from them, all weighed alike."
    held_out = f"{board.rows:,} {facts.rows} that they had not learned from"
    if board.folds > 1:
        held_out = (
            f"the held-out {facts.rows} of {board.folds} inner folds of the training {facts.rows}"
        )
    weights = listed(
        (f"{own.weight:.2f} for {own.name}" for own in board.members if own.weight), most=20
    )
    several = facts.pools_folds or facts.record.outcome.repeats
    return (
        f"{blend} The weights were chosen on their predictions for {held_out}"
        f"{', anew in each split; those of the kept model were' if several else ':'} {weights}."
    )


def _training(facts: Facts) -> list[str]:
    loss, optimizer = facts.config["loss"], facts.config.get("optimizer")
    if not optimizer:
        return []
    minimised = loss.get("_target_") or _LOSSES.get(loss.get("kind"), "its own loss")
    method = optimizer.get("_target_") or _OPTIMIZERS.get(optimizer.get("kind"))
    # A module's own steps and optimizers come before those of the config.
    is_own = facts.config["model"].get("_target_")
    lead = "Unless the network defines its own steps, training" if is_own else "Training"
    return [f"{lead} minimised {minimised}{_settings(loss)} by {method}{_settings(optimizer)}."]


def _weights(facts: Facts) -> list[str]:
    loss = facts.config["loss"]
    if loss["weights"] == "none":
        return []
    if not isinstance(loss["weights"], str):
        given = facts.assessed.model.data.class_weights.items()
        return [f"The class weights were {listed(f'{own:g} for {name}' for name, own in given)}."]
    rows = facts.rows
    source = (
        f"all {rows}, test {rows} included"
        if loss.get("weights_from") == "all"
        else f"the training {rows}"
    )
    return [f"Classes were weighted {_WEIGHTS[loss['weights']]} in {source}."]


def _settings(section: Json) -> str:
    told = [
        f"{key}={_value_text(value)}"
        for key, value in section.items()
        if key not in _TOLD_ELSEWHERE and value is not None
    ]
    return f" ({', '.join(told)})" if told else ""


def _value_text(value: object) -> str:
    """A number as it was typed. One with more digits, as a search draws them, gets three."""
    if not isinstance(value, float):
        return hydra_text(value)
    typed = f"{value:.{_MOST_TYPED_DIGITS}g}"
    return typed if float(typed) == value else f"{value:.3g}"
