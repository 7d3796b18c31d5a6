"""The `logger` section: Lightning loggers by name. Checking it imports none of them."""

import re
from dataclasses import dataclass
from importlib.util import find_spec

from wilt_exp.base.arrays import Json
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Count, Section, check_section
from wilt_exp.config.credentials import withheld_keys
from wilt_exp.record import files

TARGET = "_target_"
MAX_RUNS = "max_runs"

_TAKEN_NAMES = (files.BATCHES, files.STORE, files.CODE, files.ERRORS, files.CHECKPOINTS)
_LIGHTNINGS_OWN = re.compile(r"(?:pytorch_lightning|lightning\.pytorch)\.loggers\.(?:\w+\.)?(\w+)")
_PACKAGES = {
    "TensorBoardLogger": ("tensorboard", "tensorboard"),
    "MLFlowLogger": ("mlflow", "mlflow-skinny"),
    "CometLogger": ("comet_ml", "comet-ml"),
    "LitLogger": ("litlogger", "litlogger"),
}
"""The module that each of Lightning's loggers needs, and its name for pip."""
_WITHOUT_EFFECT = {
    "log_model": "a logger gets no model, which is in the record",
    "log_graph": "a logger gets no model, which is in the record",
    "default_hp_metric": "every final metric is listed with the hyperparameters",
    "version": "each trial is a run with its own name",
    "run_name": "each trial is a run with its own name",
    "run_id": "each trial is a run with its own id",
}


@dataclass(frozen=True, kw_only=True)
class _Limit(Section):
    max_runs: Count = 100


@dataclass(frozen=True, kw_only=True)
class LoggerSettings:
    name: str
    target: str
    arguments: Json
    max_runs: int

    @property
    def key(self) -> str:
        return f"logger.{self.name}"


def lightning_class(target: object) -> str | None:
    """Such as CSVLogger, if the target is one of Lightning's own loggers."""
    found = _LIGHTNINGS_OWN.fullmatch(str(target))
    return found[1] if found else None


def listed_loggers(section: object) -> dict[str, Json]:
    """By name, without those that null switches off."""
    if not isinstance(section, dict | None):
        raise UserError(f"logger must be a section of loggers by name; got {section!r}.")
    loggers = {name: own for name, own in (section or {}).items() if own is not None}
    for name, own in loggers.items():
        if not re.fullmatch(r"[a-zA-Z][\w-]*", str(name)) or name in _TAKEN_NAMES:
            raise UserError(f"logger.{name} cannot name a folder in the record. Use another word.")
        if not (isinstance(own, dict) and own.get(TARGET)):
            raise UserError(
                f"logger.{name} is not a logger. Choose one with logger=NAME and set its keys as "
                f"logger.NAME.KEY=VALUE, or name a class with +logger.NAME.{TARGET}=module.Class."
            )
    return loggers


def logger_settings(name: str, values: Json) -> LoggerSettings:
    key, arguments = f"logger.{name}", dict(values)
    if withheld := withheld_keys(values, key):
        raise UserError(f"A record keeps no credentials, so give {withheld[0]}=... in full.")
    target = str(arguments.pop(TARGET))
    limit = {MAX_RUNS: arguments.pop(MAX_RUNS)} if MAX_RUNS in arguments else {}
    if own_class := lightning_class(target):
        target = target.replace("lightning.pytorch.", "pytorch_lightning.")
        _check_installed(key, own_class)
        _check_effect(key, arguments)
    max_runs = check_section(_Limit, limit, key).max_runs
    return LoggerSettings(name=name, target=target, arguments=arguments, max_runs=max_runs)


def _check_installed(key: str, own_class: str) -> None:
    module, package = _PACKAGES.get(own_class, (None, None))
    if module and not find_spec(module):
        raise UserError(f"{key} needs {module}, which is not installed. Run pip install {package}")


def _check_effect(key: str, arguments: Json) -> None:
    for name, reason in _WITHOUT_EFFECT.items():
        if arguments.get(name):
            raise UserError(f"{key}.{name} has no effect: {reason}. Drop it.")
