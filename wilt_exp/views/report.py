"""`report.html`: one file that needs no network."""

import json
from collections.abc import Sequence
from importlib import resources
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from wilt_exp.base.arrays import Json
from wilt_exp.base.atomic import write_text
from wilt_exp.base.documents import plain
from wilt_exp.base.elements import COLOURS, Element, Table, shown
from wilt_exp.record.commands import train_command
from wilt_exp.record.files import REPORT, yaml_text
from wilt_exp.record.record import Record
from wilt_exp.record.tables import TrialTable
from wilt_exp.record.tags import Tags
from wilt_exp.views import page
from wilt_exp.views.scene_view import scene_html
from wilt_exp.views.tree_view import tree_html

MOST_LISTED_TRIALS = 10_000
_SHORT = 5


def write_report(record: Record) -> None:
    trials, arguments = record.trial_table, record.store.experiment.arguments
    commands = {
        "This experiment": train_command(arguments),
        "The kept model alone": record.outcome.command,
    }
    write_page(
        record.path / REPORT,
        title=record.name,
        subtitle=page.headline(record),
        tags=Tags.read(record.path),
        answer=page.answer(record),
        notes=record.outcome.notes,
        parts=page.parts(record),
        trials=listed_trials(trials) if len(trials.rows) > 1 else None,
        commands=commands,
        config=yaml_text(record.findings.sweep.first),
    )


def write_page(path: Path, **content: Any) -> None:
    templates = Environment(
        loader=PackageLoader("wilt_exp.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "shown": shown,
        "stacks": _stacks,
        "tree_html": tree_html,
        "scene_html": scene_html,
    }
    templates.policies["json.dumps_function"] = _compact_json
    plotly = resources.files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8")
    absent: Json = {"tags": Tags(), "notes": (), "trials": None, "commands": {}, "config": None}
    template = templates.get_template("page.html.j2")
    write_text(path, template.render(absent | content, plotly=Markup(plotly), colours=COLOURS))


def _stacks(elements: Sequence[Element]) -> list[list[Element]]:
    """Short tables that follow each other share one cell of the page."""
    stacks: list[list[Element]] = []
    for is_short, run in groupby(
        elements, lambda b: isinstance(b, Table) and len(b.rows) <= _SHORT and not b.is_wide
    ):
        own = list(run)
        stacks += [own] if is_short else [[element] for element in own]
    return stacks


def _compact_json(value: Any, **options: Any) -> str:
    return json.dumps(_rounded(plain(value)), separators=(",", ":"))


def _rounded(value: Any) -> Any:
    """To the digits that a person reads, which halves a page."""
    if isinstance(value, float):
        return float(f"{value:.5g}")
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return [_rounded(item) for item in value] if isinstance(value, list) else value


def listed_trials(table: TrialTable) -> Json:
    """Past the limit, an even sample, after the failed trials."""
    listed = rows = table.rows
    if len(rows) > MOST_LISTED_TRIALS:
        sample = np.linspace(0, len(rows) - 1, MOST_LISTED_TRIALS, dtype=int)
        listed = [*(row for row in rows if row["status"] == "failed"), *(rows[n] for n in sample)]
        listed = list({row["trial"]: row for row in listed}.values())[:MOST_LISTED_TRIALS]
    cells = [[row.get(name) for name in table.columns] for row in listed]
    return {"columns": table.columns, "rows": cells, "total": len(rows)}
