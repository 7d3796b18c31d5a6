"""Sending a finished record to W&B."""

import shlex
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from wilt_exp.base.arrays import Json
from wilt_exp.base.console import messages, progress_bar
from wilt_exp.base.errors import UserError
from wilt_exp.models.saved import save_parts
from wilt_exp.record.models import model_parts
from wilt_exp.record.record import Record
from wilt_exp.record.tags import Tags
from wilt_exp.trackers.wandb.client import Client, NotSent
from wilt_exp.trackers.wandb.dashboard import dashboard
from wilt_exp.trackers.wandb.naming import Naming
from wilt_exp.trackers.wandb.study import merged, study_run
from wilt_exp.trackers.wandb.trials import PlacedTrial, configuration_runs, trial_run, trials_of
from wilt_exp.trackers.wandb.views import FOLDER, RunView


def publish(record: Record, client: Client) -> None:
    """Raises `UserError`, which says how to try again, unless W&B has everything."""
    naming, tags = Naming(record), Tags.read(record.path)
    for disclosure in _disclosures(record, client.settings.max_runs):
        messages.print(f"W&B gets the model. {disclosure}", style="yellow")
    with TemporaryDirectory() as models:
        runs = _runs(naming, client.settings.max_runs, Path(models))
        runs = [_tagged(naming.without_paths(run), tags) for run in runs]
        client.order("publish", views=list(map(vars, runs)), sections=dashboard(runs))
        try:
            receipt = _awaited(client, len(runs))
        except NotSent as cause:
            raise UserError(_advice(client, str(cause))) from None
    messages.print(_receipt(record, len(runs), receipt))


def _disclosures(record: Record, most: int) -> list[str]:
    """Of the models that are sent: past `most` trials, only the kept one is."""
    sends_all = len(record.trial_table.rows) <= most
    sent = record.results if sends_all else [record.kept] if record.findings.outcome else []
    return sorted({own.model.disclosure or "" for own in sent if own.selected} - {""})


def _runs(naming: Naming, most: int, models: Path) -> list[RunView]:
    record = naming.record
    trials, study = trials_of(record), study_run(naming)
    if len(trials) > most:
        return [*configuration_runs(naming, trials, most), study]
    runs = [trial_run(naming, own) for own in trials]
    if len(runs) == 1:
        return [merged(runs[0], study)]
    paths = (_saved(record, own, models) for own in trials)
    return [*(replace(run, model=path) for run, path in zip(runs, paths, strict=True)), study]


def _saved(record: Record, own: PlacedTrial, folder: Path) -> str | None:
    if own.failed:
        return None
    path = folder / f"{own.trial.number}.safetensors"
    save_parts(model_parts(record.store.batches, own.result, own.trial.number), path)
    return str(path)


def _tagged(run: RunView, tags: Tags) -> RunView:
    notes = "\n\n".join(filter(None, [tags.note, run.notes]))
    return replace(run, tags=list(dict.fromkeys([*run.tags, *tags.tags])), notes=notes)


def _awaited(client: Client, runs: int) -> Json:
    with progress_bar() as progress:
        bar = progress.add_task("W&B", total=runs)
        while "sent" not in (reply := client.reply()):
            progress.advance(bar, reply["advance"])
    return reply


def _advice(client: Client, cause: str) -> str:
    offline = ["--offline"] if client.settings.mode == "offline" else []
    command = shlex.join(["wilt-exp", "publish", str(client.naming.record.path), *offline])
    return (
        f"Publishing to W&B stopped: {cause.rstrip('.')} (details: {client.log}). "
        f"The record is complete. To send what is missing: {command}"
    )


def _receipt(record: Record, runs: int, receipt: Json) -> str:
    count = f"{runs:,} run{'s' * (runs > 1)}"
    if unchanged := runs - receipt["sent"]:
        count += f", {unchanged:,} unchanged"
    return f"W&B ({count}): {receipt['url'] or record.path / FOLDER}"
