"""The Gaussian maximum-likelihood classifier: one normal distribution for each class."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.base.elements import Element
from wilt_exp.base.elements import Text as Sentence
from wilt_exp.base.sections import Positive, Text
from wilt_exp.data.features import Features, Transform
from wilt_exp.data.units import twin_labels
from wilt_exp.models.classifier import Classifier, State
from wilt_exp.models.family import Capabilities, Family, Fit, Job, Monitor, Problem
from wilt_exp.models.network import scores_of
from wilt_exp.models.shrinkage import Scatter, Shrinkage, shrunk_by
from wilt_exp.models.training import per_class

_BLOCK_VALUES = 1 << 16
_MOST_CLASS_ROWS = 5_000
"""For estimating the shrinkage, which hardly changes a larger class."""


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
    """(classes,) the log prior, less half the covariance's log determinant, up to a constant."""
    shrinkage: Shrinkage | None = None
    """Where it was estimated. Only the report needs it."""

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

    def describe(self, transform: Transform, classes: tuple[str, ...]) -> list[Element]:
        if self.shrinkage is None:
            return []
        sentence = (
            f"Estimated shrinkage: the pooled covariance counts as {self.shrinkage.pooled_rows:,g} "
            f"rows of each class, and moves {self.shrinkage.diagonal_share:g} of the way to a "
            "diagonal one."
        )
        return [Sentence(sentence)]

    def state(self) -> State:
        arrays = {"means": self.means, "whitening": self.whitening, "offsets": self.offsets}
        spec = {"shrinkage": asdict(self.shrinkage)} if self.shrinkage else {}
        return State("maxlike", spec, arrays)

    @classmethod
    def from_state(cls, state: State, *, trust_code: bool) -> Self:
        shrinkage = Shrinkage(**state.spec["shrinkage"]) if "shrinkage" in state.spec else None
        model = cls(shrinkage=shrinkage, **state.arrays)
        classes, columns, _ = model.whitening.shape
        if (model.means.shape, model.offsets.shape) != ((classes, columns), (classes,)):
            raise ValueError("its means and covariances do not match")
        return model


@dataclass(frozen=True, kw_only=True)
class MaximumLikelihood(Family):
    priors: Literal["observed", "equal"] | tuple[Positive, ...] | dict[Text, Positive]
    shrinkage: Annotated[float, Field(ge=0, le=1)] | Literal["auto"]

    capabilities: ClassVar[Capabilities] = Capabilities(concurrent=True)
    search_space: ClassVar[Mapping[str, str]] = {
        "model.shrinkage": "choice(auto, 0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1)",
        "model.priors": "choice(observed, equal)",
    }

    def check(self, job: Job) -> None:
        self.class_shares(job)

    def class_shares(self, job: Job) -> Floats:
        problem = job.problem
        if isinstance(self.priors, str):
            mass = job.class_weights * (problem.class_counts if self.priors == "observed" else 1)
        else:
            mass = job.class_weights * per_class(self.priors, problem.classes, "model.priors")
        return mass / mass.sum()

    def fit(self, job: Job, monitor: Monitor) -> Fit:
        problem, y = job.problem, job.problem.y_train
        estimates = self.shrinkage == "auto" and (problem.x_train != problem.x_train[0]).any()
        # Components change no score, but they remove constant and repeated bands.
        features = Features(kind="pca", log=False, whiten=not estimates)
        components = features.fit(problem.columns, problem.x_train, y, dense=True)
        assert components.projection is not None
        assert components.scale is not None
        x = components(problem.x_train)
        scatter, shrinkage = Scatter.of(x, y), None
        if estimates:
            shrinkage = _estimated_shrinkage(problem, x)
            covariances = list(shrinkage.covariances(scatter))
        else:
            covariances = list(
                shrunk_by(0 if self.shrinkage == "auto" else self.shrinkage, scatter)
            )
        variances = np.array([own.variances for own in covariances])
        axes = np.array([own.axes for own in covariances]) / np.sqrt(variances)[:, None, :]
        gaussians = Gaussians(
            means=_class_means(problem.x_train, y),
            whitening=components.projection / components.scale[:, None] @ axes,
            offsets=np.log(self.class_shares(job)) - np.log(variances).sum(axis=1) / 2,
            shrinkage=shrinkage,
        )
        return Fit(classifier=gaussians, figures=asdict(shrinkage) if shrinkage else {})


def _estimated_shrinkage(problem: Problem, components: Floats) -> Shrinkage:
    x, y, rank = problem.x_train, problem.y_train, components.shape[1]
    by_class = np.split(np.argsort(y, kind="stable"), np.cumsum(problem.class_counts)[:-1])
    rows = np.concatenate([own[:: math.ceil(len(own) / _MOST_CLASS_ROWS)] for own in by_class])
    # A row is not left out while its twin stays.
    twins = twin_labels(x[rows]) * len(problem.classes) + y[rows]
    rows = rows[np.unique(twins, return_index=True)[1]]
    varying = int(np.count_nonzero(np.ptp(x[rows], axis=0)))
    unseen = max(varying - rank, 0) if rank >= len(rows) - 1 else 0
    return Shrinkage.estimated(Scatter.of(components[rows], y[rows]), unseen)


def _class_means(x: Floats, y: Ints) -> Floats:
    return np.stack([x[y == c].mean(axis=0, dtype=np.float64) for c in range(y.max() + 1)])


FAMILY = MaximumLikelihood
CLASSIFIER = Gaussians
