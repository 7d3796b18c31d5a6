"""The `model` section of `model=sklearn`."""

import re
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

import numpy as np

from wilt_exp.base.errors import UserError
from wilt_exp.base.user_code import parameter_names
from wilt_exp.models.family import Family, Fit, Job, Monitor
from wilt_exp.models.library_calls import library_call, warn_once
from wilt_exp.models.sklearn.building import TARGET, Estimator, build, targets_in
from wilt_exp.models.sklearn.faults import blaming_briefly, first_line
from wilt_exp.models.sklearn.fitted import FittedEstimator
from wilt_exp.models.sklearn.running import prepare_to_fit, prepare_to_predict

_FILL = "It may not take missing values: drop model.missing_values=keep."


@dataclass(frozen=True, kw_only=True)
class Sklearn(Family):
    """Nothing is imported before `check`, since a record's config is checked too."""

    target: str | None
    missing_values: Literal["fill", "keep"]
    arguments: dict[str, Any]
    """The keys that the user added."""

    def __post_init__(self) -> None:
        if not self.target:
            raise UserError(
                "model=sklearn needs an estimator. Add, for example, "
                "model._target_=sklearn.neighbors.KNeighborsClassifier."
            )

    @property
    def code(self) -> tuple[str, ...]:
        return tuple(targets_in(self._recipe))

    @property
    def takes_missing_values(self) -> bool:
        return self.missing_values == "keep"

    @property
    def _recipe(self) -> dict[str, Any]:
        return {TARGET: self.target, **self.arguments}

    def check(self, job: Job) -> None:
        estimator = build(self._recipe, "model", job.seed)
        can_score = any(hasattr(estimator, name) for name in ("predict_proba", "decision_function"))
        if not (hasattr(estimator, "fit") and can_score):
            raise UserError(
                f"model._target_={self.target} must give a classifier with fit, and with "
                "predict_proba or decision_function. Choose another."
            )
        self._weight_arguments(estimator, job)

    def warm_up(self, job: Job) -> None:
        import_module("skops.io")

    def fit(self, job: Job, monitor: Monitor) -> Fit:
        from joblib import parallel_config

        target, x = str(self.target), job.problem.x_train
        estimator = build(self._recipe, "model", job.seed)
        weights = self._weight_arguments(estimator, job)
        with (
            library_call(target, job.trainer.cores) as warnings,
            parallel_config(backend="threading"),
            blaming_briefly(target, _FILL if np.isnan(x).any() else "Check its parameters."),
        ):
            prepare_to_fit(estimator, job.seed, job.trainer.cores)
            # Other fits share these rows, and some estimators work in place.
            estimator.fit(x.copy(), job.problem.y_train.copy(), **weights)
            prepare_to_predict(estimator)
        for text in (first_line(warning.message) for warning in warnings):
            # We set n_jobs, so the user could do nothing about it.
            if not re.search(r"\bn_jobs\b", text):
                warn_once(f"{target} warns: {text}")
        fitted = FittedEstimator(self.code, estimator, x.shape[1])
        if self.takes_missing_values:
            # Better now than at the first gap in a map.
            fitted.scores(np.full((1, x.shape[1]), np.nan), remedy=_FILL)
        return Fit(classifier=fitted)

    def _weight_arguments(self, estimator: Estimator, job: Job) -> dict[str, Any]:
        """Those of `fit`. A pipeline passes them to its last step."""
        if np.ptp(job.class_weights) == 0:
            return {}
        prefix = ""
        while steps := getattr(estimator, "steps", None):
            prefix, estimator = f"{prefix}{steps[-1][0]}__", steps[-1][1]
        if "sample_weight" not in parameter_names(estimator.fit):
            raise UserError(
                f"{type(estimator).__name__} takes no sample_weight, so loss.weights would have "
                "no effect. Use loss.weights=none."
            )
        return {f"{prefix}sample_weight": job.row_weights[job.problem.y_train]}
