"""One trial's config, checked into typed sections."""

import json
from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self, cast

from wilt_exp.base.arrays import Json, Keys
from wilt_exp.base.documents import assigned, digest, flattened
from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.base.sections import S, Section, Seed, check_section
from wilt_exp.base.source_files import SourceFile
from wilt_exp.base.user_code import code_of
from wilt_exp.config.members import checked_members, is_portfolio
from wilt_exp.config.trainer_keys import trainer_values
from wilt_exp.data.cleaning import Cleaning
from wilt_exp.data.dataset import SOURCES, Source
from wilt_exp.data.features import Features
from wilt_exp.data.splits import Split
from wilt_exp.evaluation.policy import Policy
from wilt_exp.models.family import FAMILIES, Family
from wilt_exp.models.general.targets import targets_in
from wilt_exp.models.training import Loss, Optimizer, Trainer


@dataclass(frozen=True, kw_only=True)
class Settings:
    seed: int
    data: Source
    cleaning: Cleaning
    split: Split
    features: Features
    model: Family
    loss: Loss
    optimizer: Optimizer | None
    trainer: Trainer
    decision: Policy

    def __post_init__(self) -> None:
        """The same keys on the command line are refused earlier, or left to the other arms."""
        has_target = self.optimizer is not None and self.optimizer.target
        keys = [*self.trainer.loop_keys, *(["optimizer._target_"] if has_target else [])]
        if keys and not self.model.capabilities.lightning:
            raise UserError(
                f"{keys[0]} does not apply to model={self.model.family}. Remove it from the config "
                "file; on the command line of a sweep it goes to the networks alone."
            )

    def for_trial(self, changes: Keys) -> Self:
        """With a family's own values for `seed` or `section.key`, which are not checked again."""
        parts: dict[str, Any] = {}
        for key, value in changes.items():
            name, _, field = key.partition(".")
            section = parts.get(name) or getattr(self, name)
            parts[name] = replace(section, **{field: value}) if field else value
        return replace(self, **parts) if parts else self

    @property
    def decides_on_validation_rows(self) -> bool:
        """Whether calibration or a threshold is to be learned, and no inner folds serve for it."""
        return self.decision.needs_validation and not self.model.capabilities.inner_folds

    @property
    def digest(self) -> str:
        """Equal for settings that give the same result on the same data and code."""
        sections = (own for own in vars(self).values() if isinstance(own, Section))
        return digest([self.seed, *(own.deciding_text for own in sections)])

    @property
    def targets(self) -> list[tuple[str, str]]:
        """The key and import path of the code behind the model, loss, optimizer and callbacks."""
        targets = {"model._target_": self.model.code, "loss._target_": (self.loss.target,)}
        if optimizer := self.optimizer:
            targets["optimizer._target_"] = (optimizer.target, *targets_in(optimizer.arguments))
        for name, callback in self.trainer.callbacks.items():
            targets[f"callbacks.{name}._target_"] = tuple(targets_in(callback))
        return [(key, path) for key, paths in targets.items() for path in paths if path]

    @property
    def code(self) -> dict[str, SourceFile]:
        """By module, the user's source behind the targets."""
        found = (code_of(path, key) for key, path in self.targets)
        return {file.module: file for files in found for file in files}


_WHOLE_SECTIONS = ("study", "analyses", "wandb", "logger")
_WHOLE_EXPERIMENT = ("out", "shards", "tags", "note", *_WHOLE_SECTIONS, "hydra")
_SECTIONS = {*(field.name for field in fields(Settings)), "callbacks", *_WHOLE_SECTIONS}
_LBFGS_KEYS = ("l2", "tolerance", "fused")


def is_for_whole_experiment(key: str) -> bool:
    """Such a key cannot differ between arms."""
    return key.partition(".")[0] in _WHOLE_EXPERIMENT


def is_built_in(key: str) -> bool:
    """Not a key of the user's own."""
    return key.partition(".")[0] in {*_SECTIONS, *_WHOLE_EXPERIMENT, "ckpt_path"}


@dataclass(frozen=True, kw_only=True)
class _Root(Section):
    seed: Seed


def check_settings(config: Json) -> Settings:
    """Keys beside the sections are the user's own, for interpolation or as notes."""
    _check_own_keys(config)
    has_optimizer = config.get("optimizer") is not None
    return Settings(
        seed=checked(_Root, {"seed": config.get("seed")}, "").seed,
        data=checked(source_of(config), section(config, "data"), "data"),
        cleaning=checked(Cleaning, section(config, "cleaning"), "cleaning"),
        split=checked(Split, section(config, "split"), "split"),
        features=checked(Features, section(config, "features"), "features"),
        model=_checked_model(config),
        loss=checked(Loss, _with_own_loss(section(config, "loss")), "loss"),
        optimizer=checked(Optimizer, _optimizer_values(config), "optimizer")
        if has_optimizer
        else None,
        trainer=checked(Trainer, trainer_values(section(config, "trainer"), config), "trainer"),
        decision=checked(Policy, section(config, "decision"), "decision"),
    )


