"""The mean score of several classifiers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from wilt_exp.base.arrays import Floats
from wilt_exp.models.classifier import Classifier, State


@dataclass(frozen=True, eq=False)
class Ensemble(Classifier):
    members: tuple[Classifier, ...]

    def scores(self, x: Floats) -> Floats:
        total = self.members[0].scores(x)
        for member in self.members[1:]:
            total += member.scores(x)
        return total / len(self.members)

    @property
    def needs_code(self) -> bool:
        return any(member.needs_code for member in self.members)

    @property
    def disclosure(self) -> str | None:
        return next(filter(None, (member.disclosure for member in self.members)), None)

    def size(self) -> dict[str, int]:
        sizes = [member.size() for member in self.members]
        return {key: sum(size[key] for size in sizes) for key in sizes[0]} | {"members": len(sizes)}

    def state(self) -> State:
        return mean_state([member.state() for member in self.members])

    @classmethod
    def from_state(cls, state: State, *, trust_code: bool) -> Self:
        states = (
            State(m["kind"], m["spec"], {name: state.arrays[f"{n}.{name}"] for name in m["arrays"]})
            for n, m in enumerate(state.spec["members"])
        )
        return cls(tuple(member.restore(trust_code=trust_code) for member in states))


def mean_state(states: Sequence[State]) -> State:
    spec = [{"kind": s.kind, "spec": s.spec, "arrays": sorted(s.arrays)} for s in states]
    arrays = {f"{n}.{name}": a for n, s in enumerate(states) for name, a in s.arrays.items()}
    return State("ensemble", {"members": spec}, arrays)


def combined(classifiers: Sequence[Classifier]) -> Classifier:
    return classifiers[0] if len(classifiers) == 1 else Ensemble(tuple(classifiers))


CLASSIFIER = Ensemble
