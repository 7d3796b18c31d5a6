"""A page's elements as Plotly figures and tables."""

import re
from collections.abc import Iterable

import numpy as np

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import plain
from wilt_exp.base.elements import Chart, Element, Table, axes, colour, label

_TITLE_HEIGHT, _NOTE_HEIGHT = 55, 25


def charts(section: str, elements: Iterable[Element]) -> dict[str, Json]:
    """A shaded table is drawn, so that it reads at a glance as it does in the report."""
    drawn = (_heatmap(b) if isinstance(b, Table) and b.shaded else b for b in elements)
    return _keyed(section, [(b.title, _figure(b)) for b in drawn if isinstance(b, Chart)])


def tables(elements: Iterable[Element]) -> dict[str, Json]:
    plain_tables = (b for b in elements if isinstance(b, Table) and not b.shaded)
    return _keyed("tables", [(table.title, _table(table)) for table in plain_tables])


def _keyed(section: str, titled: Iterable[tuple[str, Json]]) -> dict[str, Json]:
    """W&B makes file names of keys. Numbers are left out, so a key lasts when a study grows."""
    keyed: dict[str, Json] = {}
    for title, content in titled:
        words = re.findall(r"[a-z][a-z0-9]*", title.lower().replace("'", ""))
        key = f"{section}/{'_'.join(words)[:60]}"
        keyed[f"{key}_{len(keyed)}" if key in keyed or not words else key] = content
    return keyed


def _figure(chart: Chart) -> Json:
    # The panel sets the height.
    layout = {key: value for key, value in chart.layout.items() if key != "height"}
    title: Json = {"text": label(chart.title), "subtitle": {"text": label(chart.note)}}
    own = layout.get("margin", {})
    margin = (
        {"r": 20} | own | {"t": _TITLE_HEIGHT + _NOTE_HEIGHT * bool(chart.note) + own.get("t", 0)}
    )
    title |= {"yref": "container", "y": 0.93}
    template = {"layout": {axis: {"automargin": True} for axis in ("xaxis", "yaxis")}}
    frame = {"title": title, "margin": margin, "template": template}
    return plain({"data": chart.traces, "layout": layout | frame})


def _table(table: Table) -> Json:
    rows = [[None if cell == "" else cell for cell in row] for row in table.rows]
    return plain({"columns": [name or " " for name in table.columns], "rows": rows})


def _heatmap(table: Table) -> Chart:
    counts = np.array([row[1:] for row in table.rows], int)
    trace = {
        "type": "heatmap",
        "x": [label(name) for name in table.columns[1:]],
        "y": [label(row[0]) for row in table.rows],
        "z": counts / counts.sum(axis=1, keepdims=True).clip(min=1),
        "zmin": 0,
        "zmax": 1,
        "text": counts,
        "texttemplate": "%{text}",
        "colorscale": [[0, "#ffffff"], [1, colour(0)]],
        "showscale": False,
    }
    down, _, across = table.columns[0].partition(" \\ ")
    names = {"type": "category"}
    layout = axes(across, down, xaxis=names, yaxis=names | {"autorange": "reversed"})
    return Chart(table.title, [trace], layout)
