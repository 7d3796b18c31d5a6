"""The part of Plotly's options that the page's own script draws, which spares it plotly.js."""

from typing import Any

from wilt_exp.base.documents import plain, to_json
from wilt_exp.base.elements import Chart

_ERROR_BARS = dict.fromkeys(("array", "arrayminus", "thickness", "width", "visible"))
_SIZE = (int, float)
_STYLE = {
    **dict.fromkeys(("type", "name", "showlegend", "legendgroup", "opacity")),
    "x": list,
    "hoverinfo": {"skip"},
    "line": {"color": str, "width": _SIZE, "dash": {"solid", "dot", "dash"}, "shape": {"hv"}},
    "marker": {"color": str, "size": _SIZE, "opacity": _SIZE},
}
_AXIS = {
    **dict.fromkeys(("range", "showgrid", "ticksuffix", "tickvals", "automargin")),
    "dtick": _SIZE,
    "title": {"text": str},
    "type": {"linear", "log", "category"},
    "rangemode": {"tozero"},
    "autorange": {"reversed"},
}
_TRACES: dict[str, dict[str, Any]] = {
    "scatter": _STYLE
    | {
        "y": list,
        "mode": {"lines", "markers", "lines+markers", "none"},
        "fill": {"toself"},
        "fillcolor": str,
        "connectgaps": bool,
        "error_x": _ERROR_BARS,
        "error_y": _ERROR_BARS,
    },
    "bar": _STYLE | {"y": list, "orientation": {"h", "v"}, "mode": None},
    "box": _STYLE | dict.fromkeys(("orientation", "boxpoints", "pointpos", "jitter", "boxmean")),
    "parcoords": {
        "type": None,
        "meta": {"rows": list},
        "line": {"color": list, "colorscale": list, "cmin": _SIZE, "cmax": _SIZE},
        "dimensions": [dict.fromkeys(("label", "values", "tickvals", "ticktext"))],
    },
}
_NEEDED = {"scatter": {"x", "y"}, "bar": {"x", "y"}, "box": {"x", "name"}}
_LAYOUT = {
    **dict.fromkeys(("height", "showlegend", "margin", "scattermode", "scattergap")),
    "meta": {"curve": str},
    "xaxis": _AXIS,
    "yaxis": _AXIS,
    "shapes": [
        dict.fromkeys(("x0", "x1", "line", "label"))
        | {"type": {"line"}, "yref": {"paper"}, "y0": {0}, "y1": {1}}
    ],
}


def needs_plotly(chart: Chart) -> bool:
    """Whether it uses more of Plotly than the page's own script draws, as a plugin's chart may."""
    for trace in plain(chart.traces):
        kind = trace.get("type")
        needed = _NEEDED.get(kind, {"meta"})
        if kind not in _TRACES or not needed <= set(trace) or not _fits(trace, _TRACES[kind]):
            return True
    has_tags = "<" in to_json([chart.traces, chart.layout])
    return has_tags or not _fits(plain(chart.layout), _LAYOUT)


def _fits(value: Any, allowed: Any) -> bool:
    """`allowed` is a dict of options, a list of such dicts, a set of values, a type, or None."""
    if isinstance(allowed, dict):
        return isinstance(value, dict) and all(
            key in allowed and _fits(own, allowed[key]) for key, own in value.items()
        )
    if isinstance(allowed, list):
        return isinstance(value, list) and all(_fits(own, allowed[0]) for own in value)
    if isinstance(allowed, set):
        return value in list(allowed)
    return allowed is None or isinstance(value, allowed)
