"""Kinds of chart that several pages use."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wilt_exp.base.arrays import Floats, Json
from wilt_exp.base.elements import COLOURS, Chart, axes, colour, label

GREY, PALE = "#9aa3ad", "#cdd4db"
CURVE_COLOURS = (*COLOURS[:7], "#d43d2f", "#1d2f6f", "#8cb83a", "#e88bc4", "#7a4a2b")
"""Enough for the ten sizes of growing neurons, and without the grey of curves that have none."""
_MOST_DOTS = 300


def line(
    name: str, x: Any, y: Any, hue: str, *, markers: bool = False, dash: str = "solid"
) -> Json:
    return {
        "type": "scatter",
        "mode": "lines+markers" if markers else "lines",
        "name": label(name),
        "x": x,
        "y": y,
        "line": {"color": hue, "width": 2, "dash": dash},
    }


def points(name: str, x: Any, y: Any, hue: str) -> Json:
    marker = {"color": hue, "size": 6, "opacity": 0.45}
    return {
        "type": "scatter",
        "mode": "markers",
        "name": label(name),
        "x": x,
        "y": y,
        "marker": marker,
    }


def reference(x: Any, y: Any) -> Json:
    """What chance, or a perfect answer, would give."""
    return line("", x, y, GREY, dash="dot") | {"showlegend": False, "hoverinfo": "skip"}


def band(x: Floats, low: Floats, high: Floats, hue: str) -> Json:
    return {
        "type": "scatter",
        "mode": "none",
        "x": np.concatenate([x, x[::-1]]),
        "y": np.concatenate([low, high[::-1]]),
        "fill": "toself",
        "fillcolor": hue,
        "opacity": 0.18,
        "showlegend": False,
        "hoverinfo": "skip",
    }


def listed(quantity: str, count: int) -> Json:
    """The layout of a chart with one named row under another."""
    rows = {"type": "category", "autorange": "reversed", "showgrid": False, "ticksuffix": " "}
    return axes(quantity, "", yaxis=rows) | {
        "showlegend": False,
        "height": max(320, 90 + 26 * count),
    }


def spread_chart(title: str, values: Mapping[str, Floats], quantity: str) -> Chart:
    """A box, and every value as a dot, for each name."""
    boxes = [
        {
            "type": "box",
            "orientation": "h",
            "name": label(name),
            "x": own,
            "boxpoints": "all" if len(own) <= _MOST_DOTS else "outliers",
            "pointpos": 0,
            "jitter": 0.6,
            "boxmean": True,
            "line": {"width": 1.3},
            "marker": {"color": colour(n if len(values) <= 8 else 0), "size": 5, "opacity": 0.5},
        }
        for n, (name, own) in enumerate(values.items())
    ]
    return Chart(title, boxes, listed(quantity, len(boxes)))


def interval_chart(
    title: str, intervals: Mapping[str, tuple[float, float, float]], quantity: str
) -> Chart:
    """A mean with its low and high end for each name, against a line at zero."""
    mean, low, high = np.array(list(intervals.values()), float).T
    trace = {
        "type": "scatter",
        "mode": "markers",
        "name": "mean and 95% interval",
        "x": mean,
        "y": [label(name) for name in intervals],
        "error_x": {"array": high - mean, "arrayminus": mean - low, "thickness": 2},
        "marker": {"color": colour(0), "size": 9},
    }
    zero = {"shapes": [vertical(0)]}
    return Chart(title, [trace], listed(quantity, len(intervals)) | zero)


def bar_chart(title: str, values: Mapping[str, float], quantity: str, note: str = "") -> Chart:
    trace = {
        "type": "bar",
        "orientation": "h",
        "name": quantity,
        "x": list(values.values()),
        "y": [label(name) for name in values],
        "marker": {"color": colour(0)},
    }
    return Chart(title, [trace], listed(quantity, len(values)), note)


def vertical(x: float, text: str = "") -> Json:
    """A shape for a layout: a marked line across the chart."""
    marked = {
        "text": label(text),
        "textposition": "end",
        "textangle": 0,
        "xanchor": "left",
        "yanchor": "top",
    }
    style = {"color": "#4b5563", "width": 1, "dash": "dash"}
    return {
        "type": "line",
        "x0": x,
        "x1": x,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": style,
        "label": marked,
    }
