"""A chart's Plotly traces and layout, as a matplotlib figure."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import plain
from wilt_exp.base.elements import Chart, colour
from wilt_exp.views.figures import look
from wilt_exp.views.figures.parallel import parallel_figure
from wilt_exp.views.figures.scale import Scale
from wilt_exp.views.figures.traces import Plot, Slot, css_colour, line_style


def chart_figure(chart: Chart) -> Figure | None:
    traces = [{"type": "scatter"} | own for own in plain(chart.traces)]
    traces, layout = (
        [own for own in traces if own.get("visible", True) is True],
        plain(chart.layout),
    )
    if traces and traces[0]["type"] == "parcoords":
        return parallel_figure(traces[0])
    if not traces or not all(map(_is_known, traces)) or layout.get("barmode", "group") != "group":
        return None
    x, y = Scale.of("x", traces, layout), Scale.of("y", traces, layout)
    width = look.WIDE if chart.wide else look.WIDTH
    figure, axes = look.plot_area(width, _height(y))
    plot = Plot(axes, x, y)
    draw = {"scatter": plot.scatter, "bar": plot.bar, "box": plot.box}
    named = []
    for place, trace in enumerate(traces):
        mark = draw[trace["type"]](trace, _hue(trace, place), _slot(place, traces, layout))
        if trace.get("name") and trace.get("showlegend", True):
            named.append((look.unlabelled(trace["name"]), mark))
    _marked_lines(plot, layout)
    x.apply(axes)
    y.apply(axes)
    if (look.longest(x.labels) + 1) * len(x.labels) * look.CHARACTER > width:
        for text in axes.get_xticklabels():
            text.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
    if named and layout.get("showlegend", len(named) > 1):
        look.add_legend(axes, named, width)
    return figure


def _is_known(trace: Json) -> bool:
    """Rather no figure than one that shows something other than the page does."""
    has_x, has_y = (isinstance(trace.get(axis), list) for axis in "xy")
    is_plain = trace.get("fill", "none") in ("none", "toself") and not (
        {"xaxis", "yaxis", "stackgroup", "base"} & trace.keys()
    )
    if trace["type"] == "box":
        return is_plain and has_x and not has_y and "name" in trace
    return is_plain and trace["type"] in ("scatter", "bar") and has_x and has_y


def _height(y: Scale) -> float:
    if not y.categories:
        return look.HEIGHT
    lines = max(own.count("\n") for own in y.labels) + 1
    return max(1.0, look.ROW * len(y.categories) * (1 + lines) / 2)


def _hue(trace: Json, place: int) -> Any:
    given = (
        trace.get("fillcolor"),
        *(trace.get(own, {}).get("color") for own in ("marker", "line")),
    )
    return css_colour(next((own for own in given if isinstance(own, str)), colour(place)))


def _slot(place: int, traces: Sequence[Json], layout: Json) -> Slot:
    kind = traces[place]["type"]
    if kind != "bar" and layout.get(f"{kind}mode") != "group":
        return Slot()
    group = [number for number, trace in enumerate(traces) if trace["type"] == kind]
    return Slot(group.index(place), len(group), layout.get(f"{kind}gap", Slot.gap))


def _marked_lines(plot: Plot, layout: Json) -> None:
    """The shapes of `charts.vertical`."""
    for shape in layout.get("shapes", ()):
        if shape.get("x0", 0) != shape.get("x1"):
            continue
        (x,), line = plot.x.places([shape["x0"]]), shape.get("line", {})
        hue = css_colour(line.get("color", look.INK))
        plot.axes.axvline(x, color=hue, linewidth=0.7, linestyle=line_style(line))
        low, high = plot.axes.get_xlim()
        has_room_right = x < low + 0.7 * (high - low)
        plot.axes.annotate(
            look.folded(look.unlabelled(shape.get("label", {}).get("text", ""))),
            (x, 1),
            xycoords=("data", "axes fraction"),
            xytext=(3 if has_room_right else -3, -2),
            textcoords="offset points",
            horizontalalignment="left" if has_room_right else "right",
            verticalalignment="top",
        )
