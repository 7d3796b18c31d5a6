"""Going on from a `.ckpt` file, which only `ckpt_path` asks for."""

import hashlib
import pickle
from typing import Any

import pytorch_lightning as pl
import torch

from wilt_exp.base.errors import UserError
from wilt_exp.models.family import Job, Problem

_ROWS = "wilt_exp_training_rows"


class RowStamp(pl.Callback):
    """Marks each checkpoint with the rows that it has learned from."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def on_save_checkpoint(
        self, trainer: pl.Trainer, module: pl.LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        checkpoint[_ROWS] = _stamp(self._problem)


def check_ckpt(job: Job, path: str) -> None:
    checkpoint = _plain_checkpoint(path)
    if not checkpoint.get("optimizer_states"):
        raise UserError(
            f"ckpt_path={path} has no optimizer to go on with. Give a file that Lightning's "
            "ModelCheckpoint wrote without save_weights_only."
        )
    if checkpoint.get(_ROWS) not in (None, _stamp(job.problem)):
        raise UserError(
            f"ckpt_path={path} has learned from other rows, which may be this run's test rows. "
            "Use the data, split, cleaning and features of the run that wrote it, and one split."
        )


def _plain_checkpoint(path: str) -> dict[str, Any]:
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, KeyError, IndexError):
        checkpoint = None
    if not isinstance(checkpoint, dict):
        raise UserError(
            f"ckpt_path={path} is not a checkpoint of tensors and plain values, and other objects "
            "are never unpickled. If your module's arguments hold some, write it again with "
            "save_hyperparameters(ignore=[...])."
        )
    return checkpoint


def _stamp(problem: Problem) -> str:
    hashed = hashlib.sha256(problem.x_train.data)
    hashed.update(problem.y_train.tobytes())
    return hashed.hexdigest()
