"""A fitted estimator. Its library loads only when one is restored, which needs trust."""

import pickle
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self
from zipfile import ZIP_DEFLATED

import numpy as np

from wilt_exp.base.arrays import Floats
from wilt_exp.base.user_code import locate, parameter_names
from wilt_exp.models.classifier import Classifier, State, untrusted
from wilt_exp.models.network import scores_of
from wilt_exp.models.sklearn.building import Estimator
from wilt_exp.models.sklearn.faults import blaming_briefly

_BLOCK_ROWS = 1 << 14


@dataclass(frozen=True, eq=False)
class FittedEstimator(Classifier):
    targets: tuple[str, ...]
    """The estimator's import path, then those of the estimators within it."""
    estimator: Estimator
    columns: int

    def scores(self, x: Floats, remedy: str = "Check its parameters and the inputs.") -> Floats:
        if not len(x):
            return self.scores(np.zeros((1, self.columns)))[:0]
        with blaming_briefly(self.targets[0], remedy):
            blocks = (x[at : at + _BLOCK_ROWS] for at in range(0, len(x), _BLOCK_ROWS))
            # Copies, since some estimators work in place.
            return np.concatenate([self._block_scores(own.astype(np.float64)) for own in blocks])

    def _block_scores(self, x: Floats) -> Floats:
        if not hasattr(self.estimator, "predict_proba"):
            values = np.asarray(self.estimator.decision_function(x), np.float64)
            return scores_of(values.reshape(len(x), -1))
        predict = self.estimator.predict_proba
        # CatBoost takes every core unless each call says otherwise.
        threads = {"thread_count": 1} if "thread_count" in parameter_names(predict) else {}
        scores = np.asarray(predict(x, **threads), np.float64)
        return scores / scores.sum(axis=1, keepdims=True)

    @property
    def needs_code(self) -> bool:
        return True

    @property
    def disclosure(self) -> str:
        return f"{self.targets[0]} is stored whole, with any training rows that it keeps."

    def size(self) -> dict[str, int]:
        return {"inputs": self.columns}

    def state(self) -> State:
        form, content = self._stored
        spec = {"targets": self.targets, "columns": self.columns, "format": form}
        return State("sklearn", spec, {"content": np.frombuffer(content, np.uint8)})

    @cached_property
    def _stored(self) -> tuple[str, bytes]:
        """In skops's format, which holds a booster in its own; as a pickle if that loses it."""
        import skops.io

        row = np.zeros((1, self.columns))
        with suppress(Exception):
            content = skops.io.dumps(self.estimator, compression=ZIP_DEFLATED, compresslevel=1)
            restored = replace(self, estimator=_loaded("skops", content))
            if np.allclose(restored.scores(row), self.scores(row), equal_nan=True):
                return "skops", content
        remedy = "To be saved, its classes and functions must stand at the top level of a module."
        with blaming_briefly(self.targets[0], remedy):
            return "pickle", pickle.dumps(self.estimator)

    @classmethod
    def from_state(cls, state: State, *, trust_code: bool) -> Self:
        targets = tuple(state.spec["targets"])
        if not trust_code:
            raise untrusted(targets[0])
        for target in targets:
            locate(target, "model._target_")
        remedy = "Restore its code from code/ in its record, and the libraries' recorded versions."
        with blaming_briefly(f"Loading {targets[0]}", remedy):
            estimator = _loaded(state.spec["format"], state.arrays["content"].tobytes())
        return cls(targets, estimator, state.spec["columns"])


def _loaded(form: str, content: bytes) -> Estimator:
    """Either format can run code, so only for what the user trusts."""
    if form == "pickle":
        return pickle.loads(content)
    import skops.io

    return skops.io.loads(content, trusted=skops.io.get_untrusted_types(data=content))
