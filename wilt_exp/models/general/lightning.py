"""A Lightning trainer that only runs the loop: the record and the terminal are ours."""

import logging
import signal
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException

from wilt_exp.models.general.hardware import GENERATOR_LOCK

_CPU = torch.device("cpu")
_LOGGERS = ("pytorch_lightning", "lightning_fabric")
_TRAINERS_LOGGERS = tuple(f"{package}.utilities.rank_zero" for package in _LOGGERS)


class _QuietTrainer(pl.Trainer):
    def fit(self, *arguments: Any, **options: Any) -> None:
        try:
            # Lightning saves and restores torch's generator, whatever the module does.
            with GENERATOR_LOCK, _silenced(heard=_asked_to_speak(self)):
                super().fit(*arguments, **options)
        except SIGTERMException:
            # Lightning's own exit status would be 0, which a scheduler takes for success.
            raise SystemExit(128 + signal.SIGTERM) from None
        except SystemExit as leaving:
            # Lightning answers Ctrl-C by exiting, which is wrong in a notebook.
            if isinstance(leaving.__context__, KeyboardInterrupt):
                raise leaving.__context__ from None
            raise


def quiet_trainer(max_epochs: int, device: torch.device = _CPU, **options: Any) -> pl.Trainer:
    """A one-device trainer that prints and writes nothing, unless the options ask for it."""
    bare: dict[str, Any] = {
        "accelerator": device.type,
        "devices": [device.index] if device.type == "cuda" else 1,
        "barebones": True,
        # Our cluster shards are separate fits, not the ranks of one.
        "plugins": [LightningEnvironment()],
        # Under SLURM, Lightning would unpickle any hpc_ckpt file that it found in this folder.
        "default_root_dir": Path(__file__).parent,
    }
    # Silencing is process-wide too: overlapping blocks would leave Lightning silent for good.
    with GENERATOR_LOCK, _silenced():
        return _QuietTrainer(max_epochs=max_epochs, **(bare | options))


def _asked_to_speak(trainer: pl.Trainer) -> list[str]:
    """The loggers of the user's callbacks. A verbose ModelCheckpoint uses the Trainer's own."""
    is_verbose = any(getattr(own, "verbose", False) for own in trainer.checkpoint_callbacks)
    return ["pytorch_lightning.callbacks", *(_TRAINERS_LOGGERS if is_verbose else ())]


@contextmanager
def _silenced(heard: Sequence[str] = ()) -> Iterator[None]:
    wanted = dict.fromkeys(_LOGGERS, logging.ERROR) | dict.fromkeys(heard, logging.INFO)
    levels = {logger: logger.level for logger in map(logging.getLogger, wanted)}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="|".join(_LOGGERS))
        try:
            for logger in levels:
                logger.setLevel(wanted[logger.name])
            yield
        finally:
            for logger, level in levels.items():
                logger.setLevel(level)
