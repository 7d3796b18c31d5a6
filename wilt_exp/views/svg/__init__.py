"""A chart as a small, still SVG picture, for places where plotly.js's megabytes are too many."""

from collections.abc import Iterator, Sequence
from html import unescape
from xml.etree.ElementTree import Element as Node
from xml.etree.ElementTree import tostring

from wilt_exp.base.arrays import Json
from wilt_exp.base.console import printable
from wilt_exp.base.documents import plain
from wilt_exp.base.elements import Chart, colour
from wilt_exp.views.svg.axis import Axis
from wilt_exp.views.svg.marks import DASHES, Plot, is_horizontal, node, spanned

_WIDTH, _HEIGHT = 460, 280
_CHARACTER, _LINE = 6.4, 16
"""A generous guess at a character's width, and a line's height, in pixels."""
_MOST_CHARACTERS = 40
_MOST_IN_LEGEND = 24
_INK, _GRID = "#1d2733", "#e8ecf0"


def chart_svg(chart: Chart) -> str | None:
    """None for a kind of chart that only Plotly can draw, such as parallel coordinates."""
    traces, layout = plain(chart.traces), plain(chart.layout)
    if not traces or not all(map(_is_known, traces)):
        return None
    x, y = (_axis(traces, layout, name) for name in "xy")
    # Named rows get their room beside the plot, instead of taking it from there.
    left = 28 + _CHARACTER * max((len(_shown(text)) for _, text in y.ticks), default=0)
    width = round(_WIDTH * (2 if chart.wide else 1) + (left - 60) * (y.categories is not None))
    legend, top = _legend(traces, layout, left, width)
    height = max(130, 28 * len(y.categories)) if y.categories else _HEIGHT - 54
    plot = Plot(x=x, y=y, width=width - left - 16, height=height)
    picture = node(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=top + height + 44,
        font_family="system-ui, sans-serif",
        font_size=11,
        fill=_INK,
    )
    area = node("g", transform=f"translate({left:.0f} {top})")
    area.extend([*_grid(plot), *_titles(plot, layout, left), *_marks(plot, traces)])
    area.extend(_marked_lines(plot, layout))
    picture.extend([node("rect", width="100%", height="100%", fill="#fff"), *legend, area])
    return tostring(picture, encoding="unicode")


def _is_known(trace: Json) -> bool:
    has_x, has_y = (isinstance(trace.get(axis), list) for axis in "xy")
    if trace.get("type") == "box":
        return has_x and not has_y and "name" in trace
    return trace.get("type") in ("scatter", "bar") and has_x and has_y


def _axis(traces: Sequence[Json], layout: Json, name: str) -> Axis:
    values = [value for trace in traces for value in spanned(trace, name)]
    values += [shape["x0"] for shape in _verticals(layout) if name == "x"]
    has_bars = any(t["type"] == "bar" and is_horizontal(t) == (name == "x") for t in traces)
    return Axis.of(values, layout.get(f"{name}axis", {}), from_zero=has_bars)


def _hue(trace: Json, place: int) -> str:
    given = (trace.get(part, {}).get("color") for part in ("marker", "line"))
    return next((c for c in (trace.get("fillcolor"), *given) if isinstance(c, str)), colour(place))


def _marks(plot: Plot, traces: Sequence[Json]) -> Iterator[Node]:
    bars = [place for place, trace in enumerate(traces) if trace["type"] == "bar"]
    for place, trace in enumerate(traces):
        if trace["type"] == "bar":
            yield plot.bars(trace, _hue(trace, place), bars.index(place), len(bars))
        else:
            draw = plot.box if trace["type"] == "box" else plot.scatter
            yield from draw(trace, _hue(trace, place))


def _grid(plot: Plot) -> Iterator[Node]:
    longest = max((len(_shown(text)) for _, text in plot.x.ticks), default=1)
    fitting = max(1, int(plot.width / ((longest + 1) * _CHARACTER)))
    for units, text in plot.x.ticks[:: (len(plot.x.ticks) - 1) // fitting + 1 or 1]:
        across = float(plot.across(units))
        if plot.x.categories is None:
            yield node("path", d=f"M{across:.1f} 0v{plot.height}", stroke=_GRID)
        yield _text(text, across, plot.height + 15, "middle")
    for units, text in plot.y.ticks:
        down = float(plot.down(units))
        if plot.y.categories is None:
            yield node("path", d=f"M0 {down:.1f}h{plot.width:.0f}", stroke=_GRID)
        yield _text(text, -6, down + 4, "end")


def _titles(plot: Plot, layout: Json, left: float) -> Iterator[Node]:
    def title(axis: str) -> str:
        given = layout.get(axis, {}).get("title", "")
        return given.get("text", "") if isinstance(given, dict) else given

    yield _text(title("xaxis"), plot.width / 2, plot.height + 35, "middle")
    upright = _text(title("yaxis"), -plot.height / 2, 13 - left, "middle")
    upright.set("transform", "rotate(-90)")
    yield upright


def _verticals(layout: Json) -> list[Json]:
    """The shapes of `charts.vertical`."""
    return [own for own in layout.get("shapes", ()) if own.get("x0", 0) == own.get("x1")]


def _marked_lines(plot: Plot, layout: Json) -> Iterator[Node]:
    for shape in _verticals(layout):
        (across,) = plot.across(plot.x.units([shape["x0"]]))
        line = f"M{across:.1f} 0v{plot.height}"
        yield node("path", d=line, stroke="#4b5563", stroke_dasharray=DASHES["dash"])
        text = shape.get("label", {}).get("text", "")
        is_left = across < 0.7 * plot.width
        yield _text(text, across + (4 if is_left else -4), 10, "start" if is_left else "end")


def _legend(
    traces: Sequence[Json], layout: Json, left: float, width: float
) -> tuple[list[Node], int]:
    """Its nodes, and the height that it takes."""
    named = [
        (str(trace["name"]), _hue(trace, place))
        for place, trace in enumerate(traces)
        if trace.get("name") and trace.get("showlegend", True)
    ]
    if not (named and layout.get("showlegend", len(named) > 1)):
        return [], 10
    if len(named) > _MOST_IN_LEGEND:
        named[_MOST_IN_LEGEND:] = [(f"and {len(named) - _MOST_IN_LEGEND:,} more", "none")]
    nodes, x, y = [], left, _LINE
    for name, hue in named:
        room = 26 + _CHARACTER * len(_shown(name))
        if x + room > width and x > left:
            x, y = left, y + _LINE
        nodes.append(node("rect", x=round(x), y=y - 9, width=10, height=10, rx=2, fill=hue))
        nodes.append(_text(name, x + 14, y, "start"))
        x += room
    return nodes, y + 10


def _text(text: str, x: float, y: float, anchor: str) -> Node:
    written = node("text", x=round(x), y=round(y), text_anchor=anchor)
    written.text = _shown(text)
    return written


def _shown(text: str) -> str:
    """A chart's texts are escaped for Plotly. A long one keeps its ends, where names differ."""
    own = printable(unescape(text)).strip()
    half = _MOST_CHARACTERS // 2
    return own if len(own) <= _MOST_CHARACTERS + 1 else f"{own[:half]}…{own[-half:]}"
