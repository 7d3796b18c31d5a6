"""A fitted model's way to predict, and its form as plain data."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self, cast

import numpy as np

from wilt_exp.base.arrays import Array, Floats, Ints, Json
from wilt_exp.base.elements import Element
from wilt_exp.base.errors import UserError
from wilt_exp.base.plugins import Plugins, import_path
from wilt_exp.data.features import Transform
from wilt_exp.evaluation.decision import Decision


@dataclass(frozen=True)
class State:
    """A classifier as plain data."""

    kind: str
    """The module of `wilt_exp.models` that has its `CLASSIFIER`, or a plugin's `module.Class`."""
    spec: Json
    arrays: Mapping[str, Array]

    def restore(self, *, trust_code: bool = False) -> "Classifier":
        if not (trust_code or CLASSIFIERS.built_in(self.kind)):
            raise untrusted(self.kind)
        return CLASSIFIERS.find(self.kind).from_state(self, trust_code=trust_code)

    def nested(self, name: str) -> tuple[Json, dict[str, Array]]:
        """Its entry in the spec of a classifier that holds it, and its share of the arrays."""
        entry = {"kind": self.kind, "spec": self.spec, "arrays": sorted(self.arrays)}
        return entry, {f"{name}.{own}": array for own, array in self.arrays.items()}

    def inner(self, name: str, entry: Json) -> "State":
        """The reverse of `nested`."""
        arrays = {own: self.arrays[f"{name}.{own}"] for own in entry["arrays"]}
        return State(entry["kind"], entry["spec"], arrays)


class Classifier(ABC):
    """A fitted model on transformed columns. Built-in ones predict without torch.

    A dataclass whose fields are NumPy arrays and JSON values needs only `scores`.
    """

    @abstractmethod
    def scores(self, x: Floats) -> Floats:
        """(rows, columns) -> (rows, classes); each row sums to 1. Safe to call from threads."""

    def classify(self, x: Floats) -> Ints:
        """Under the plain `Decision`. A family may know the class without the scores."""
        return Decision().classify(self.scores(x))

    @property
    def parts(self) -> "Sequence[Classifier]":
        """The classifiers that it holds."""
        return ()

    def walk(self) -> "Iterator[Classifier]":
        """Itself, its parts, and theirs."""
        yield self
        for part in self.parts:
            yield from part.walk()

    @property
    def needs_code(self) -> bool:
        """Whether predicting runs code from outside wilt-exp."""
        is_ours = type(self).__module__.startswith("wilt_exp.")
        return not is_ours or any(part.needs_code for part in self.parts)

    @property
    def disclosure(self) -> str | None:
        """If it holds training rows, a sentence that says so wherever it is exported or sent."""
        return next(filter(None, (part.disclosure for part in self.parts)), None)

    def size(self) -> dict[str, int]:
        """`model` in the summary: parameters, leaves."""
        return {"parameters": sum(array.size for array in self.state().arrays.values())}

    def state(self) -> State:
        values = {field.name: getattr(self, field.name) for field in fields(cast(Any, self))}
        arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        spec = {name: value for name, value in values.items() if name not in arrays}
        return State(import_path(type(self)), spec, arrays)

    @classmethod
    def from_state(cls, state: State, *, trust_code: bool) -> Self:
        """`trust_code` allows importing a module that the state names."""
        return cls(**state.spec, **state.arrays)

    def describe(self, transform: Transform, classes: tuple[str, ...]) -> list[Element]:
        """What a person can read of this model, for the report."""
        return []


CLASSIFIERS = Plugins(Classifier, "wilt_exp.models", "wilt_exp.classifiers", "the model's kind")


def untrusted(target: str) -> UserError:
    return UserError(
        f"This model needs {target}, and importing that runs its code. If you trust it, add "
        "--trust-code (trust_code=True in Python)."
    )
