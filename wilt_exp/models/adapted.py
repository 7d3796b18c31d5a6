"""A classifier as a member of an ensemble of other families."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.data.features import Transform
from wilt_exp.evaluation.tempering import Tempering
from wilt_exp.models.classifier import Classifier, State

_NOT_SUMMED = ("depth", "inputs")
"""Sizes whose sum over an ensemble means nothing."""


@dataclass(frozen=True, eq=False)
class Adapted(Classifier):
    """It may take its inputs through a transform of its own, and its scores are tempered."""

    classifier: Classifier
    transform: Transform | None
    tempering: Tempering

    def scores(self, x: Floats) -> Floats:
        return self.tempering(self.classifier.scores(self._inputs(x)))

    def classify(self, x: Floats) -> Ints:
        """Tempering keeps the order of the classes."""
        return self.classifier.classify(self._inputs(x))

    def _inputs(self, x: Floats) -> Floats:
        return x if self.transform is None else self.transform(x)

    @property
    def parts(self) -> Sequence[Classifier]:
        return (self.classifier,)

    def size(self) -> dict[str, int]:
        """A portfolio's member is a model for each fold, so their number gets another name."""
        sizes = self.classifier.size().items()
        return {
            "models" if name == "members" else name: count
            for name, count in sizes
            if name not in _NOT_SUMMED
        }

    def state(self) -> State:
        inner, inner_arrays = self.classifier.state().nested("classifier")
        transform, arrays = self.transform.flatten() if self.transform else (None, {})
        spec = {"classifier": inner, "transform": transform, "tempering": asdict(self.tempering)}
        return State("adapted", spec, arrays | inner_arrays)

    @classmethod
    def from_state(cls, state: State, *, trust_code: bool) -> Self:
        spec = state.spec
        return cls(
            state.inner("classifier", spec["classifier"]).restore(trust_code=trust_code),
            spec["transform"] and Transform.unflatten(spec["transform"], state.arrays),
            Tempering(**spec["tempering"]),
        )


CLASSIFIER = Adapted
