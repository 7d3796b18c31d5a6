"""Sending a finished record to W&B."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from wilt_exp.base.arrays import Json
from wilt_exp.base.console import messages, progress_bar
from wilt_exp.base.errors import UserError
from wilt_exp.record.batches import Outcome
from wilt_exp.record.record import Record
from wilt_exp.trackers.wandb.client import Client, NotSent
from wilt_exp.trackers.wandb.dashboard import dashboard
from wilt_exp.trackers.wandb.naming import Naming
from wilt_exp.trackers.wandb.study import merged, study_run
from wilt_exp.trackers.wandb.trials import Trial, configuration_runs, trial_run, trials_of
from wilt_exp.trackers.wandb.views import FOLDER, RunView

SaveModel = Callable[[Record, Outcome, int, Path], None]
"""Saves a trial's model at the path, or raises `UserError`."""


def publish(record: Record, client: Client, save_model: SaveModel) -> None:
    """Raises `UserError`, which says how to try again, unless W&B has everything."""
    naming = Naming(record)
    with TemporaryDirectory() as models:
        runs = _runs(naming, client.settings.max_runs, save_model, Path(models))
        runs = [naming.without_paths(run) for run in runs]
        client.order("publish", views=list(map(vars, runs)), sections=dashboard(runs))
        try:
            receipt = _awaited(client, len(runs))
        except NotSent as cause:
            raise UserError(_advice(client, str(cause))) from None
    messages.print(_receipt(record, len(runs), receipt))


def _runs(naming: Naming, most: int, save_model: SaveModel, models: Path) -> list[RunView]:
    trials, study = trials_of(naming.record), study_run(naming)
    if len(trials) > most:
        return [*configuration_runs(naming, trials, most), study]
    runs = [trial_run(naming, trial) for trial in trials]
    if len(runs) == 1:
        return [merged(runs[0], study)]
    paths = _saved(naming.record, trials, save_model, models)
    return [*(replace(run, model=path) for run, path in zip(runs, paths, strict=True)), study]


def _saved(
    record: Record, trials: Sequence[Trial], save_model: SaveModel, folder: Path
) -> list[str | None]:
    paths = [folder / f"{trial.number}.safetensors" for trial in trials]
    refusals = []
    for trial, path in zip(trials, paths, strict=True):
        try:
            if not trial.failed:
                save_model(record, trial.outcome, trial.number, path)
        except UserError as refusal:
            refusals.append(refusal)
    if refusals:
        messages.print(f"{len(refusals)} trials go to W&B without their models. {refusals[0]}")
    return [str(path) if path.exists() else None for path in paths]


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
