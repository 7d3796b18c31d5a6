"""Importing a logger, and keeping its library from reaching beyond its job."""

import inspect
import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from hydra.core.utils import env_override

from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.base.user_code import locate
from wilt_exp.trackers.loggers import mlflow
from wilt_exp.trackers.loggers.destination import Destination
from wilt_exp.trackers.loggers.folders import Folders, TensorBoard
from wilt_exp.trackers.loggers.settings import TARGET, LoggerSettings
from wilt_exp.trackers.naming import Naming

if TYPE_CHECKING:
    from pytorch_lightning.loggers import Logger

_TALKATIVE = ("mlflow", "alembic", "urllib3", "pytorch_lightning", "lightning_fabric")


def logger_class(settings: LoggerSettings) -> "type[Logger]":
    """Checked without building one, which would start a run."""
    with _environment():
        kind = locate(settings.target, f"{settings.key}.{TARGET}")
    from lightning_fabric.loggers.logger import Logger as AnyLogger

    if not (isinstance(kind, type) and issubclass(kind, AnyLogger)):
        raise UserError(
            f"{settings.key}.{TARGET}={settings.target} must be a subclass of "
            "pytorch_lightning.loggers.Logger."
        )
    _check_arguments(settings, kind)
    return kind  # type: ignore[return-value]


def destination_of(settings: LoggerSettings, naming: Naming) -> Destination:
    kind = logger_class(settings)
    from pytorch_lightning.loggers import CSVLogger, MLFlowLogger, TensorBoardLogger

    known: dict[type, type[Destination]] = {MLFlowLogger: mlflow.Mlflow}
    # A bucket's folders cannot be listed as local ones are.
    if "://" not in str(settings.arguments.get("save_dir")):
        known |= {TensorBoardLogger: TensorBoard, CSVLogger: Folders}
    found = next((own for base, own in known.items() if issubclass(kind, base)), Destination)
    return found(settings, kind, naming)


@contextmanager
def connected(destination: Destination) -> Iterator[None]:
    """Quietly, and as rank 0: in a task of Slurm's, a logger would silently write nothing."""
    with _environment(), warnings.catch_warnings(), destination.connected(), ExitStack() as undo:
        from pytorch_lightning import utilities

        rank_zero_only: Any = utilities.rank_zero_only
        warnings.simplefilter("ignore")
        undo.callback(setattr, rank_zero_only, "rank", rank_zero_only.rank)
        rank_zero_only.rank = 0
        for logger in map(logging.getLogger, _TALKATIVE):
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield


@contextmanager
def _environment() -> Iterator[None]:
    """MLflow reads these as it is imported, which any logger's module may do."""
    unset = {name: value for name, value in mlflow.DEFAULTS.items() if name not in os.environ}
    with env_override(unset | mlflow.NO_CALLS_OUT):
        yield


def _check_arguments(settings: LoggerSettings, kind: type) -> None:
    parameters = inspect.signature(kind).parameters.values()
    named = [own for own in parameters if own.kind not in (own.VAR_POSITIONAL, own.VAR_KEYWORD)]
    names = [own.name for own in named]
    takes_any = any(own.kind is own.VAR_KEYWORD for own in parameters)
    for name in settings.arguments:
        if not (takes_any or name in names or name.startswith("_")):
            hint = suggestion(name, names) or f" It takes {', '.join(names) or 'none'}."
            raise UserError(f"{settings.key}.{name} is no argument of {kind.__name__}.{hint}")
    given = {*settings.arguments, *Destination.filled_in}
    for own in named:
        if own.default is own.empty and own.name not in given and "_args_" not in given:
            raise UserError(f"{kind.__name__} needs {own.name}. Add +{settings.key}.{own.name}=...")
