"""What all still figures share: sizes, fonts, the legend, and keeping users' text as text."""

import re
import textwrap
from collections.abc import Sequence
from html import unescape
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.patches import Patch

from wilt_exp.base.console import printable

WIDTH, WIDE, HEIGHT, ROW = 3.4, 6.4, 2.2, 0.24
"""Inches, of the area within the axes. A named row of a chart or a tree takes `ROW`."""
CHARACTER = 0.068
"""A generous guess at a character's width, in inches."""
INK, GRID = "#1d2733", "#e3e7ec"

_LINE_CHARACTERS, _MOST_LINES = 36, 3
_MOST_IN_LEGEND = 30
_HANDLE, _OVERHANG = 0.3, 0.6
"""Inches: a legend's mark, and by how much its estimated width may exceed the plot's."""
_FALLBACK_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans", "Droid Sans Fallback"),
    *("Arial Unicode MS", "Hiragino Sans", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
)
"""Those of Linux, macOS and Windows for the scripts that matplotlib's own font lacks."""


def settings() -> dict[str, Any]:
    installed = set(get_font_names())
    fallbacks = [name for name in _FALLBACK_FONTS if name in installed]
    return {
        "font.family": ["DejaVu Sans", *fallbacks, "sans-serif"],
        "font.sans-serif": ["Verdana", "DejaVu Sans"],
        "font.size": 8,
        "text.parse_math": False,
        # Journals refuse the default Type 3 fonts, and editors want an SVG's text as text.
        "pdf.fonttype": 42,
        "svg.fonttype": "none",
        "svg.hashsalt": "wilt-exp",
        "savefig.bbox": "tight",
        "savefig.pad_inches": 0.04,
        "savefig.dpi": 300,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "axes.linewidth": 0.6,
        "axes.spines.right": False,
        "axes.spines.top": False,
        "grid.color": GRID,
        "grid.linewidth": 0.5,
        "lines.linewidth": 1.3,
        **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 0),
        **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
    }


def plot_area(width: float, height: float) -> tuple[Figure, Axes]:
    """Labels and the legend get their room around it, so long names never squeeze a plot."""
    figure = Figure(figsize=(width, height))
    return figure, figure.add_axes((0, 0, 1, 1))


def add_legend(axes: Axes, entries: Sequence[tuple[str, Artist]], width: float) -> None:
    """Above the plot, in as many columns as fit its width."""
    if (more := len(entries) - _MOST_IN_LEGEND) > 0:
        entries = [*entries[:_MOST_IN_LEGEND], (f"and {more:,} more", Patch(visible=False))]
    names = [folded(name) for name, _ in entries]
    axes.legend(
        [handle for _, handle in entries],
        names,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=max(1, int((width + _OVERHANG) / (longest(names) * CHARACTER + _HANDLE))),
        frameon=False,
        borderaxespad=0.2,
        columnspacing=1,
        handlelength=1.5,
        handletextpad=0.5,
    )


def unlabelled(text: object) -> str:
    """A chart's text as it was before `label` escaped it for Plotly."""
    return unescape(re.sub("<br>", " ", str(text)))


def folded(text: str, characters: int = _LINE_CHARACTERS) -> str:
    """In a few lines. A very long text keeps its ends, where names differ."""
    lines = textwrap.wrap(printable(text).strip(), characters, break_on_hyphens=False)
    if len(lines) > _MOST_LINES:
        lines[1:-1] = [f"{lines[1]}…"]
    return "\n".join(lines)


def longest(texts: Sequence[str]) -> int:
    return max((len(line) for text in texts for line in text.split("\n")), default=0)
