"""From the config's `trainer`, `callbacks` and `ckpt_path`, in Lightning's spellings, to ours."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import flattened
from wilt_exp.base.errors import UserError
from wilt_exp.base.hydra_text import hydra_text
from wilt_exp.models.training import LOOP_KEYS


@dataclass(frozen=True)
class _Fixed:
    """A key of Lightning's Trainer that cannot be chosen here."""

    remedy: str
    true_values: tuple[object, ...] = ()
    """Those that describe what happens anyway."""


_ONE_DEVICE = (
    "A fit uses one device. trainer.threads sets the cores, and hydra/launcher=joblib or "
    "submitit_slurm spreads a sweep's fits over GPUs and nodes."
)
_ALL_TEST_ROWS = "All test rows are scored, after training. split.test sets their share."
_OUR_BATCHES = "The batches come from the split's training rows. Drop it."
_TRAINERS = tuple(
    f"{package}.{name}"
    for package in ("lightning", "lightning.pytorch", "pytorch_lightning")
    for name in ("Trainer", "trainer.Trainer")
)
_FIXED = {
    "_target_": _Fixed(
        "The trainer is Lightning's own. Put your changes into callbacks.", _TRAINERS
    ),
    "strategy": _Fixed(_ONE_DEVICE, ("auto",)),
    "num_nodes": _Fixed(_ONE_DEVICE, (1,)),
    "sync_batchnorm": _Fixed(_ONE_DEVICE, (False,)),
    "use_distributed_sampler": _Fixed(_ONE_DEVICE, (False,)),
    "gpus": _Fixed("Use trainer.accelerator=gpu."),
    "default_root_dir": _Fixed("A fit's files go into the record. Set out=FOLDER."),
    "logger": _Fixed("What is logged becomes the record's curves. To send them, add logger=NAME."),
    "callbacks": _Fixed("Use the top-level group, as in callbacks=default."),
    "ckpt_path": _Fixed("Use the top-level key ckpt_path."),
    "ckpt_digest": _Fixed("It is taken from the file that ckpt_path names."),
    "enable_checkpointing": _Fixed("Only callbacks=model_checkpoint writes .ckpt files."),
    "enable_progress_bar": _Fixed("Lightning shows a bar only if it is one of the callbacks."),
    "enable_model_summary": _Fixed("Lightning shows a summary only if it is one of the callbacks."),
    "enable_autolog_hparams": _Fixed("The record always holds the whole config. Drop it."),
    "min_steps": _Fixed("Use trainer.min_epochs."),
    "overfit_batches": _Fixed("Use trainer.limit_train_batches, or study=overfitting.", (0, 0.0)),
    "limit_test_batches": _Fixed(_ALL_TEST_ROWS, (1.0,)),
    "limit_predict_batches": _Fixed("wilt-exp predict scores all rows of its input.", (1.0,)),
    "reload_dataloaders_every_n_epochs": _Fixed(_OUR_BATCHES, (0,)),
    "benchmark": _Fixed("Set torch.backends.cudnn.benchmark in your module.", (False,)),
    "inference_mode": _Fixed("Only validation during a fit runs, which never uses it. Drop it."),
    "barebones": _Fixed("A fit is as bare as its other keys allow. Drop it."),
    "plugins": _Fixed("Use trainer.precision, or callbacks."),
    "model_registry": _Fixed("The model is in the record; wandb=online uploads it."),
}
_UNSET: dict[str, tuple[object, ...]] = {
    "devices": (1, "1", "auto"),
    "min_epochs": (0, 1),
    "max_steps": (-1,),
    "gradient_clip_val": (0, 0.0),
    "accumulate_grad_batches": (1,),
    "limit_train_batches": (1.0,),
    "limit_val_batches": (1.0,),
    "check_val_every_n_epoch": (1,),
    "val_check_interval": (1.0,),
    "deterministic": (False,),
    "detect_anomaly": (False,),
    "fast_dev_run": (False, 0),
}
"""Values that ask for nothing, and so neither slow a fit nor change its key."""
_OPTIONAL = {*LOOP_KEYS, *_FIXED, "devices"}
_PRECISIONS = {"32": "float32", "32-true": "float32", "bf16-mixed": "bf16"}
_OTHER_PRECISIONS = ("16", "16-mixed", "16-true", "bf16-true", "64", "64-true")


