"""A Lightning trainer that only runs the loop: the record and the terminal are ours."""

import logging
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException

from wilt_exp.models.general.hardware import GENERATOR_LOCK

_LOGGERS = ("pytorch_lightning", "lightning_fabric")


class _QuietTrainer(pl.Trainer):
    def fit(self, *arguments: Any, **options: Any) -> None:
        try:
            # Lightning saves and restores torch's generator, whatever the module does.
            with GENERATOR_LOCK, _silenced():
                super().fit(*arguments, **options)
        except SIGTERMException:
            # Lightning's own exit status would be 0, which a scheduler takes for success.
            raise SystemExit(128 + signal.SIGTERM) from None
        except SystemExit as leaving:
            # Lightning answers Ctrl-C by exiting, which is wrong in a notebook.
            if isinstance(leaving.__context__, KeyboardInterrupt):
                raise leaving.__context__ from None
            raise


def quiet_trainer(max_epochs: int, **options: Any) -> pl.Trainer:
    """A one-device trainer, on the CPU by default, that prints and writes nothing."""
    bare: dict[str, Any] = {
        "accelerator": "cpu",
        "devices": 1,
        "barebones": True,
        # Our cluster shards are separate fits, not the ranks of one.
        "plugins": [LightningEnvironment()],
        # Under SLURM, Lightning would unpickle any hpc_ckpt file that it found in this folder.
        "default_root_dir": Path(__file__).parent,
    }
    # Silencing is process-wide too: overlapping blocks would leave Lightning silent for good.
    with GENERATOR_LOCK, _silenced():
        return _QuietTrainer(max_epochs=max_epochs, **(bare | options))


@contextmanager
def _silenced() -> Iterator[None]:
    levels = {logger: logger.level for logger in map(logging.getLogger, _LOGGERS)}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="|".join(_LOGGERS))
        try:
            for logger in levels:
                logger.setLevel(logging.ERROR)
            yield
        finally:
            for logger, level in levels.items():
                logger.setLevel(level)
