"""Sending a finished record to W&B."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from wilt_exp.arrays import Json
from wilt_exp.console import messages, progress_bar
from wilt_exp.errors import UserError
from wilt_exp.tracking.batches import Outcome
from wilt_exp.tracking.record import Record
from wilt_exp.tracking.wandb.courier import Courier, NotSent
from wilt_exp.tracking.wandb.dashboard import dashboard
from wilt_exp.tracking.wandb.naming import Naming
from wilt_exp.tracking.wandb.study import merged, study_run
from wilt_exp.tracking.wandb.trials import Trial, configuration_runs, trial_run, trials_of
from wilt_exp.tracking.wandb.views import FOLDER, RunView

SaveModel = Callable[[Record, Outcome, int, Path], None]
"""Saves a trial's model at the path, or raises `UserError`."""


def publish(record: Record, courier: Courier, save_model: SaveModel) -> None:
    """Raises `UserError`, which says how to try again, unless W&B has everything."""
    naming = Naming(record)
    with TemporaryDirectory() as models:
        runs = _runs(naming, courier.settings.max_runs, save_model, Path(models))
        runs = [naming.without_paths(run) for run in runs]
        courier.order("publish", views=list(map(vars, runs)), sections=dashboard(runs))
        try:
            receipt = _awaited(courier, len(runs))
        except NotSent as cause:
            raise UserError(_advice(courier, str(cause))) from None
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


def _awaited(courier: Courier, runs: int) -> Json:
    with progress_bar() as progress:
        bar = progress.add_task("W&B", total=runs)
        while "sent" not in (reply := courier.reply()):
            progress.advance(bar, reply["advance"])
    return reply


def _advice(courier: Courier, cause: str) -> str:
    offline = ["--offline"] if courier.settings.mode == "offline" else []
    command = shlex.join(["wilt-exp", "publish", str(courier.naming.record.path), *offline])
    return (
        f"Publishing to W&B stopped: {cause.rstrip('.')} (details: {courier.log}). "
        f"The record is complete. To send what is missing: {command}"
    )


def _receipt(record: Record, runs: int, receipt: Json) -> str:
    count = f"{runs:,} run{'s' * (runs > 1)}"
    if unchanged := runs - receipt["sent"]:
        count += f", {unchanged:,} unchanged"
    return f"W&B ({count}): {receipt['url'] or record.path / FOLDER}"
