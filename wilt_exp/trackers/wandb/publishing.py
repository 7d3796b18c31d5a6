"""Sending a finished record to W&B."""

import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

from wilt_exp.base.arrays import Json
from wilt_exp.base.console import messages, progress_bar
from wilt_exp.base.errors import UserError
from wilt_exp.record.record import Record
from wilt_exp.record.tags import Tags
from wilt_exp.trackers.naming import Naming, trial_key
from wilt_exp.trackers.study import study_run, tagged
from wilt_exp.trackers.trials import trial_runs, trials_of
from wilt_exp.trackers.views import RunView, run_count
from wilt_exp.trackers.wandb.attachments import merged, with_model, with_page
from wilt_exp.trackers.wandb.client import Client, NotSent
from wilt_exp.trackers.wandb.dashboard import dashboard
from wilt_exp.trackers.wandb.settings import FOLDER


def publish(record: Record, client: Client) -> None:
    """Raises `UserError`, which says how to try again, unless W&B has everything."""
    naming, tags = Naming(record, client.settings.name), Tags.read(record.path)
    for disclosure in _disclosures(record, client.settings.max_runs):
        messages.print(f"W&B gets the model. {disclosure}", style="yellow")
    with TemporaryDirectory() as models:
        runs = _runs(naming, client.settings.max_runs, Path(models))
        runs = [tagged(naming.without_paths(run), tags) for run in runs]
        client.order("publish", views=list(map(vars, runs)), sections=dashboard(runs))
        try:
            receipt = _awaited(client, len(runs))
        except NotSent as cause:
            raise UserError(_advice(client, str(cause))) from None
    place = receipt["url"] or record.path / FOLDER
    messages.print(f"W&B ({run_count(len(runs), receipt['sent'])}): {place}")


def _disclosures(record: Record, most: int) -> list[str]:
    """Of the models that are sent: past `most` trials, only the kept one is."""
    sends_all = len(record.trial_table.rows) <= most
    sent = record.results if sends_all else [record.kept] if record.findings.outcome else []
    return sorted({own.model.disclosure or "" for own in sent if own.selected} - {""})


def _runs(naming: Naming, most: int, models: Path) -> list[RunView]:
    record, runs = naming.record, trial_runs(naming, most)
    trials = {trial_key(own.trial.number): own for own in trials_of(record)}
    study = with_page(study_run(naming), record)
    if len(trials) == 1:
        return [merged(runs[0], study)]
    return [*(with_model(run, record, trials.get(run.key), models) for run in runs), study]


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
