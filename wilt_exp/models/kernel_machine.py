"""A fitted support vector machine with a Gaussian kernel, evaluated with NumPy."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.base.elements import Element, Table
from wilt_exp.data.features import Transform
from wilt_exp.models.classifier import Classifier, State
from wilt_exp.models.library_calls import one_blas_thread
from wilt_exp.models.network import scores_of

_BLOCK_VALUES = 1 << 17
_ARRAYS = ("vectors", "counts", "weights", "biases", "offsets")


@dataclass(frozen=True, eq=False, kw_only=True)
class KernelMachine(Classifier):
    """One machine for each pair of classes. With v running over the vectors of class c,

        pull[c, j]   = sum of weights[v, j] * exp(-gamma * |x - vectors[v]|^2)
        margin[c, j] = pull[c, j] - pull[j, c] + biases[c, j]

    is positive where c beats j, and 0 for j = c. The scores are the softmax over c of
    offsets[c] + min over j of margin[c, j]: a class is judged by its worst defeat.
    """

    gamma: float
    vectors: Floats
    """(vectors, columns) transformed training rows, class by class."""
    counts: Ints
    """(classes,) the vectors of each."""
    weights: Floats
    """(vectors, classes)"""
    biases: Floats
    """(classes, classes)"""
    offsets: Floats
    """(classes,)"""

    def scores(self, x: Floats) -> Floats:
        with one_blas_thread():
            return scores_of(self.logits(x))

    def logits(self, x: Floats) -> Floats:
        """In blocks that stay in the cache, with rows as the last axis for long vector loops."""
        classes = len(self.counts)
        logits = np.empty((len(x), classes))
        step = max(32, _BLOCK_VALUES // max(self.counts.max(), classes**2, x.shape[1]))
        for start in range(0, len(x), step):
            terms = self._terms(x[start : start + step])
            pull = np.empty((classes, classes, terms.shape[1]))
            for label, own in enumerate(self.class_slices):
                kernel = self._factors[own] @ terms
                pull[label] = self.weights[own].T @ np.exp(kernel, out=kernel)
            margins = pull - pull.transpose(1, 0, 2) + self.biases[:, :, None]
            logits[start : start + step] = margins.min(axis=1).T + self.offsets
        return logits

    @cached_property
    def class_slices(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise([0, *np.cumsum(self.counts)])]

    @cached_property
    def centre(self) -> Floats:
        """Distances come from products, which lose digits far from the origin."""
        return self.vectors.mean(axis=0)

    @cached_property
    def _factors(self) -> Floats:
        """(vectors, columns + 2): its product with `_terms` is -gamma * squared distance."""
        centred = self.vectors - self.centre
        squares = np.einsum("vc,vc->v", centred, centred)
        return self.gamma * np.column_stack([2 * centred, -squares, -np.ones(len(centred))])

    def _terms(self, x: Floats) -> Floats:
        """(columns + 2, rows): the centred values, 1, and their sum of squares."""
        centred = (x - self.centre).T
        return np.vstack([centred, np.ones(len(x)), np.einsum("cr,cr->r", centred, centred)])

    @property
    def disclosure(self) -> str:
        return "An SVM holds training rows as its support vectors: whoever has it can read them."

    def size(self) -> dict[str, int]:
        return {"vectors": len(self.vectors)}

    def state(self) -> State:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        return State("kernel_machine", {"gamma": self.gamma}, arrays)

    @classmethod
    def from_state(cls, state: State, *, trust_code: bool) -> Self:
        model = cls(gamma=state.spec["gamma"], **state.arrays)
        vectors, classes = model.weights.shape
        found = (len(model.vectors), model.counts.sum(), model.counts.shape, model.offsets.shape)
        if (*found, model.biases.shape) != (
            vectors,
            vectors,
            (classes,),
            (classes,),
            (classes,) * 2,
        ):
            raise ValueError("its support vectors and weights do not match")
        return model

    def describe(self, transform: Transform, classes: tuple[str, ...]) -> list[Element]:
        rows = list(zip(classes, self.counts.tolist(), strict=True))
        note = f"The kernel's gamma is {self.gamma:.4g}. {self.disclosure}"
        return [Table("Support vectors", ["class", "vectors"], rows, note)]


CLASSIFIER = KernelMachine
