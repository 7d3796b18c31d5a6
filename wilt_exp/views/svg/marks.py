"""Plotly's scatter, bar and box traces, as SVG marks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element as Node

import numpy as np

from wilt_exp.base.arrays import Floats, Json
from wilt_exp.views.svg.axis import Axis

DASHES = {"dot": "2 3", "dash": "6 4"}
_FILLED_SHARE = 0.8
"""Of the room between two bars' places."""
_BOX_HEIGHT = 0.25


def node(tag: str, **attributes: object) -> Node:
    return Node(tag, {name.replace("_", "-"): str(value) for name, value in attributes.items()})


def is_horizontal(trace: Json) -> bool:
    return trace.get("orientation") == "h"


def spanned(trace: Json, axis: str) -> list[Any]:
    """The values for which an axis must have room."""
    if trace["type"] == "box" and axis == "y":
        return [trace["name"]]
    values = list(trace[axis])
    if (ends := _error_ends(trace, axis)) is not None:
        values += [*ends[0], *ends[1]]
    is_base = trace["type"] == "bar" and (axis == "y") == is_horizontal(trace)
    if is_base and values and not isinstance(values[0], str):
        half = _least_gap(np.array(values, float)) / 2
        values += [min(values) - half, max(values) + half]
    return values


@dataclass(frozen=True, kw_only=True)
class Plot:
    """The area within the axes, in pixels from its top left corner."""

    x: Axis
    y: Axis
    width: float
    height: float

    def across(self, units: Floats | float) -> Floats:
        return self.x.share(units) * self.width

    def down(self, units: Floats | float) -> Floats:
        return (1 - self.y.share(units)) * self.height

    def path(self, x: Sequence[float] | Floats, y: Sequence[float] | Floats) -> str:
        """Through points in units. A NaN leaves a gap."""
        steps: list[str] = []
        command = "M"
        for across, down in zip(self.across(np.array(x)), self.down(np.array(y)), strict=False):
            if np.isnan(across + down):
                command = "M"
                continue
            step = f"{command}{across:.1f} {down:.1f}"
            if not steps or step != steps[-1]:
                steps.append(step)
            command = "L"
        return "".join(steps)

    def scatter(self, trace: Json, hue: str) -> Iterator[Node]:
        x, y = self.x.units(trace["x"]), self.y.units(trace["y"])
        mode, line = trace.get("mode", "lines+markers"), trace.get("line", {})
        if trace.get("fill") == "toself":
            yield node("path", d=self.path(x, y), fill=hue, opacity=trace.get("opacity", 0.5))
        if (ends := _error_ends(trace, "x")) is not None:
            yield _stroked("".join(map(self.path, np.transpose(ends), np.c_[y, y])), hue, 1.5)
        if (ends := _error_ends(trace, "y")) is not None:
            yield _stroked("".join(map(self.path, np.c_[x, x], np.transpose(ends))), hue, 1)
        if trace.get("connectgaps"):
            x, y = x[~np.isnan(x + y)], y[~np.isnan(x + y)]
        if "lines" in mode:
            is_stepped = line.get("shape") == "hv"
            points = (x.repeat(2)[1:], y.repeat(2)[:-1]) if is_stepped else (x, y)
            yield _stroked(self.path(*points), hue, 1.8, DASHES.get(line.get("dash"), "none"))
        if "markers" in mode:
            yield self._dots(x, y, hue, trace.get("marker", {}))

    def bars(self, trace: Json, hue: str, place: int, count: int) -> Node:
        """Each of `count` traces has its `place` beside the others."""
        x, y = self.x.units(trace["x"]), self.y.units(trace["y"])
        bases, lengths = (y, x) if is_horizontal(trace) else (x, y)
        room = _least_gap(bases) * _FILLED_SHARE
        outlines = []
        for base, length in zip(bases, lengths, strict=False):
            first = base + room * (place / count - 0.5)
            sides = [first, first, first + room / count, first + room / count]
            ends = [0, length, length, 0]
            outlines.append(
                self.path(ends, sides) if is_horizontal(trace) else self.path(sides, ends)
            )
        return node("path", d="".join(outlines), fill=hue)

    def box(self, trace: Json, hue: str) -> Iterator[Node]:
        """The quartiles, and each value as a dot."""
        x, (row,) = self.x.units(trace["x"]), self.y.units([trace["name"]])
        x = x[~np.isnan(x)]
        if not len(x):
            return
        low, median, high = np.quantile(x, [0.25, 0.5, 0.75])
        top, bottom = row - _BOX_HEIGHT, row + _BOX_HEIGHT
        outline = self.path([low, high, high, low, low], [top, top, bottom, bottom, top])
        yield _stroked(outline + self.path([median, median], [top, bottom]), hue, 1.3)
        jitter = np.random.default_rng(0).uniform(-0.6, 0.6, len(x)) * _BOX_HEIGHT
        yield self._dots(x, row + jitter, hue, trace.get("marker", {}))

    def _dots(self, x: Floats, y: Floats, hue: str, marker: Json) -> Node:
        """Lines of no length with round ends, which take a third of the text that circles would."""
        points = zip(self.across(x), self.down(y), strict=False)
        steps = dict.fromkeys(f"M{a:.0f} {d:.0f}h0" for a, d in points if not np.isnan(a + d))
        size = marker.get("size")
        dots = _stroked("".join(steps), hue, size if isinstance(size, int | float) else 6)
        dots.attrib |= {"stroke-linecap": "round", "opacity": str(marker.get("opacity", 1))}
        return dots


def _stroked(path: str, hue: str, width: float, dashes: str = "none") -> Node:
    return node(
        "path", d=path, fill="none", stroke=hue, stroke_width=width, stroke_dasharray=dashes
    )


def _error_ends(trace: Json, axis: str) -> tuple[Floats, Floats] | None:
    error = trace.get(f"error_{axis}", {})
    if "array" not in error or not error.get("visible", True):
        return None
    centre, above = np.array(trace[axis], float), np.array(error["array"], float)
    return centre - np.array(error.get("arrayminus", above), float), centre + above


def _least_gap(places: Floats) -> float:
    gaps = np.diff(np.unique(places[~np.isnan(places)]))
    return float(gaps.min()) if len(gaps) else 1.0
