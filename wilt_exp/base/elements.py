"""The pieces of a page. The terminal, the report and W&B each draw them in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from wilt_exp.base.arrays import Json
from wilt_exp.base.scenes import Scene

Cell: TypeAlias = str | int | float | None
"""None and NaN are shown as undefined."""

COLOURS = ("#2a6f97", "#d9722b", "#3f8f5b", "#b5446e", "#7b5ea7", "#a08a2d", "#2b9aa0", "#6b7280")


@dataclass(frozen=True)
class Text:
    text: str
    is_command: bool = False
    """Then it is shown so that it can be copied."""
    kind: Literal["Text"] = "Text"


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    shaded: bool = False
    """Colour each count by its share of its row."""
    kind: Literal["Table"] = "Table"

    @property
    def is_wide(self) -> bool:
        """Whether it needs more than half a page."""
        lines = [self.columns, *self.rows[:50]]
        widths = (max(len(shown(line[n])) for line in lines) for n in range(len(self.columns)))
        return sum(width + 3 for width in widths) > 82

    @property
    def numeric(self) -> list[bool]:
        """By column, whether it holds a number."""
        places = range(len(self.columns))
        return [any(not isinstance(row[n], str) for row in self.rows) for n in places]


@dataclass(frozen=True)
class Chart:
    """Plotly traces and layout, as plain JSON. Pass users' text in them through `label`."""

    title: str
    traces: Sequence[Json]
    layout: Json = field(default_factory=dict)
    note: str = ""
    wide: bool = False
    kind: Literal["Chart"] = "Chart"


@dataclass(frozen=True, kw_only=True)
class TreeDiagram:
    """`column`, `value`, `label` and `cases` have an item for each node, numbered as in `Tree`."""

    pruning: str
    grown: dict[str, int | float]
    pruned: dict[str, int | float]
    """The leaves, depth and errors, before and after pruning."""
    classes: list[str]
    weighted: bool
    columns: list[str]
    categorical: list[bool]
    importance: dict[str, float]
    column: list[int]
    value: list[str]
    label: list[int]
    cases: list[list[int | float]]
    """Unweighted: class, count, class, count, for the classes that the node has."""
    colours: Sequence[str] = ()
    """By class. A record's page gives them."""
    kind: Literal["TreeDiagram"] = "TreeDiagram"


Element: TypeAlias = Text | Table | Chart | TreeDiagram | Scene
"""All are plain data, so a record can hold them and a view needs none of their makers' code."""


def label(text: object) -> str:
    """Text for a chart: Plotly reads tags and entities in every string."""
    return str(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def axes(x: str, y: str, **layout: Json) -> Json:
    """A layout with titled axes; `xaxis` and `yaxis` add options to them."""
    titles = {"xaxis": x, "yaxis": y}
    return layout | {
        axis: {"title": {"text": label(title)}, **layout.get(axis, {})}
        for axis, title in titles.items()
    }


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def shown(cell: Cell) -> str:
    """A cell as people read it."""
    if cell is None or cell != cell:
        return "undefined"
    if isinstance(cell, float):
        plain = cell == 0 or 1e-4 <= abs(cell) < 1e6
        return f"{cell:,.{4 if abs(cell) < 100 else 1}f}" if plain else f"{cell:.2e}"
    return f"{cell:,}" if type(cell) is int else str(cell)
