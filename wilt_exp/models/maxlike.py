"""The Gaussian maximum-likelihood classifier: one normal distribution for each class."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.base.sections import Positive, Text
from wilt_exp.data.features import Features
from wilt_exp.models.classifier import Classifier, State
from wilt_exp.models.family import Family, Fit, Job, Monitor
from wilt_exp.models.network import scores_of
from wilt_exp.models.training import per_class

_BLOCK_VALUES = 1 << 16
# Both are shares of the variance of all training rows, in the same direction.
_NO_VARIANCE = 1e-10
_LEAST_VARIANCE = 1e-6


@dataclass(frozen=True, eq=False, kw_only=True)
class Gaussians(Classifier):
    """The scores are the softmax over classes c of

    offsets[c] - sum(((x - means[c]) @ whitening[c]) ** 2) / 2.
    """

    means: Floats
    """(classes, columns)"""
    whitening: Floats
    """(classes, columns, directions); directions in which no training row varies are left out."""
    offsets: Floats
    """(classes,) the log prior, less half the log determinant of the covariance."""

    def scores(self, x: Floats) -> Floats:
        scores = np.empty((len(x), len(self.offsets)))
        for rows, logits in self._logits(x):
            scores[rows] = scores_of(logits)
        return scores

    def classify(self, x: Floats) -> Ints:
        classes = np.empty(len(x), np.intp)
        for rows, logits in self._logits(x):
            classes[rows] = logits.argmax(axis=1)
        return classes

    def _logits(self, x: Floats) -> Iterator[tuple[slice, Floats]]:
        """In blocks that stay in the cache, with rows as the last axis for long vector loops."""
        step = max(256, _BLOCK_VALUES // len(self._affine))
        padded = np.ones((x.shape[1] + 1, min(step, len(x))))
        for start in range(0, len(x), step):
            rows = slice(start, start + step)
            block = padded[:, : len(x) - start]
            block[:-1] = x[rows].T
            white = (self._affine @ block).reshape(len(self.offsets), -1, block.shape[1])
            yield rows, (self.offsets[:, None] - np.einsum("cdr,cdr->cr", white, white)).T

    @cached_property
    def _affine(self) -> Floats:
        """(classes * directions, columns + 1): every class's centring, whitening and halving."""
        shifts = -self.means[:, None, :] @ self.whitening
        return np.hstack(list(np.concatenate([self.whitening, shifts], axis=1))).T / np.sqrt(2)

    def size(self) -> dict[str, int]:
        classes, _, directions = self.whitening.shape
        return {"parameters": classes * (directions * (directions + 3) // 2 + 1) - 1}

    def state(self) -> State:
        arrays = {"means": self.means, "whitening": self.whitening, "offsets": self.offsets}
        return State("maxlike", {}, arrays)

    @classmethod
    def from_state(cls, state: State, *, trust_code: bool) -> Self:
        model = cls(**state.arrays)
        classes, columns, _ = model.whitening.shape
        if (model.means.shape, model.offsets.shape) != ((classes, columns), (classes,)):
            raise ValueError("its means and covariances do not match")
        return model


@dataclass
class _ClassCovariance:
    """A covariance estimator, as scikit-learn calls one, that leans towards the pooled matrix."""

    pooled: Floats
    shrinkage: float

    def fit(self, x: Floats) -> Self:
        rows, directions = x.shape
        centred = x - x.mean(axis=0)
        own = centred.T @ centred / rows
        if np.linalg.eigvalsh(own)[0] > _NO_VARIANCE:
            self.covariance_ = own + self.shrinkage * (self.pooled - own)
        else:
            # As if the class had one more row for each direction, spread like the other classes.
            share = max(self.shrinkage, directions / (rows + directions))
            variances, axes = np.linalg.eigh(own + share * (self.pooled - own))
            # An input may be constant within every class.
            self.covariance_ = axes * np.maximum(variances, _LEAST_VARIANCE) @ axes.T
        return self


@dataclass(frozen=True, kw_only=True)
class MaximumLikelihood(Family):
    priors: Literal["observed", "equal"] | tuple[Positive, ...] | dict[Text, Positive]
    shrinkage: Annotated[float, Field(ge=0, le=1)]

    search_space: ClassVar[Mapping[str, str]] = {
        "model.shrinkage": "tag(log, interval(0.0001, 1))",
        "model.priors": "choice(observed, equal)",
    }

    def check(self, job: Job) -> None:
        self.class_shares(job)

    def warm_up(self, job: Job) -> None:
        import_module("sklearn.discriminant_analysis")

    def class_shares(self, job: Job) -> Floats:
        problem = job.problem
        if isinstance(self.priors, str):
            mass = job.class_weights * (problem.class_counts if self.priors == "observed" else 1)
        else:
            mass = job.class_weights * per_class(self.priors, problem.classes, "model.priors")
        return mass / mass.sum()

    def fit(self, job: Job, monitor: Monitor) -> Fit:
        from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

        problem, y, priors = job.problem, job.problem.y_train, self.class_shares(job)
        # Whitening changes no score, but it removes constant and repeated bands.
        components = Features(kind="pca", log=False, whiten=True)
        white = components.fit(problem.columns, problem.x_train, y, dense=True)
        assert white.projection is not None
        assert white.scale is not None
        x = white(problem.x_train)
        # scikit-learn refuses a class of one row.
        rows = np.append(np.arange(len(y)), np.flatnonzero(problem.class_counts[y] == 1))
        fitted = QuadraticDiscriminantAnalysis(
            solver="eigen",
            tol=0,
            covariance_estimator=_ClassCovariance(_pooled_covariance(x, y), self.shrinkage),
        ).fit(x[rows], y[rows])
        variances = np.array(fitted.scalings_)
        axes = np.array(fitted.rotations_) / np.sqrt(variances)[:, None, :]
        gaussians = Gaussians(
            means=_class_means(problem.x_train, y),
            whitening=white.projection / white.scale[:, None] @ axes,
            offsets=np.log(priors) - np.log(variances).sum(axis=1) / 2,
        )
        return Fit(classifier=gaussians)


def _class_means(x: Floats, y: Ints) -> Floats:
    return np.stack([x[y == c].mean(axis=0, dtype=np.float64) for c in range(y.max() + 1)])


def _pooled_covariance(x: Floats, y: Ints) -> Floats:
    centred = x - _class_means(x, y)[y]
    return centred.T @ centred / len(x)


FAMILY = MaximumLikelihood
CLASSIFIER = Gaussians
