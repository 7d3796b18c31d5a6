"""Plotly's parallel coordinates, drawn by matplotlib."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from wilt_exp.base.arrays import Floats, Json
from wilt_exp.base.elements import colour
from wilt_exp.views.figures import look
from wilt_exp.views.figures.traces import css_colour

_MOST_VECTOR_LINES = 1000
_BACKING = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.8}


def parallel_figure(trace: Json) -> Figure:
    dimensions = trace["dimensions"]
    figure, axes = look.plot_area(look.WIDE, look.HEIGHT)
    characters = int(look.WIDE / look.CHARACTER / len(dimensions))
    heights = np.transpose([_axis(axes, *own, characters) for own in enumerate(dimensions)])
    count = len(heights)
    lines = LineCollection(
        [np.column_stack([range(len(own)), own]) for own in heights],
        colors=_colours(trace.get("line", {})),
        linewidths=1 if count < 200 else 0.4,
        rasterized=count > _MOST_VECTOR_LINES,
    )
    axes.add_collection(lines)
    axes.set(xlim=(-0.02, len(dimensions) - 0.98), ylim=(-0.02, 1.02))
    axes.set_axis_off()
    return figure


def _axis(axes: Axes, place: int, dimension: Json, characters: int) -> Floats:
    """Draw one, and return each line's height on it, from 0 to 1."""
    values = np.array(dimension["values"], float)
    known = values[np.isfinite(values)]
    low, high = dimension.get("range") or ((known.min(), known.max()) if len(known) else (0, 0))

    def height(value: Any) -> Any:
        return (value - low) / (high - low) if high != low else value * 0 + 0.5

    locator = MaxNLocator(5, steps=[1, 2, 5, 10], integer=bool(np.all(known % 1 == 0)))
    ticks = dimension.get("tickvals") or (locator.tick_values(low, high) if high != low else [low])
    names = dimension.get("ticktext") or [f"{round(tick, 12):,.6g}" for tick in ticks]
    axes.plot([place, place], [0, 1], color=look.INK, linewidth=0.6)
    for tick, name in zip(ticks, names, strict=True):
        if -1e-9 <= height(tick) <= 1 + 1e-9:
            text = f"{look.folded(look.unlabelled(name))} –"
            axes.text(place, height(tick), text, ha="right", va="center", size=7, bbox=_BACKING)
    title = look.folded(look.unlabelled(dimension.get("label", "")), max(characters, 10))
    axes.text(place, 1.06, title, ha="center", va="bottom")
    return height(values)


def _colours(line: Json) -> Any:
    given = line.get("color", colour(0))
    if isinstance(given, str):
        return css_colour(given)
    stops = [(share, css_colour(own)) for share, own in line["colorscale"]]
    shares = Normalize(line.get("cmin"), line.get("cmax"))(np.array(given, float))
    return LinearSegmentedColormap.from_list("lines", stops)(shares)
