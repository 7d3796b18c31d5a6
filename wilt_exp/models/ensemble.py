"""The mean score of several classifiers."""

from dataclasses import dataclass
from typing import Self

from wilt_exp.base.arrays import Floats
from wilt_exp.models.family import Classifier, State


@dataclass(frozen=True, eq=False)
class Ensemble(Classifier):
    members: tuple[Classifier, ...]

    def scores(self, x: Floats) -> Floats:
        total = self.members[0].scores(x)
        for member in self.members[1:]:
            total += member.scores(x)
        return total / len(self.members)

    def size(self) -> dict[str, int]:
        sizes = [member.size() for member in self.members]
        return {key: sum(size[key] for size in sizes) for key in sizes[0]} | {"members": len(sizes)}

    def state(self) -> State:
        states = [member.state() for member in self.members]
        spec = [{"kind": s.kind, "spec": s.spec, "arrays": list(s.arrays)} for s in states]
        arrays = {f"{n}.{name}": a for n, s in enumerate(states) for name, a in s.arrays.items()}
        return State("ensemble", {"members": spec}, arrays)

    @classmethod
    def from_state(cls, state: State, *, trust_code: bool) -> Self:
        states = (
            State(m["kind"], m["spec"], {name: state.arrays[f"{n}.{name}"] for name in m["arrays"]})
            for n, m in enumerate(state.spec["members"])
        )
        return cls(tuple(member.restore(trust_code=trust_code) for member in states))


CLASSIFIER = Ensemble
