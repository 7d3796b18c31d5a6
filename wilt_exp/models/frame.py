"""What a saved model knows of its data."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wilt_exp.base.arrays import Array, Bools, Floats, Json
from wilt_exp.data.features import Transform
from wilt_exp.data.origin import Origin

_CHECKED_ROWS = 1024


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
    data: str = ""
    """The data set's name, without its folder."""
    whole: Bools | None = None
    """(inputs,) whether all training values are whole numbers. Format 1 has neither of these."""

    def flatten(self) -> tuple[Json, dict[str, Array]]:
        transform, arrays = self.transform.flatten()
        spec: Json = {
            "target": self.target,
            "classes": self.classes,
            "origin": self.origin.to_json(),
        }
        spec |= {"data": self.data, "whole": None if self.whole is None else self.whole.tolist()}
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
            data=spec.get("data", ""),
            whole=np.array(spec["whole"]) if spec.get("whole") else None,
        )


def whole_columns(x: Floats) -> Bools:
    """(inputs,) of (rows, inputs). Missing values do not count."""
    whole = np.ones(x.shape[1], bool)
    for start in range(0, len(x), _CHECKED_ROWS):
        if not whole.any():
            break
        rows = x[start : start + _CHECKED_ROWS]
        whole &= ~(np.floor(rows) < rows).any(axis=0)
    return whole
