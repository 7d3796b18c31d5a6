"""From what the user typed to a checked experiment."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from omegaconf import DictConfig

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import ABSENT, assigned, flattened, updated
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Count, Section, Text, find_plugin
from wilt_exp.config.composer import Composer, Sources, as_plain
from wilt_exp.config.overrides import Axis, Change, parse
from wilt_exp.config.settings import checked, section
from wilt_exp.config.sweep import Arm, expand, latest
from wilt_exp.experiments.study import Study
from wilt_exp.trackers.wandb.settings import Wandb

PROGRAM = "wilt-exp train"
_WHOLE_EXPERIMENT = ("out", "shards", "study", "wandb", "hydra")
_LAUNCHER = "hydra/launcher"
_HYDRA_FOLDERS = ("hydra.run.dir", "hydra.sweep.dir")


@dataclass(frozen=True, kw_only=True)
class _Placement(Section):
    out: Text | None
    shards: Count | None


@dataclass(frozen=True, kw_only=True)
class Design:
    arms: Sequence[Arm]
    study: Study
    wandb: Wandb
    out: Path | None
    shards: int | None
    composer: Composer
    hydra: DictConfig
    """The first arm's whole config, for its `hydra` part."""
    arguments: Sequence[str]

    @property
    def has_launcher(self) -> bool:
        return not self.hydra.hydra.launcher._target_.endswith(".BasicLauncher")

    @property
    def title(self) -> str:
        choices = self.hydra.hydra.runtime.choices
        parts = [choices.get(group) for group in ("data", "experiment", "model", "study")]
        if not parts[1] and parts[3] in (None, "none") and len(self.arms) > 1:
            parts[3] = "sweep"
        return "_".join(Path(part).name for part in parts if part not in (None, "none")) or "rerun"

    def command(self, out: Path | None = None) -> str:
        """As typed; with `out`, the command that resumes there."""
        kept = [text for text in self.arguments if not (out and text.startswith("out="))]
        extra = [str(Change("", "out", str(out)))] if out else []
        return f"{PROGRAM} {shlex.join([*kept, *extra])}".strip()

    def command_alone(self, arm: Arm, changes: Json) -> str | None:
        """The command that fits one trial of this experiment, without its study.

        None for a config without groups, such as a record's, whose study cannot be switched off.
        """
        if "study" not in self.hydra.hydra.runtime.choices:
            return None
        own = [
            change for change in arm.changes if change.key.split(".")[0] not in _WHOLE_EXPERIMENT
        ]
        groups = [change for change in own if self.composer.options(change.key)]
        if self.composer.compose(groups)[0].hydra.runtime.choices.study != "none":
            own.append(Change("", "study", "none"))
        texts = list(map(str, own))
        have = flattened(expand(self.composer, parse(texts, self.composer.loader), {})[0].config)
        wanted = flattened(updated(arm.config, changes))
        further = [
            Change(("++" if key not in have else ""), key, value)
            for key, value in wanted.items()
            if have.get(key, ABSENT) != value and key.split(".")[0] not in _WHOLE_EXPERIMENT
        ]
        final = {change.key: str(change) for change in (*own, *further)}
        return f"{PROGRAM} {shlex.join([*self.composer.sources.flags, *final.values()])}".strip()


def design(overrides: Sequence[str], sources: Sources, *, multirun: bool) -> Design:
    composer = Composer(sources)
    typed = parse(overrides, composer.loader)
    composer.hydra_overrides = [axis.text for axis in typed if _is_hydra(axis)]
    _check_launcher(typed, composer)
    axes = [axis for axis in typed if not _is_hydra(axis)]
    whole, raw = composer.compose([axis.changes()[0] for axis in latest(axes) if axis.is_group])
    preset = whole.hydra.sweeper.get("params")
    presets = [f"{k}={v}" for k, v in as_plain(preset, resolve=False).items()] if preset else []
    for axis in axes:
        if axis.key.startswith("study.") and not axis.sweeps:
            raw = axis.changes()[0].applied(raw) or raw
    # A record's config lists its arms in full, and has no groups that named arms could choose.
    study = _study(assigned(raw, "study.arms", {}) if "sweep" in raw else raw)
    _check_axes(typed, multirun or study.sweeps or bool(whole.hydra.mode))
    arms = study.arms_of(composer, latest([*parse(presets, composer.loader), *axes]))
    first = arms[0].config
    placement = checked(_Placement, {key: first.get(key) for key in ("out", "shards")}, "")
    sweeps = ["-m"] if any(axis.sweeps for axis in typed) else []
    return Design(
        arms=arms,
        study=study,
        wandb=checked(Wandb, section(first, "wandb"), "wandb"),
        out=Path(placement.out).expanduser() if placement.out else None,
        shards=placement.shards,
        composer=composer,
        hydra=whole,
        arguments=[*sweeps, *sources.flags, *overrides],
    )


def _is_hydra(axis: Axis) -> bool:
    return axis.override.is_hydra_override()


def _check_launcher(axes: Sequence[Axis], composer: Composer) -> None:
    for axis in axes:
        if axis.key == _LAUNCHER and axis.override.value() not in composer.options(_LAUNCHER):
            raise UserError(
                f"{axis.text} is not installed; there is {', '.join(composer.options(_LAUNCHER))}. "
                'For joblib and submitit, run pip install ".[cluster]" in a clone.'
            )


def _study(config: Json) -> Study:
    values = section(config, "study")
    kind = find_plugin("wilt_exp.experiments.studies", str(values.get("kind")), "STUDY")
    return checked(kind, values, "study")


def _check_axes(axes: Sequence[Axis], multirun: bool) -> None:
    for axis in axes:
        if axis.key in _HYDRA_FOLDERS:
            raise UserError(f"{axis.key} is not used: Hydra writes no folder here. Set out=FOLDER.")
        if axis.sweeps and (axis.key.split(".")[0] in _WHOLE_EXPERIMENT or _is_hydra(axis)):
            raise UserError(f"{axis.key} holds for a whole experiment. Give it one value.")
        if axis.sweeps and not multirun:
            values = axis.text.partition("=")[2]
            raise UserError(
                f"{axis.text} is a sweep: add -m. For a list, write {axis.key}='[{values}]'."
            )
