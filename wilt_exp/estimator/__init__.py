"""`wilt_exp.Classifier`: any model of wilt-exp as a scikit-learn estimator."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from wilt_exp.base.arrays import Array, Floats
from wilt_exp.base.console import silenced
from wilt_exp.base.environment import run_environment
from wilt_exp.base.errors import UserError
from wilt_exp.config.given import Overrides
from wilt_exp.estimator.configuring import single_arm
from wilt_exp.estimator.reading import Labelled, checked_rows, input_values
from wilt_exp.experiments.in_memory import fit_model


class BadValue(UserError, ValueError):
    """Bad input, as both wilt-exp's and scikit-learn's callers expect it."""


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Fits one model on all columns of X, and holds out no test rows.

    `overrides` are those of `wilt_exp.run`, such as "model=forest". Any config key is also a
    parameter, as `model__trees=50` or "model.trees", and then beats them. `random_state` sets
    `seed`. After `fit` there are `classes_`, `n_features_in_` and perhaps `feature_names_in_`.
    """

    def __init__(
        self,
        *overrides: Overrides,
        config_dir: Path | str | None = None,
        random_state: int | np.random.RandomState | None = None,
        **keys: Any,
    ) -> None:
        # `clone` hands back all of `get_params` by name.
        self._overrides = keys.pop("overrides", overrides)
        self._keys = keys
        self.config_dir = config_dir
        self.random_state = random_state

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        named = {"config_dir": self.config_dir, "random_state": self.random_state}
        return {"overrides": self._overrides, **named, **self._keys}

    def set_params(self, **params: Any) -> Self:
        """As scikit-learn asks, nothing is checked before `fit`."""
        Classifier.__init__(self, **(self.get_params() | params))
        return self

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows of one of `groups` stay together in the validation rows and the inner folds."""
        with _as_value_errors(), run_environment(), silenced():
            arm = single_arm([self._overrides, self._settings()], self.config_dir)
            labelled = Labelled.of(checked_rows(self, X, reset=True), y, groups)
            self.model_ = fit_model(arm, labelled.dataset(arm.settings.data))
        self.classes_ = labelled.classes
        # The model has its positive class last.
        self._score_columns = [self.model_.classes.index(name) for name in labelled.names]
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """(rows, classes) in the order of `classes_`. They are scores, unless calibrated."""
        return self._scores(X)[:, self._score_columns].astype(np.float64, copy=False)

    def predict(self, X: ArrayLike) -> Array:
        scores, decision = self._scores(X), self.model_.decision
        if decision.threshold == 0.5:
            # In scikit-learn a tie goes to the first class, and not to the positive one.
            return self.classes_[scores[:, self._score_columns].argmax(axis=1)]
        return self.classes_[np.argsort(self._score_columns)[decision.classify(scores)]]

    def __repr__(self) -> str:
        params = self.get_params()
        overrides = params.pop("overrides")
        given = overrides if isinstance(overrides, tuple) else (overrides,)
        named = (
            f"{key}={own!r}" for key, own in params.items() if own is not None or key in self._keys
        )
        return f"{type(self).__name__}({', '.join([*map(repr, given), *named])})"

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _scores(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        with _as_value_errors(), silenced():
            x = input_values(checked_rows(self, X, reset=False), self.model_.frame)
            return self.model_.scores(x)

    def _settings(self) -> dict[str, Any]:
        settings = {key.replace("__", "."): value for key, value in self._keys.items()}
        if self.random_state is None:
            return settings
        if isinstance(self.random_state, int | np.integer):
            return {"seed": self.random_state} | settings
        return {"seed": check_random_state(self.random_state).randint(2**31)} | settings


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise BadValue(str(error)) from None
