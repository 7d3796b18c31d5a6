"""`report.html`: one file that needs no network."""

import json
from collections.abc import Sequence
from importlib import resources
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import plain
from wilt_exp.base.elements import COLOURS, Element, Table, shown
from wilt_exp.record.record import REPORT, Record
from wilt_exp.record.writer import write_text
from wilt_exp.views import page

MOST_LISTED_TRIALS = 10_000
_SHORT = 5


def write_report(record: Record) -> None:
    shared = {key: value for key, value in record.config.items() if key != "sweep"}
    write_page(
        record.path / REPORT,
        title=record.name,
        subtitle=page.headline(record),
        answer=page.answer(record),
        notes=record.analysis["notes"],
        parts=page.parts(record),
        trials=trial_table(record.trial_rows) if len(record.trial_rows) > 1 else None,
        commands={
            "This experiment": record.manifest["command"],
            "The kept model alone": record.summary.get("command"),
        },
        config=yaml.dump(shared, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True),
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
        "kind": lambda element: type(element).__name__,
    }
    templates.policies["json.dumps_function"] = _compact_json
    plotly = resources.files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8")
    absent: Json = {"notes": (), "trials": None, "commands": {}, "config": None}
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


def trial_table(rows: Sequence[Json]) -> Json:
    """Past the limit, an even sample, after the failed trials."""
    listed = rows
    if len(rows) > MOST_LISTED_TRIALS:
        sample = np.linspace(0, len(rows) - 1, MOST_LISTED_TRIALS, dtype=int)
        listed = [*(row for row in rows if row["status"] == "failed"), *(rows[n] for n in sample)]
        listed = list({row["trial"]: row for row in listed}.values())[:MOST_LISTED_TRIALS]
    columns = list(
        dict.fromkeys(name for keys in dict.fromkeys(map(tuple, listed)) for name in keys)
    )
    return {
        "columns": columns,
        "rows": [[row.get(name) for name in columns] for row in listed],
        "total": len(rows),
    }