def _checked_model(config: Json) -> Family:
    model = section(config, "model")
    if is_portfolio(config):
        members = checked_members(config, check_settings)
        return check_section(family_of(config), model | {"members": members}, "model")
    model = _with_estimator(model) if _is_estimator(model) else _with_own_module(model)
    return checked(family_of(config), model, "model")


def checked(kind: type[S], values: Json, name: str) -> S:
    """Sweeps repeat most sections thousands of times."""
    return _checked(cast(Hashable, kind), json.dumps(values), name)


@lru_cache(maxsize=1024)
def _checked(kind: type[Section], values: str, name: str) -> Any:
    return check_section(kind, json.loads(values), name)


def section(config: Json, name: str) -> Json:
    """Without the values that are still `???`, which then count as not set."""
    values = config.get(name)
    if not isinstance(values, dict):
        raise UserError(f"{name} must be a config section; got {values!r}. See --help.")
    return {key: value for key, value in values.items() if value != "???"}


def source_of(config: Json) -> type[Source]:
    return SOURCES.find(str(section(config, "data").get("source")))


def family_of(config: Json) -> type[Family]:
    model = section(config, "model")
    is_module = model.get("_target_") and not _is_estimator(model)
    return _family("custom" if is_module else model.get("family"))


def with_absolute_paths(config: Json) -> Json:
    """So that the recorded config runs from any folder."""

    def absolute(value: Any) -> Any:
        if isinstance(value, list):
            return [absolute(item) for item in value]
        unset = value in (None, "???") or isinstance(value, dict)
        return value if unset else str(Path(str(value)).expanduser().absolute())

    for key in source_of(config).path_keys:
        config = assigned(config, f"data.{key}", absolute(config["data"].get(key)))
    for key, folder in flattened({"logger": config.get("logger")}).items():
        if key.endswith(".save_dir") and folder and "://" not in str(folder):
            config = assigned(config, key, absolute(folder))
    if config.get("ckpt_path"):
        config = assigned(config, "ckpt_path", absolute(config["ckpt_path"]))
    return config


def with_own_optimizer(config: Json) -> Json:
    """A torch optimizer has none of L-BFGS's keys, and has the usual ones without a `+`."""
    given = config.get("optimizer")
    if not (isinstance(given, dict) and given.get("_target_")):
        return config
    replaced = ("kind", *(_LBFGS_KEYS if given.get("kind") == "lbfgs" else ()))
    kept = {key: value for key, value in given.items() if key not in replaced}
    usual = {"_target_": None, "lr": None, "weight_decay": None, "schedule": "constant"}
    return config | {"optimizer": usual | kept}


def _check_own_keys(config: Json) -> None:
    if isinstance(config.get("experiment"), dict):
        raise UserError("An experiment's file must begin with the line `# @package _global_`.")
    if isinstance(config.get("trainer"), str):
        raise UserError(
            f"trainer={config['trainer']} is not available: trainer has keys, not options. Set "
            "them one by one, as in trainer.accelerator=gpu."
        )
    for key in config.keys() - _SECTIONS:
        if isinstance(config[key], dict):
            _check_own_section(str(key))


@lru_cache(maxsize=64)
def _check_own_section(name: str) -> None:
    if hint := suggestion(name, _SECTIONS):
        raise UserError(f"{name} is not a config section.{hint}")


def _family(name: object) -> type[Family]:
    return FAMILIES.find(str(name))


def _is_estimator(model: Json) -> bool:
    return model.get("family") == "sklearn"


def _with_estimator(values: Json) -> Json:
    own = {key: values.pop(key) for key in ("family", "missing_values") if key in values}
    return own | {"target": values.pop("_target_", None), "arguments": values}


def _with_own_module(values: Json) -> Json:
    target = values.pop("_target_", None)
    if not target:
        return values
    built_in = _names(_family(values["family"])) if "family" in values else set()
    # Unset, it must not tell this config from those of records that are older than the key.
    if "step" in built_in and values.get("step") is None:
        values.pop("step", None)
    return {
        "family": "custom",
        "target": target,
        "arguments": {key: value for key, value in values.items() if key not in built_in},
        "inherited": {key: values[key] for key in built_in - {"family"} if key in values},
    }


def _with_own_loss(values: Json) -> Json:
    target = values.pop("_target_", None)
    if not target:
        return values
    arguments = {key: values.pop(key) for key in list(values) if key not in _names(Loss)}
    return values | {"target": target, "arguments": arguments}


def _optimizer_values(config: Json) -> Json:
    values = section(with_own_optimizer(config), "optimizer")
    if not (target := values.pop("_target_", None)):
        return values
    # The parameters always come later, as Hydra's `_partial_` says.
    values.pop("_partial_", None)
    schedule = values.pop("schedule", "constant")
    arguments = {key: value for key, value in values.items() if value is not None}
    return {"target": target, "schedule": schedule, "arguments": arguments}


def _names(kind: type[Section]) -> set[str]:
    return {field.name for field in fields(kind)}
