"""Logging a view into a W&B run."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import plotly.graph_objects as go
import wandb

from wilt_exp.base.arrays import Json
from wilt_exp.trackers.views import EPOCH, RunView

_NOT_FAILURES = ("api: HTTP error", "featurechecker:")
"""A refused request is tried again, or followed by a line with the server's message. Without the
list of the server's features, wandb uses none of them."""
_ADDRESS = re.compile(r" url=\S+")
"""It can be so long that the server's message after it would be cut off."""


def media_of(view: RunView) -> Json:
    charts: Json = {key: _chart(figure) for key, figure in view.charts.items()}
    return charts | {key: _table(table) for key, table in view.tables.items()}


def log_view(run: wandb.Run, view: RunView, media: Json, record_name: str) -> None:
    columns = view.history
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    define_curves(run, columns)
    log_epochs(run, rows, next_epoch(run))
    # Media panels read the history, not the summary.
    if media:
        run.log(media)
    # A run that is resumed keeps what it said before, such as the error of a fit since redone.
    for key in run.summary.keys() if run.resumed else ():
        if not (key.startswith("_") or key in view.summary or key in columns or key in media):
            del run.summary[key]
    run.summary.update(view.summary)
    if view.model:
        artifact = wandb.Artifact(f"{record_name}-{view.key}", type="model")
        artifact.add_file(view.model, name="model.safetensors")
        run.log_artifact(artifact)


def define_curves(run: wandb.Run, names: Iterable[str]) -> None:
    for name in names:
        if name != EPOCH:
            run.define_metric(name, step_metric=EPOCH)


def next_epoch(run: wandb.Run) -> int:
    """The step is the epoch. `run.step` would not do: it is 0 until a resumed run logs."""
    return run.summary.get("_step", -1) + 1 if run.resumed else 0


def log_epochs(run: wandb.Run, rows: Iterable[Json], first: int) -> None:
    for row in rows:
        if row[EPOCH] >= first:
            known = {name: value for name, value in row.items() if value is not None}
            run.log(known, step=row[EPOCH], commit=True)


def finish(run: wandb.Run, exit_code: int) -> None:
    """An upload that the server refuses raises nothing in wandb; only the run's log tells of it."""
    log = Path(run.settings.log_internal)
    run.finish(exit_code)
    for entry in map(json.loads, log.read_bytes().splitlines()):
        # The level of a fatal error is ERROR+4.
        if entry["level"].startswith("ERROR") and not entry["msg"].startswith(_NOT_FAILURES):
            cause = _ADDRESS.sub(":", f"{entry['msg']} {entry.get('error', '')}")
            raise wandb.Error(" ".join(cause.split()))


def _chart(figure: Json) -> wandb.Plotly:
    # As plotly.js does in the report, pass over options that a kind of trace lacks.
    return wandb.Plotly(go.Figure(figure["data"], figure["layout"], skip_invalid=True))


def _table(table: Json) -> wandb.Table:
    """W&B wants one type in a column."""
    columns = [_uniform(column) for column in zip(*table["rows"], strict=True)]
    return wandb.Table(table["columns"], [list(row) for row in zip(*columns, strict=True)])


def _uniform(cells: tuple[object, ...]) -> Iterable[object]:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {int, float} or kinds == {bool}:
        return cells
    return [None if cell is None else str(cell) for cell in cells]