def trainer_values(trainer: Json, config: Json) -> Json:
    """The arguments of the `Trainer` section."""
    values = {}
    for key, value in trainer.items():
        if _is_unset(key, value):
            continue
        if key not in _FIXED:
            values[key] = _SPELLINGS[key](value) if key in _SPELLINGS else value
        elif not _is_among(value, _FIXED[key].true_values):
            raise UserError(f"trainer.{key}={hydra_text(value)} {why_fixed(key)}")
    return values | _callbacks(config.get("callbacks")) | _ckpt(config.get("ckpt_path"))


def asks_for_nothing(key: str, value: object) -> bool:
    """Such an override, as `trainer.devices=1`, is true of every model."""
    if key.startswith("trainer."):
        return _is_unset(key.removeprefix("trainer."), value)
    return (key, value) in (("callbacks", "none"), ("ckpt_path", None))


def _is_unset(key: str, value: object) -> bool:
    return key in _OPTIONAL and (value is None or _is_among(value, _UNSET.get(key, ())))


def why_fixed(key: str) -> str | None:
    return f"cannot be set here. {_FIXED[key].remedy}" if key in _FIXED else None


def _is_among(value: object, values: tuple[object, ...]) -> bool:
    """To Lightning 1 is one batch and 1.0 is all, though Python finds them equal."""
    return any(type(value) is type(own) and value == own for own in values)


def _precision(value: Any) -> Any:
    if str(value) in _OTHER_PRECISIONS:
        raise UserError(
            f"trainer.precision={value} is not available: weights are kept in float32. Use "
            "bf16-mixed for speed, or 32-true."
        )
    return _PRECISIONS.get(str(value), value)


def _devices(value: Any) -> Any:
    if isinstance(value, list) and len(value) == 1:
        return value
    raise UserError(
        f"trainer.devices must be 1, auto, or one GPU's number as in [0]; got {hydra_text(value)}. "
        f"{_ONE_DEVICE}"
    )


def _max_time(value: Any) -> Json:
    parts = value
    if isinstance(value, str) and re.fullmatch(r"\d+(:\d+){3}", value):
        units = ("days", "hours", "minutes", "seconds")
        parts = dict(zip(units, map(int, value.split(":")), strict=True))
    with suppress(TypeError, ValueError, OverflowError):
        if (seconds := timedelta(**parts).total_seconds()) > 0:
            return {"seconds": seconds}
    raise UserError(
        "trainer.max_time must be above 0, as DD:HH:MM:SS (00:00:30:00) or like {minutes:30}; "
        f"got {hydra_text(value)}."
    )


_SPELLINGS = {
    "precision": _precision,
    "accelerator": lambda value: "gpu" if value == "cuda" else value,
    "devices": _devices,
    "max_time": _max_time,
    "fast_dev_run": lambda value: 1 if value is True else value,
}


def _callbacks(group: Any) -> Json:
    """null leaves a callback out."""
    if not group:
        return {}
    if not isinstance(group, dict):
        raise UserError(
            "callbacks must name each callback, as in callbacks=default or "
            f"+callbacks.NAME._target_=module.Class; got {hydra_text(group)}."
        )
    callbacks = {str(name): own for name, own in group.items() if own is not None}
    for name, own in callbacks.items():
        if not (isinstance(own, dict) and own.get("_target_")):
            raise UserError(
                f"callbacks.{name} has no _target_. Choose a group that has it, such as "
                f"callbacks=default, or add +callbacks.{name}._target_=module.Class."
            )
    for key, value in flattened(callbacks, "callbacks.").items():
        if value == "???":
            raise UserError(f"{key} is not set. Add {key}=...")
    return {"callbacks": callbacks}


def _ckpt(value: Any) -> Json:
    if value is None:
        return {}
    path = Path(str(value)).expanduser().absolute()
    try:
        status = path.stat()
        digest = _digest(path, status.st_size, status.st_mtime_ns) if path.is_file() else None
    except OSError:
        digest = None
    if digest is None:
        raise UserError(
            f"ckpt_path={value} is not a readable file. Give a .ckpt file, such as "
            "RECORD/lightning/trial_0/checkpoints/last.ckpt. To finish an interrupted run, repeat "
            "its command with the same out."
        )
    return {"ckpt_path": str(path), "ckpt_digest": digest}


@lru_cache(maxsize=16)
def _digest(path: Path, size: int, changed: int) -> str:
    """Size and time only tell the cache of a new content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
