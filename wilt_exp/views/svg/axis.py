"""A chart's axis: its range, its ticks, and where a value lies on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wilt_exp.base.arrays import Floats, Json

_TICKS = 6
_PADDING = 0.04


@dataclass(frozen=True, kw_only=True)
class Axis:
    """Values are first turned into units: a category's place, a logarithm, or the number itself."""

    categories: dict[str, int] | None
    is_log: bool
    start: float = 0.0
    end: float = 1.0
    """In units, at the left or the bottom and at the other end."""
    ticks: Sequence[tuple[float, str]] = ()

    @classmethod
    def of(cls, values: Sequence[Any], options: Json, *, from_zero: bool) -> Self:
        """`values` are all that it must span, and `options` are Plotly's."""
        if options.get("type") == "category" or any(isinstance(own, str) for own in values):
            names = {name: n for n, name in enumerate(dict.fromkeys(map(str, values)))}
            ends = [-0.5, len(names) - 0.5]
            start, end = ends[::-1] if options.get("autorange") == "reversed" else ends
            ticks = [(float(place), name) for name, place in names.items()]
            return cls(categories=names, is_log=False, start=start, end=end, ticks=ticks)
        is_log = options.get("type") == "log"
        units = cls(categories=None, is_log=is_log).units(values)
        from_zero = from_zero or options.get("rangemode") == "tozero"
        start, end = options.get("range") or _span(units, from_zero=from_zero)
        places = options.get("tickvals") or _round_steps(
            start, end, whole=is_log or "dtick" in options
        )
        ticks = [(place, f"{10**place if is_log else place:,.6g}") for place in places]
        return cls(categories=None, is_log=is_log, start=start, end=end, ticks=ticks)

    def units(self, values: Sequence[Any]) -> Floats:
        """NaN for a value that has no place."""
        if self.categories is not None:
            return np.array([self.categories.get(str(own), np.nan) for own in values], float)
        numbers = np.array(values, float)
        if self.is_log:
            numbers = np.log10(np.where(numbers > 0, numbers, np.nan))
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def share(self, units: Floats | float) -> Floats:
        """From 0 at the start to 1 at the end."""
        return (np.asarray(units) - self.start) / (self.end - self.start)


def _span(units: Floats, *, from_zero: bool) -> tuple[float, float]:
    known = [*units[~np.isnan(units)].tolist(), *([0.0] if from_zero else [])] or [0.0]
    low, high = min(known), max(known)
    padding = _PADDING * (high - low) or 0.5
    return (0.0 if from_zero and low == 0 else low - padding), high + padding


def _round_steps(start: float, end: float, *, whole: bool) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten."""
    low, high = sorted((start, end))
    least = max((high - low) / _TICKS, 1 if whole else 0)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]
