"""What a saved model knows of its data."""

from dataclasses import dataclass
from typing import Self

from wilt_exp.base.arrays import Array, Floats, Json
from wilt_exp.data.features import Transform
from wilt_exp.data.origin import Origin


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame:
    """What a model knows of its data. The trials of one split share it."""

    target: str
    classes: tuple[str, ...]
    transform: Transform
    low: Floats
    high: Floats
    """(inputs,) the range of each input on the training rows."""
    example: Floats | None
    """(inputs,) a row that was held out from training, if any was."""
    origin: Origin

    def flatten(self) -> tuple[Json, dict[str, Array]]:
        transform, arrays = self.transform.flatten()
        spec = {"target": self.target, "classes": self.classes, "origin": self.origin.to_json()}
        own = {"low": self.low, "high": self.high, "example": self.example}
        return spec | transform, arrays | {name: a for name, a in own.items() if a is not None}

    @classmethod
    def unflatten(cls, spec: Json, arrays: dict[str, Array]) -> Self:
        return cls(
            target=spec["target"],
            classes=tuple(spec["classes"]),
            transform=Transform.unflatten(spec, arrays),
            low=arrays["low"],
            high=arrays["high"],
            example=arrays.get("example"),
            origin=Origin.from_json(spec["origin"]),
        )
