"""Charts, trees and maps as still figures, for papers and notebooks. They need no browser."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from matplotlib import style
from matplotlib.figure import Figure

from wilt_exp.base.elements import Chart, TreeDiagram
from wilt_exp.base.scenes import Scene
from wilt_exp.views.figures.chart import chart_figure
from wilt_exp.views.figures.look import settings
from wilt_exp.views.figures.scene import scene_figure
from wilt_exp.views.figures.tree import tree_figure

Drawable: TypeAlias = Chart | TreeDiagram | Scene
Format: TypeAlias = Literal["svg", "pdf"]

_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
"""So that one record always gives the same bytes."""


@dataclass(frozen=True)
class Drawing:
    files: dict[Format, bytes]
    lacks_letters: bool
    """No font here has some of its letters. A PDF shows boxes, but an SVG holds the text."""


def title_of(element: Drawable) -> str:
    if isinstance(element, Chart):
        return element.title
    return "Training sites and map" if isinstance(element, Scene) else "The tree"


def draw(element: Drawable, formats: Sequence[Format]) -> Drawing | None:
    """None for a chart that only Plotly can draw. A plugin's may use any of its options."""
    # The user's own matplotlib settings are set aside, and are the same afterwards.
    with style.context(["default", settings()]), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            if (figure := figure_of(element)) is None:
                return None
            files = {own: _saved(figure, own) for own in formats}
        except (TypeError, ValueError, AttributeError, LookupError):
            return None
    return Drawing(files, any("missing from font" in str(own.message) for own in caught))


def figure_of(element: Drawable) -> Figure | None:
    if isinstance(element, Chart):
        return chart_figure(element)
    return scene_figure(element) if isinstance(element, Scene) else tree_figure(element)


def _saved(figure: Figure, format: Format) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=format, metadata=_UNDATED[format])
    return file.getvalue()
