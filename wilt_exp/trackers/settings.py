"""Where a config sends its record: the sections `wandb` and `logger` together."""

import os
from dataclasses import dataclass

from wilt_exp.base.arrays import Json
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import check_section
from wilt_exp.trackers.loggers.settings import (
    TARGET,
    LoggerSettings,
    lightning_class,
    listed_loggers,
    logger_settings,
)
from wilt_exp.trackers.wandb.settings import Wandb

_SHARED_WITH_WANDB = ("project", "entity", "name", "group", "notes", "tags", "max_runs", "timeout")


@dataclass(frozen=True)
class Trackers:
    wandb: Wandb
    loggers: list[LoggerSettings]


def trackers_of(wandb: Json, logger: object) -> Trackers:
    """Lightning's WandbLogger stands for our own tracker, which sends much more."""
    loggers = listed_loggers(logger)
    for_wandb = [name for name, own in loggers.items() if is_wandb(own)]
    if len(for_wandb) > 1:
        raise UserError(f"logger has W&B twice, as {' and '.join(for_wandb)}. Drop one.")
    for name in for_wandb:
        wandb = _with_logger(wandb, loggers.pop(name), f"logger.{name}")
    checked = [logger_settings(name, own) for name, own in loggers.items()]
    return Trackers(check_section(Wandb, wandb, "wandb"), checked)


def is_wandb(logger: Json) -> bool:
    return lightning_class(logger.get(TARGET)) == "WandbLogger"


def _with_logger(wandb: Json, logger: Json, key: str) -> Json:
    given = {name: own for name, own in logger.items() if own not in (None, "", [])}
    for name, value in given.items():
        if value and name not in (TARGET, "offline", *_SHARED_WITH_WANDB):
            raise UserError(
                f"{key}.{name} has no effect: wilt-exp sends the record to W&B itself. Drop it; "
                f"the keys are offline, {', '.join(_SHARED_WITH_WANDB)}."
            )
    mode = wandb.get("mode")
    if given.get("offline"):
        mode = "offline"
    elif mode == "disabled" and os.environ.get("WANDB_MODE") != "disabled":
        mode = "online"
    shared = {name: own for name, own in given.items() if name in _SHARED_WITH_WANDB}
    return wandb | shared | {"mode": mode}
