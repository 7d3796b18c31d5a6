"""What a saved model knows of its data."""

from dataclasses import dataclass
from typing import Self

from wilt_exp.base.arrays import Array, Floats, Json
from wilt_exp.data.dataset import Input
from wilt_exp.data.features import Transform
from wilt_exp.data.origin import Origin

_TRANSFORM_ARRAYS = ("floor", "ceiling", "fill", "centre", "scale", "projection")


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
        transform = self.transform
        spec = {
            "target": self.target,
            "classes": self.classes,
            "inputs": [{"name": c.name, "categories": c.categories} for c in transform.inputs],
            "dense": transform.dense,
            "log": transform.log,
            "component_prefix": transform.component_prefix,
            "origin": self.origin.to_json(),
        }
        arrays = {name: getattr(transform, name) for name in _TRANSFORM_ARRAYS}
        arrays |= {"low": self.low, "high": self.high, "example": self.example}
        return spec, {name: array for name, array in arrays.items() if array is not None}

    @classmethod
    def unflatten(cls, spec: Json, arrays: dict[str, Array]) -> Self:
        inputs = tuple(
            Input(
                column["name"], None if column["categories"] is None else (*column["categories"],)
            )
            for column in spec["inputs"]
        )
        transform = Transform(
            inputs=inputs,
            dense=spec["dense"],
            log=spec["log"],
            component_prefix=spec["component_prefix"],
            **{name: arrays.get(name) for name in _TRANSFORM_ARRAYS},
        )
        return cls(
            target=spec["target"],
            classes=tuple(spec["classes"]),
            transform=transform,
            low=arrays["low"],
            high=arrays["high"],
            example=arrays.get("example"),
            origin=Origin.from_json(spec["origin"]),
        )
