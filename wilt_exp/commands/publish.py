"""`wilt-exp publish`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wilt_exp.base.arrays import Json
    from wilt_exp.record.record import Record
    from wilt_exp.trackers.wandb.settings import Wandb

_WANDB_SETTINGS = ("project", "entity", "name", "group", "notes", "tags", "timeout")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", type=Path, metavar="RECORD", help="a record's folder")
    parser.add_argument(
        "overrides", nargs="*", metavar="logger.NAME.KEY=VALUE", help="settings of those loggers"
    )
    parser.add_argument(
        "--logger",
        action="append",
        metavar="NAME",
        help="tensorboard, csv, mlflow, wandb (the default) or your own; repeatable",
    )
    parser.add_argument("--config-dir", type=Path, metavar="DIR", help="holds logger/NAME.yaml")
    parser.add_argument("--max-runs", type=int, metavar="N", help="past N, a run per configuration")
    parser.add_argument(
        "--trust-code",
        action="store_true",
        help="follow the record's own loggers and servers, and check the model against your code",
    )
    flags = parser.add_argument_group("for W&B, instead of the record's settings")
    flags.add_argument(
        "--offline", action="store_true", help="write the runs into RECORD/wandb and send nothing"
    )
    flags.add_argument("--project")
    flags.add_argument("--entity", help="a user or a team")
    flags.add_argument("--name", help="begins the name of each run")
    flags.add_argument("--group")
    flags.add_argument("--notes", metavar="TEXT")
    flags.add_argument("--tag", dest="tags", action="append", metavar="TAG", help="repeatable")
    flags.add_argument("--timeout", type=float, metavar="SECONDS", help="without progress")


def run(arguments: argparse.Namespace) -> None:
    from wilt_exp.base.errors import UserError
    from wilt_exp.deploy.loading import open_model
    from wilt_exp.record.folder import claimed
    from wilt_exp.record.record import Record
    from wilt_exp.trackers.loggers.loading import logger_class
    from wilt_exp.trackers.loggers.publishing import publish_all
    from wilt_exp.trackers.loggers.settings import listed_loggers, logger_settings
    from wilt_exp.trackers.settings import is_wandb

    record = Record(arguments.record)
    if record.status not in ("finished", "failed"):
        raise record.unfinished()
    section = listed_loggers(_logger_section(arguments, record))
    for_wandb = {name: own for name, own in section.items() if is_wandb(own)}
    wandb = _wandb_settings(arguments, record, for_wandb)
    limit = {} if arguments.max_runs is None else {"max_runs": arguments.max_runs}
    loggers = [logger_settings(n, own | limit) for n, own in section.items() if n not in for_wandb]
    if not (wandb or loggers):
        raise UserError("That names no logger. Choose one with --logger NAME.")
    for settings in loggers:
        logger_class(settings)
    if wandb and arguments.trust_code:
        open_model(record.path, trust_code=True)
    with claimed(record.path):
        failures = publish_all(record, loggers, lambda _: "repeat this command.")
        failures += _to_wandb(record, wandb) if wandb else []
    if failures:
        raise UserError("\n".join(failures))


def _logger_section(arguments: argparse.Namespace, record: "Record") -> "Json":
    from wilt_exp.base.errors import UserError
    from wilt_exp.config.logger_options import LoggerOptions, overridden
    from wilt_exp.trackers.loggers.trust import why_untrusted
    from wilt_exp.trackers.settings import is_wandb

    options = LoggerOptions(record.store.experiment.sweep.first, record.path, arguments.config_dir)
    chosen: Json = {}
    for name in arguments.logger or ["wandb"]:
        chosen |= options.chosen(name)
    recorded: Json = {
        name: own for name, own in chosen.items() if own is options.recorded.get(name)
    }
    # A record that was logged offline is published in order to send it.
    chosen |= {name: own | {"offline": False} for name, own in recorded.items() if is_wandb(own)}
    section, typed = overridden(chosen, arguments.overrides)
    if not arguments.trust_code and (reason := why_untrusted(recorded, typed)):
        raise UserError(
            f"The record's {reason}. If you trust the record, add --trust-code; or give that key."
        )
    return options.resolved(section)


def _wandb_settings(
    arguments: argparse.Namespace, record: "Record", logger: "Json"
) -> "Wandb | None":
    from wilt_exp.base.errors import UserError
    from wilt_exp.base.sections import check_section
    from wilt_exp.trackers.settings import trackers_of
    from wilt_exp.trackers.wandb.settings import Wandb

    flags = {key: own for key in _WANDB_SETTINGS if (own := getattr(arguments, key)) is not None}
    if not logger:
        if flags or arguments.offline:
            flag = next(iter(flags), "offline").replace("tags", "tag")
            raise UserError(f"--{flag} applies only to W&B. Drop it, or add --logger wandb.")
        return None
    stored = trackers_of(record.config["wandb"], logger).wandb
    flags |= {} if arguments.max_runs is None else {"max_runs": arguments.max_runs}
    is_offline = arguments.offline or any(own.get("offline") for own in logger.values())
    mode = {"mode": "offline" if is_offline else "online"}
    return check_section(Wandb, vars(stored) | flags | mode, "wandb")


def _to_wandb(record: "Record", settings: "Wandb") -> list[str]:
    """Why it failed, if it did."""
    from wilt_exp.base.errors import UserError
    from wilt_exp.trackers.wandb.client import Client
    from wilt_exp.trackers.wandb.publishing import publish

    try:
        with Client(record, settings) as client:
            publish(record, client)
    except UserError as error:
        return [str(error)]
    return []
