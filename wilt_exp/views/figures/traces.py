"""Plotly's scatter, bar and box traces, drawn by matplotlib."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from wilt_exp.base.arrays import Floats, Json
from wilt_exp.views.figures.scale import Scale, values_of

POINTS_PER_PIXEL = 0.65
"""A still figure is smaller than the page's, and so are its marks."""
_DASHES = {"solid": "-", "dot": ":", "dashdot": "-."}
_SYMBOLS = {"diamond": "D", "square": "s", "star": "*", "x": "x"}
_MOST_VECTOR_DOTS = 2000
"""More are drawn as pixels, so that the file stays small."""


@dataclass(frozen=True)
class Slot:
    """A trace's place among those that stand side by side."""

    number: int = 0
    count: int = 1
    gap: float = 0.2
    """The share of the room between two places that stays empty."""

    def within(self, places: Floats) -> tuple[Floats, float]:
        """The shifted places, and the width of each."""
        gaps = np.diff(np.unique(places[~np.isnan(places)]))
        width = (1 - self.gap) * (gaps.min() if len(gaps) else 1) / self.count
        return places + width * (self.number - (self.count - 1) / 2), width


@dataclass(frozen=True)
class Plot:
    """Each method draws a trace, and returns its mark for the legend."""

    axes: Axes
    x: Scale
    y: Scale

    def scatter(self, trace: Json, hue: Any, slot: Slot) -> Artist:
        x, y = self._places(trace)
        x = slot.within(x)[0]
        mode, line = trace.get("mode", "lines+markers"), trace.get("line", {})
        opacity = trace.get("opacity", 1)
        mark: Artist = Patch(color=hue, alpha=opacity)
        if trace.get("fill") == "toself":
            self.axes.fill(x, y, color=hue, alpha=trace.get("opacity", 0.5), linewidth=0)
        self._error_bars(trace, x, y, hue)
        if trace.get("connectgaps"):
            x, y = x[~np.isnan(x + y)], y[~np.isnan(x + y)]
        if "markers" in mode:
            mark = self._dots(x, y, hue, trace.get("marker", {}))
        if "lines" in mode:
            (mark,) = self.axes.plot(
                x,
                y,
                color=hue,
                alpha=opacity,
                linewidth=line.get("width", 2) * POINTS_PER_PIXEL,
                linestyle=line_style(line),
                drawstyle="steps-post" if line.get("shape") == "hv" else "default",
            )
        return mark

    def bar(self, trace: Json, hue: Any, slot: Slot) -> Artist:
        x, y = self._places(trace)
        if trace.get("orientation") == "h":
            y, width = slot.within(y)
            self.axes.barh(y, x, width, color=hue)
        else:
            x, width = slot.within(x)
            self.axes.bar(x, y, width, color=hue)
        self._error_bars(trace, x, y, "black")
        return Patch(color=hue)

    def box(self, trace: Json, hue: Any, slot: Slot) -> Artist:
        """The quartiles, the mean as a dashed line, and the values as dots."""
        x, (row,) = self._places(trace)
        x = x[~np.isnan(x)]
        has_all_dots, stroke = trace.get("boxpoints") == "all", {"color": hue, "linewidth": 0.9}
        self.axes.boxplot(
            x,
            positions=[row],
            widths=0.55,
            orientation="horizontal",
            manage_ticks=False,
            showfliers=not has_all_dots,
            showmeans=bool(trace.get("boxmean")),
            meanline=True,
            flierprops={"markeredgecolor": hue, "markersize": 2},
            boxprops=stroke,
            whiskerprops=stroke,
            capprops=stroke,
            medianprops=stroke,
            meanprops=stroke,
        )
        if has_all_dots:
            jitter = np.random.default_rng(0).uniform(-0.16, 0.16, len(x))
            self._dots(x, row + jitter, hue, trace.get("marker", {}))
        return Patch(color=hue)

    def _places(self, trace: Json) -> tuple[Floats, Floats]:
        return self.x.places(values_of(trace, "x")), self.y.places(values_of(trace, "y"))

    def _dots(self, x: Floats, y: Floats, hue: Any, marker: Json) -> Artist:
        return self.axes.scatter(
            x,
            y,
            s=np.square(np.multiply(marker.get("size", 6), POINTS_PER_PIXEL)),
            color=hue,
            marker=_SYMBOLS.get(marker.get("symbol", ""), "o"),
            alpha=marker.get("opacity"),
            linewidths=0,
            rasterized=len(x) > _MOST_VECTOR_DOTS,
            zorder=2,
        )

    def _error_bars(self, trace: Json, x: Floats, y: Floats, hue: Any) -> None:
        for axis in "xy":
            error = trace.get(f"error_{axis}", {})
            if "array" in error and error.get("visible", True):
                above = np.array(error["array"], float)
                below = np.array(error.get("arrayminus", above), float)
                width = error.get("thickness", 2) * POINTS_PER_PIXEL
                if axis == "x":
                    self.axes.hlines(y, x - below, x + above, hue, linewidth=width)
                else:
                    self.axes.vlines(x, y - below, y + above, hue, linewidth=width)


def line_style(line: Json) -> Any:
    return _DASHES.get(line.get("dash", "solid"), "--")


def css_colour(text: str) -> Any:
    """Matplotlib reads names and #hex, but not `rgb()` and `rgba()`."""
    if not text.startswith("rgb"):
        return text
    red, green, blue, *alpha = map(float, re.findall(r"[\d.]+", text))
    return (red / 255, green / 255, blue / 255, *alpha)
