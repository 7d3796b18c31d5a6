"""An experiment as one job of Hydra: its folder, callbacks, logging and environment."""

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.utils import JobReturn, JobStatus, configure_log, env_override
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf, flag_override

from wilt_exp.base.arrays import Json, Keys
from wilt_exp.base.documents import is_within
from wilt_exp.base.errors import UserError
from wilt_exp.base.source_files import SourceFile
from wilt_exp.base.user_code import blaming, code_of
from wilt_exp.config.composer import Composition, as_plain, explained
from wilt_exp.config.hydra_keys import LOGGING, RUN_DIR, SWEEP_DIR
from wilt_exp.config.hydra_state import own_hydra_state, own_logging
from wilt_exp.config.limits import check_interpolations
from wilt_exp.record.record import Record

FOLDER_KEYS = ("out", RUN_DIR, SWEEP_DIR)
_FOLDER_REFERENCE = re.compile(r"\$\{hydra:\s*(runtime\.output_dir|run\.dir|sweep\.dir)")
_HOOKS = [name for name in vars(Callback) if name.startswith("on_")]


@dataclass(frozen=True, kw_only=True)
class HydraJob:
    composition: Composition
    config: Json
    """The composition's, under the typed values. As in Hydra, swept keys keep their defaults."""
    changed: Keys
    """The keys of Hydra's section that differ from its defaults."""
    typed: Sequence[str]
    """All typed keys, with groups such as hydra/job_logging written as keys."""
    is_multirun: bool

    @property
    def name(self) -> str | None:
        """`hydra.job.name`, if the user has given one."""
        return str(self.value("hydra.job.name")) if "hydra.job.name" in self.changed else None

    @property
    def callback_code(self) -> list[SourceFile]:
        return [file for key, own in self._targets.items() for file in code_of(own, key)]

    def value(self, key: str) -> Any:
        """Resolved, as plain data."""
        with own_hydra_state(self._whole), explained():
            found = OmegaConf.select(self._whole, key)
            return as_plain(found, resolve=True) if OmegaConf.is_config(found) else found

    def folder(self) -> Path | None:
        """The record's folder, if Hydra's keys name it or the config refers to it."""
        by_mode = (SWEEP_DIR, RUN_DIR) if self.is_multirun else (RUN_DIR, SWEEP_DIR)
        keys = [key for key in by_mode if key in self.typed]
        if keys and "out" in self.typed:
            raise UserError(f"out and {keys[0]} both name the record. Drop one.")
        if not self.config.get("out"):
            keys += [key for key in by_mode if key in self.changed]
        if _FOLDER_REFERENCE.search(repr(self.config)):
            keys += ["out", by_mode[0]]
        names = (self.value(key) for key in keys)
        return next((Path(str(name)).expanduser() for name in names if name), None)

    def check(self) -> None:
        """Build now what can be refused, before the record's folder is touched."""
        if self.changed:
            _ = self._callbacks, self._environment
            if not isinstance(self.value("hydra.verbose"), bool | str | list):
                raise UserError("hydra.verbose must be true, false, or the names of loggers.")

    def run(self, work: Callable[[], Record], folder: Path) -> Record:
        """Call `work` as Hydra would call the main function of a program."""
        if not (self.changed or self._logs):
            return work()
        self._enter(folder)
        callbacks, name = self._callbacks, self._whole.hydra.job.config_name
        with own_logging() if self._logs else nullcontext(), env_override(self._environment):
            self._configure_log("hydra_logging")
            start = callbacks.on_multirun_start if self.is_multirun else callbacks.on_run_start
            self._notify(start, config_name=name)
            self._configure_log("job_logging")
            self._notify(callbacks.on_job_start, task_function=work)
            try:
                record = work()
            except Exception as error:
                self._end(JobStatus.FAILED, error)
                raise
            try:
                record.require_success()
            except UserError as error:
                self._end(JobStatus.FAILED, error)
            else:
                self._end(JobStatus.COMPLETED, record.summary)
        return record

    @cached_property
    def _whole(self) -> DictConfig:
        check_interpolations(self.config | self.composition.hydra_section)
        with explained():
            whole = OmegaConf.create(self.config)
            whole.hydra = self.composition.whole.hydra
        OmegaConf.set_struct(whole, True)
        return whole

    @cached_property
    def _targets(self) -> dict[str, str]:
        """The import path of each callback, by its key."""
        targets = {}
        for name, values in self.composition.hydra_section["hydra"]["callbacks"].items():
            key = f"hydra.callbacks.{name}._target_"
            if values is None:
                continue
            if not (isinstance(values, dict) and values.get("_target_")):
                raise UserError(f"hydra.callbacks.{name} names no class. Add +{key}=module.Name.")
            targets[key] = str(self.value(key))
        return targets

    @cached_property
    def _callbacks(self) -> Callbacks:
        from hydra.utils import instantiate

        callbacks = Callbacks()
        for key, target in self._targets.items():
            code_of(target, key)  # It finds a module of the current folder too.
            section = key.removesuffix("._target_")
            usage = f"It is built with the keys of {section}."
            with own_hydra_state(self._whole), blaming(target, usage):
                callback = instantiate(OmegaConf.select(self._whole, section))
            if not all(hasattr(callback, hook) for hook in _HOOKS):
                raise UserError(
                    f"{key}={target} must be a subclass of hydra.experimental.callback.Callback. "
                    "Lightning's callbacks belong under callbacks."
                )
            callbacks.callbacks.append(callback)
        return callbacks

    @cached_property
    def _environment(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.value("hydra.job.env_set").items()}

    @property
    def _logs(self) -> bool:
        """Python's logging is left alone unless the user has asked for what needs it."""
        keys = (*self.changed, *self.typed)
        return any(is_within(key, *LOGGING, "hydra.callbacks") for key in keys)

    def _enter(self, folder: Path) -> None:
        """Callbacks get the config read-only: the plan is made, so a change would be ignored."""
        hydra = self._whole.hydra
        with flag_override(hydra, "readonly", False):
            hydra.mode = "MULTIRUN" if self.is_multirun else "RUN"
            hydra.job.id, hydra.job.num = "0", 0
            for key, value in folder_values(folder).items():
                OmegaConf.update(hydra, key, value)
        OmegaConf.set_readonly(self._whole, True)

    def _configure_log(self, section: str) -> None:
        if self._logs:
            hydra = self._whole.hydra
            usage = "Give it as Python's logging.config.dictConfig takes it."
            with own_hydra_state(self._whole), blaming(f"hydra.{section}", usage):
                configure_log(hydra[section], hydra.verbose)

    def _notify(self, hook: Callable[..., None], **arguments: Any) -> None:
        with own_hydra_state(self._whole):
            hook(config=self._whole, **arguments)

    def _end(self, status: JobStatus, value: object) -> None:
        hydra, callbacks = self._whole.hydra, self._callbacks
        ended = JobReturn(
            overrides=list(hydra.overrides.task),
            cfg=OmegaConf.create(self.config),
            hydra_cfg=OmegaConf.masked_copy(self._whole, "hydra"),
            working_dir=hydra.runtime.cwd,
            task_name=hydra.job.name,
            status=status,
        )
        ended.return_value = value
        self._notify(callbacks.on_job_end, job_return=ended)
        if self.is_multirun:
            self._notify(callbacks.on_multirun_end, config_name=hydra.job.config_name)
        else:
            self._notify(callbacks.on_run_end, config_name=hydra.job.config_name, job_return=ended)


def folder_values(folder: Path) -> Keys:
    """The keys of Hydra's section that tell where the record is."""
    given, absolute = (str(own).replace("${", r"\${") for own in (folder, folder.absolute()))
    return {"run.dir": given, "sweep.dir": given, "runtime.output_dir": absolute}
