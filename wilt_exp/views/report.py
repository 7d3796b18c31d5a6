"""`report.html`: one file that needs no network."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from wilt_exp.base.arrays import Json
from wilt_exp.base.atomic import write_text
from wilt_exp.base.elements import COLOURS, Chart, Element, Table
from wilt_exp.record.commands import train_command
from wilt_exp.record.files import REPORT, yaml_text
from wilt_exp.record.findings import Part
from wilt_exp.record.record import Record
from wilt_exp.record.tables import TrialTable
from wilt_exp.record.tags import Tags
from wilt_exp.views import page
from wilt_exp.views.configurations import sampled
from wilt_exp.views.embedding import embedded, embedded_plotly, sources
from wilt_exp.views.plotly_subset import needs_plotly
from wilt_exp.views.scene_view import scene_html
from wilt_exp.views.templating import TEMPLATES
from wilt_exp.views.tree_view import tree_html

_SHORT = 5
_SCRIPTS = (
    *("filter", "drawing", "axes", "marks", "plot", "parallel"),
    *("saving", "printing", "trials", "trial_table", "page"),
)


def write_report(record: Record) -> None:
    commands = {
        "This experiment": train_command(record.store.experiment.arguments),
        "The kept model alone": record.outcome.command,
    }
    write_page(
        record.path / REPORT,
        title=record.name,
        subtitle=page.headline(record),
        tags=Tags.read(record.path),
        answer=page.answer(record),
        notes=record.outcome.notes,
        parts=page.report_parts(record),
        commands=commands,
        config=yaml_text(record.findings.sweep.first),
    )


def write_page(path: Path, *, parts: Sequence[Part], **content: Any) -> None:
    charts = [own for part in parts for own in part.elements if isinstance(own, Chart)]
    kinds = {id(own): _kind_of(own) for own in charts}
    absent: Json = {"tags": Tags(), "notes": (), "commands": {}, "config": None}
    html = TEMPLATES.get_template("page.html.j2").render(
        absent | content,
        parts=parts,
        kind_of=lambda chart: kinds[id(chart)],
        plotly=embedded_plotly() if "plotly" in kinds.values() else None,
        scripts=[f"{name}.js" for name in _SCRIPTS],
        colours=COLOURS,
        embedded=embedded,
        sources=sources,
        stacks=_stacks,
        tree_html=tree_html,
        scene_html=scene_html,
    )
    write_text(path, html)


def _kind_of(chart: Chart) -> str:
    """Which function of `page.js` shows it."""
    if needs_plotly(chart):
        return "plotly"
    if any(trace["type"] == "parcoords" for trace in chart.traces):
        return "parallel"
    return "curves" if "meta" in chart.layout else "plot"


def _stacks(elements: Sequence[Element]) -> list[list[Element]]:
    """Short tables that follow each other share one cell of the page."""
    stacks: list[list[Element]] = []
    for is_short, run in groupby(
        elements, lambda b: isinstance(b, Table) and len(b.rows) <= _SHORT and not b.is_wide
    ):
        own = list(run)
        stacks += [own] if is_short else [[element] for element in own]
    return stacks


def listed_trials(table: TrialTable) -> Json:
    """Past the limit, the failed trials and an even sample."""
    rows = table.rows
    failed = [place for place, row in enumerate(rows) if row["status"] == "failed"]
    cells = [[rows[n].get(name) for name in table.columns] for n in sampled(len(rows), failed)]
    return {"columns": table.columns, "rows": cells}
