"""Training in Lightning's own loop: on (x, y) batches, with callbacks and the Trainer's keys."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import Checkpoint, ModelCheckpoint, ProgressBar
from pytorch_lightning.profilers import AdvancedProfiler, SimpleProfiler
from torch import nn

from wilt_exp.base.errors import UserError
from wilt_exp.models.family import Job, Monitor
from wilt_exp.models.general.batches import training_loader, validation_loader
from wilt_exp.models.general.fitting import BLOCK_ROWS, Fitting
from wilt_exp.models.general.history import History
from wilt_exp.models.general.lbfgs import NonFiniteError
from wilt_exp.models.general.lightning import quiet_trainer
from wilt_exp.models.general.logged import EpochLogger
from wilt_exp.models.general.module import TrainingModule, make_optimizer
from wilt_exp.models.general.recorder import Abandoned, Recorder
from wilt_exp.models.general.resuming import RowStamp, check_ckpt
from wilt_exp.models.general.targets import instantiated

_PROFILERS = {"simple": SimpleProfiler, "advanced": AdvancedProfiler}


def run_loop(module: pl.LightningModule, fitting: Fitting, monitor: Monitor) -> History:
    """The history has the logged curves too. `monitor` hears of each epoch with them."""
    job, history = fitting.job, fitting.history
    recorder = Recorder(fitting, EpochLogger(), monitor)
    is_ours = isinstance(module, TrainingModule)
    loaders = (
        training_loader(fitting),
        validation_loader(fitting, BLOCK_ROWS if is_ours else fitting.course.batch_size),
    )
    with _empty_folder(job, monitor) as folder, _keeping_torch_flags():
        options = _options(job, folder) | _callback_options(job, folder, recorder)
        if is_ours:
            options["num_sanity_val_steps"] = 0
        elif fitting.course.hardware.bf16:
            options["precision"] = "bf16-mixed"
        trainer = quiet_trainer(fitting.course.epochs, fitting.course.hardware.device, **options)
        try:
            trainer.fit(module, *loaders, ckpt_path=job.trainer.ckpt_path, weights_only=True)
        except Abandoned as reason:
            history.stop = str(reason)
        except NonFiniteError:
            history.stop = "non_finite"
        else:
            _check_trained(history)
            recorder.conclude(trainer)
    history.curves |= recorder.logged_curves()
    return history


def rehearse(job: Job) -> None:
    """Build what the config names, so that a mistake is refused before the record is begun."""
    _callbacks(job)
    if job.optimizer is not None and job.optimizer.target is not None:
        make_optimizer(nn.ParameterList([torch.zeros(2, 2)]), job.optimizer)
    if job.trainer.ckpt_path:
        check_ckpt(job, job.trainer.ckpt_path)


def _options(job: Job, folder: Path) -> dict[str, Any]:
    options = {
        "barebones": False,
        "default_root_dir": folder,
        "enable_model_summary": False,
        # An epoch of a small table has fewer steps than Lightning's default of 50.
        "log_every_n_steps": 1,
    } | job.trainer.loop_options
    if job.trainer.profiler:
        options["profiler"] = _PROFILERS[job.trainer.profiler](folder, "profile")
    return options


def _callback_options(job: Job, folder: Path, recorder: Recorder) -> dict[str, Any]:
    callbacks = _callbacks(job)
    for callback in callbacks:
        if isinstance(callback, ModelCheckpoint) and callback.dirpath:
            # The trials of a sweep would otherwise write into one folder.
            callback.dirpath = f"{callback.dirpath}/{folder.name}"
    return {
        "callbacks": [recorder, RowStamp(job.problem), *callbacks],
        "logger": recorder.logger,
        "enable_checkpointing": any(isinstance(own, Checkpoint) for own in callbacks),
        "enable_progress_bar": any(isinstance(own, ProgressBar) for own in callbacks),
    }


def _callbacks(job: Job) -> list[pl.Callback]:
    callbacks = []
    for name, config in job.trainer.callbacks.items():
        with explaining(f"callbacks.{name}", "Its other keys are the arguments of its _target_."):
            callbacks.append(instantiated(config, f"callbacks.{name}"))
        if not isinstance(callbacks[-1], pl.Callback):
            raise UserError(
                f"callbacks.{name}._target_={config['_target_']} must give a subclass of "
                "pytorch_lightning.Callback. Import it from there, not from lightning."
            )
    return callbacks


def _check_trained(history: History) -> None:
    if history.epoch < 0:
        raise UserError(
            "Nothing is left to train. With ckpt_path, what the file has done counts towards "
            "trainer.max_epochs, max_steps and max_time: raise them. To apply a model, use "
            "wilt-exp predict."
        )


@contextmanager
def explaining(subject: str, advice: str) -> Iterator[None]:
    """An error of Lightning's or of the user's code, in one line."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise UserError(f"{subject} failed ({cause}). {advice}") from error


@contextmanager
def _empty_folder(job: Job, monitor: Monitor) -> Iterator[Path]:
    """An interrupted attempt may have left files, and under SLURM Lightning would open some."""
    if (folder := monitor.own_folder(job)) is None:
        with TemporaryDirectory() as temporary:
            yield Path(temporary)
    else:
        if folder.exists() and not Path(job.trainer.ckpt_path or "").is_relative_to(folder):
            shutil.rmtree(folder)
        yield folder


@contextmanager
def _keeping_torch_flags() -> Iterator[None]:
    """Lightning's `deterministic` sets them for the whole process."""
    mode, benchmark = torch.get_deterministic_debug_mode(), torch.backends.cudnn.benchmark
    try:
        yield
    finally:
        if torch.get_deterministic_debug_mode() != mode:
            torch.set_deterministic_debug_mode(mode)
        torch.backends.cudnn.benchmark = benchmark
