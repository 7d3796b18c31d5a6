"""Logistic regression with an L2 penalty, fitted by scikit-learn and stored as one dense layer."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import ClassVar

from wilt_exp.base.sections import Positive
from wilt_exp.models.family import Capabilities, Family, Fit, Job, Monitor
from wilt_exp.models.library_calls import library_call, warn_once
from wilt_exp.models.network import Network

_MOST_NEWTON_PARAMETERS = 1000
"""Newton's method needs few steps at any scale of the inputs, but the square of this in memory."""
_MOST_ITERATIONS = 2000


@dataclass(frozen=True, kw_only=True)
class Linear(Family):
    C: Positive

    capabilities: ClassVar[Capabilities] = Capabilities(concurrent=True)
    search_space: ClassVar[Mapping[str, str]] = {"model.C": "tag(log, interval(0.001, 10000))"}

    def warm_up(self, job: Job) -> None:
        import_module("sklearn.linear_model")

    def fit(self, job: Job, monitor: Monitor) -> Fit:
        from sklearn.linear_model import LogisticRegression

        x, y = job.problem.x_train, job.problem.y_train
        is_small = x.shape[1] * len(job.problem.classes) <= _MOST_NEWTON_PARAMETERS
        regression = LogisticRegression(
            C=self.C,
            solver="newton-cholesky" if is_small else "lbfgs",
            tol=1e-6,
            max_iter=_MOST_ITERATIONS,
        )
        # Newton's method warns when it hands over to L-BFGS. Only the end result matters.
        # BLAS's threads make this many times slower when another process takes a core.
        with library_call("sklearn", threads=1):
            regression.fit(x, y, sample_weight=job.row_weights[y])
        if regression.n_iter_.max() >= _MOST_ITERATIONS:
            warn_once(
                f"model=linear stopped short of its optimum after {_MOST_ITERATIONS:,} iterations. "
                "Use features=standard, or lower model.C."
            )
        # A single layer has no activation, so either name would do.
        return Fit(classifier=Network(((regression.coef_, regression.intercept_),), "relu"))


FAMILY = Linear
