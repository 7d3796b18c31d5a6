"""A record as the output of a notebook's cell.

It has no script and no style sheet, so it needs no network, and it looks the same in a notebook
that is not trusted, where Jupyter removes both.
"""

import io
import re
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass

from rich.console import Console

from wilt_exp.base.console import printable
from wilt_exp.base.elements import Chart, Element, Table, Text, TreeDiagram
from wilt_exp.base.scenes import Scene
from wilt_exp.record.files import REPORT
from wilt_exp.record.record import Record
from wilt_exp.record.tags import Tags
from wilt_exp.views import figures, page
from wilt_exp.views.templating import TEMPLATES
from wilt_exp.views.tree_view import tree_text

MOST_CHARACTERS = 400_000
"""Of all tables and pictures together. The notebook's file holds them for each cell."""
_MOST_ROWS, _MOST_COLUMNS = 30, 25

_MACROS = vars(TEMPLATES.get_template("notebook.html.j2").module)


@dataclass(frozen=True)
class _Section:
    heading: str
    drawn: list[str]
    """Pieces of HTML."""
    left_out: list[str]
    """The titles of those that only the report has."""


def notebook_html(record: Record) -> str:
    if record.store.findings is None or record.findings.outcome is None:
        return str(_MACROS["unfinished"](record.unfinished()))
    html = _MACROS["record"](
        headline=page.headline(record),
        status=record.status,
        tags=Tags.read(record.path),
        answer=page.answer(record),
        notes=record.outcome.notes,
        sections=list(_sections(record)),
        report=record.path / REPORT,
    )
    return printable(str(html))


def _sections(record: Record) -> Iterator[_Section]:
    room = MOST_CHARACTERS
    for part in page.parts(record):
        section = _Section(part.heading, [], [])
        for element in part.elements:
            html = _drawn(element)
            # No one piece may crowd out all that follow it.
            if html and (isinstance(element, Text) or len(html) <= room / 2):
                section.drawn.append(html)
                room -= len(html)
            else:
                section.left_out.append(_title(element))
        yield section


def _title(element: Element) -> str:
    if isinstance(element, Chart | Table):
        return element.title
    return "The map" if isinstance(element, Scene) else "The tree"


def _drawn(element: Element) -> str | None:
    if isinstance(element, Text):
        return _MACROS["sentence"](element.text)
    if isinstance(element, Scene):
        return _MACROS["map"](_title(element), element) if element.map else None
    if isinstance(element, TreeDiagram):
        return _MACROS["preformatted"](_title(element), _as_text(element))
    if isinstance(element, Table):
        is_too_wide = len(element.columns) > _MOST_COLUMNS
        return None if is_too_wide else _MACROS["table"](element, _MOST_ROWS)
    if (drawing := figures.draw(element, ["svg"])) is None:
        return None
    unindented = re.sub(rb"\s*\n\s*", b" ", drawing.files["svg"])
    return _MACROS["chart"](element, b64encode(unindented).decode())


def _as_text(tree: TreeDiagram) -> str:
    text = io.StringIO()
    Console(file=text, width=100, color_system=None, force_jupyter=False).print(tree_text(tree))
    return text.getvalue()
