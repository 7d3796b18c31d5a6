"""From the user's inputs to a model's: clipping, imputation, scaling, components, coding."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from wilt_exp.base.arrays import Array, Floats, Ints, Json
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Count, Section
from wilt_exp.data.clipping import clipping_bounds
from wilt_exp.data.components import canonical_components, principal_components
from wilt_exp.data.dataset import Input

_BLOCK_VALUES = 1 << 18
_PROJECTING = ("pca", "canonical")
_ARRAYS = ("floor", "ceiling", "fill", "centre", "scale", "projection")


@dataclass(frozen=True, eq=False, kw_only=True)
class Transform:
    """The steps, on the numeric inputs: signed log1p, clip, fill, centre and scale, project.

    A step that is None is skipped. The result holds the numeric columns, then the categorical
    ones; a tree's columns stay in their places unless there is a projection.
    """

    inputs: tuple[Input, ...]
    dense: bool
    """Whether categories become 0/1 columns (all 0 when missing or unseen) or stay codes."""
    log: bool
    floor: Floats | None = None
    ceiling: Floats | None = None
    """Both are infinite for an input that is not clipped."""
    fill: Floats | None = None
    centre: Floats | None = None
    scale: Floats | None = None
    projection: Floats | None = None
    """(numeric inputs, components)"""
    component_prefix: str = ""

    @cached_property
    def numeric(self) -> list[int]:
        return [place for place, column in enumerate(self.inputs) if column.categories is None]

    @cached_property
    def categorical(self) -> list[int]:
        return [place for place, column in enumerate(self.inputs) if column.categories is not None]

    @property
    def clipped(self) -> dict[str, tuple[float, float]]:
        """The floor and ceiling of each clipped input, in the user's units."""
        if self.floor is None or self.ceiling is None:
            return {}
        return {
            self.inputs[place].name: (self._before_log(floor), self._before_log(ceiling))
            for place, floor, ceiling in zip(self.numeric, self.floor, self.ceiling, strict=True)
            if np.isfinite(floor)
        }

    @property
    def in_place(self) -> bool:
        return not self.dense and self.projection is None

    @property
    def is_identity(self) -> bool:
        return self.in_place and not self.log and self.floor is None and self.centre is None

    @cached_property
    def outputs(self) -> tuple[Input, ...]:
        if self.in_place:
            return self.inputs
        numeric = [self.inputs[place] for place in self.numeric]
        if self.projection is not None:
            count = self.projection.shape[1]
            numeric = [Input(f"{self.component_prefix}{n + 1}") for n in range(count)]
        coded = [self.inputs[place] for place in self.categorical]
        if self.dense:
            coded = [Input(f"{c.name}={value}") for c in coded for value in c.categories or ()]
        return (*numeric, *coded)

    def __call__(self, x: Floats, dtype: type[np.floating] = np.float64) -> Floats:
        """(rows, inputs) -> (rows, outputs). Returns `x` itself when there is nothing to do."""
        if self.is_identity:
            return x
        result = np.empty((len(x), len(self.outputs)), dtype)
        step = max(1, _BLOCK_VALUES // max(x.shape[1], result.shape[1]))
        for start in range(0, len(x), step):
            result[start : start + step] = self._apply(x[start : start + step])
        return result

    def flatten(self) -> tuple[Json, dict[str, Array]]:
        spec = {
            "inputs": [{"name": c.name, "categories": c.categories} for c in self.inputs],
            "dense": self.dense,
            "log": self.log,
            "component_prefix": self.component_prefix,
        }
        return spec, {name: own for name in _ARRAYS if (own := getattr(self, name)) is not None}

    @classmethod
    def unflatten(cls, spec: Json, arrays: Mapping[str, Array]) -> Self:
        inputs = tuple(
            Input(own["name"], None if own["categories"] is None else tuple(own["categories"]))
            for own in spec["inputs"]
        )
        return cls(
            inputs=inputs,
            dense=spec["dense"],
            log=spec["log"],
            component_prefix=spec["component_prefix"],
            **{name: arrays.get(name) for name in _ARRAYS},
        )

    def in_user_units(self, output: int, value: float) -> float:
        """Undo scaling and log for a value of a tree's numeric column; a component stays as is."""
        if not self.in_place:
            return value
        if self.centre is not None and self.scale is not None:
            place = self.numeric.index(output)
            value = value * self.scale[place] + self.centre[place]
        return self._before_log(value)

    def _before_log(self, value: float) -> float:
        return float(np.sign(value) * np.expm1(abs(value)) if self.log else value)

    def _apply(self, x: Floats) -> Floats:
        values = _numeric_values(x, self.numeric, self.log)
        if self.floor is not None:
            np.clip(values, self.floor, self.ceiling, out=values)
        if self.fill is not None:
            np.copyto(values, self.fill, where=np.isnan(values))
        if self.centre is not None and self.scale is not None:
            values -= self.centre
            values /= self.scale
        if self.projection is not None:
            values = values @ self.projection
        if not self.categorical:
            return values
        if self.in_place:
            result = x.astype(np.float64)
            result[:, self.numeric] = values
            return result
        return np.hstack([values, *(self._coded(x, place) for place in self.categorical)])

    def _coded(self, x: Floats, place: int) -> Floats:
        codes = x[:, place, None]
        return codes == np.arange(len(self.inputs[place].categories or ())) if self.dense else codes


@dataclass(frozen=True, kw_only=True)
class Features(Section):
    kind: Literal["none", "standard", "pca", "canonical"]
    log: bool
    clip: Literal["auto"] | bool = "auto"
    components: Count | None = None
    whiten: bool = False

    def check(self, inputs: tuple[Input, ...]) -> None:
        if self.kind in _PROJECTING and all(column.categories is not None for column in inputs):
            raise UserError(f"features={self.kind} needs a numeric input. Use features=none.")

    def fit(
        self, inputs: tuple[Input, ...], x: Floats, y: Ints, *, dense: bool, auto_clip: bool = False
    ) -> Transform:
        """Learn the transform from training rows. `auto_clip` is that of their `Dataset`."""
        self.check(inputs)
        numeric = [place for place, column in enumerate(inputs) if column.categories is None]
        projects = self.kind in _PROJECTING
        scales = self.kind != "none"
        # A tree on single columns goes by their order alone, so no value can flatten the others.
        clips = (auto_clip and scales and (dense or projects)) if self.clip == "auto" else self.clip
        if not (scales or dense or clips):
            return Transform(inputs=inputs, dense=dense, log=self.log)
        values = _numeric_values(x, numeric, self.log)
        floor, ceiling = (clipping_bounds(values, y) if clips else None) or (None, None)
        if floor is not None:
            np.clip(values, floor, ceiling, out=values)
        centre, scale = _standardise(values)
        return Transform(
            inputs=inputs,
            dense=dense,
            log=self.log,
            floor=floor,
            ceiling=ceiling,
            fill=centre if dense or projects else None,
            centre=centre if scales else None,
            scale=scale if scales else None,
            projection=self._projection(values, y) if projects else None,
            component_prefix="PC" if self.kind == "pca" else "CC",
        )

    def _projection(self, standardised: Floats, y: Ints) -> Floats:
        if self.kind == "pca":
            axes = principal_components(standardised, whiten=self.whiten)
        else:
            axes = canonical_components(standardised, y)
        return np.ascontiguousarray(axes[:, : self.components])


def _numeric_values(x: Floats, numeric: list[int], log: bool) -> Floats:
    values = (x if len(numeric) == x.shape[1] else x[:, numeric]).astype(np.float64, order="C")
    return np.copysign(np.log1p(np.abs(values)), values) if log else values


def _standardise(values: Floats) -> tuple[Floats, Floats]:
    """Standardise in place, with missing values at the mean; return the means and deviations."""
    missing = np.isnan(values)
    known = np.maximum(len(values) - missing.sum(axis=0), 1)
    values[missing] = 0
    centre = values.sum(axis=0) / known
    values -= centre
    values[missing] = 0
    scale = np.sqrt(np.einsum("ij,ij->j", values, values) / known)
    # Rounding leaves a constant column a tiny deviation, which must not be blown up.
    constant = scale <= 1e-10 * np.abs(centre)
    scale[constant] = 1
    values /= scale
    values[:, constant] = 0
    return centre, scale
