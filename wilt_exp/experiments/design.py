"""From what the user typed to a checked experiment."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wilt_exp.analyses.analysis import ANALYSES, Analysis
from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import assigned
from wilt_exp.base.errors import UserError
from wilt_exp.base.plugins import import_path
from wilt_exp.base.sections import Count, Section, Text, Texts
from wilt_exp.base.source_files import SourceFile
from wilt_exp.base.user_code import code_of, notice_edits
from wilt_exp.config.alone import CommandsAlone
from wilt_exp.config.composer import Composer, Composition, Sources
from wilt_exp.config.launcher import Launcher
from wilt_exp.config.overrides import Axis, parse
from wilt_exp.config.settings import checked, is_for_whole_experiment, section
from wilt_exp.config.sweep import Arm, latest
from wilt_exp.experiments.study import STUDIES, Study
from wilt_exp.record.sweep import SWEEP
from wilt_exp.record.tags import Tags
from wilt_exp.trackers.wandb.settings import Wandb

_LAUNCHER = "hydra/launcher"
_HYDRA_FOLDERS = ("hydra.run.dir", "hydra.sweep.dir")


@dataclass(frozen=True, kw_only=True)
class _TopLevel(Section):
    out: Text | None = None
    shards: Count | None = None
    tags: Texts | None = None
    note: Text | None = None


@dataclass(frozen=True, kw_only=True)
class Design:
    title: str
    arguments: list[str]
    """As typed."""
    config_dir: Path | None
    arms: Sequence[Arm]
    alone: CommandsAlone
    study: Study
    analyses: Sequence[Analysis]
    tags: Tags
    wandb: Wandb
    out: Path | None
    launcher: Launcher | None
    shards: int | None

    @property
    def code(self) -> list[SourceFile]:
        """All of the user's source that the experiment runs."""
        plugins = {type(own) for own in (self.study, *self.analyses)}
        plugins |= {type(arm.settings.data) for arm in self.arms}
        files = [file for kind in plugins for file in code_of(import_path(kind), "plugin")]
        files += [file for arm in self.arms for file in arm.settings.code.values()]
        return sorted(set(files), key=lambda file: file.module)


def design(overrides: Sequence[str], sources: Sources, *, multirun: bool) -> Design:
    notice_edits()
    composer = Composer(sources)
    typed = parse(overrides, composer.loader)
    composer.hydra_overrides = [axis.text for axis in typed if _is_hydra(axis)]
    _check_launcher(typed, composer)
    axes = [axis for axis in typed if not _is_hydra(axis)]
    first = composer.compose([axis.changes()[0] for axis in latest(axes) if axis.is_group])
    study = _study(first.config, axes)
    _check_axes(typed, multirun or study.sweeps or first.is_multirun)
    arms = study.arms_of(composer, latest([*parse(first.sweeps, composer.loader), *axes]))
    config = arms[0].config
    top = checked(_TopLevel, {k: config.get(k) for k in ("out", "shards", "tags", "note")}, "")
    sweeps = ["-m"] if any(axis.sweeps for axis in typed) else []
    return Design(
        title=_title(arms[0].template.composition, len(arms)),
        arguments=[*sweeps, *sources.flags, *overrides],
        config_dir=sources.config_dir,
        arms=arms,
        alone=CommandsAlone.of(arms, composer),
        study=study,
        analyses=_analyses(config),
        tags=Tags(top.tags or (), top.note or ""),
        wandb=checked(Wandb, section(config, "wandb"), "wandb"),
        out=Path(top.out).expanduser() if top.out else None,
        launcher=Launcher(composer, first) if first.has_launcher else None,
        shards=top.shards,
    )


def _is_hydra(axis: Axis) -> bool:
    return axis.override.is_hydra_override()


def _title(composition: Composition, arms: int) -> str:
    data, overlay, model, study = map(
        composition.choices.get, ("data", "experiment", "model", "study")
    )
    if not overlay and study in (None, "none") and arms > 1:
        study = "sweep"
    parts = [Path(part).name for part in (data, overlay, model, study) if part and part != "none"]
    return "_".join(parts) or "rerun"


def _study(config: Json, axes: Sequence[Axis]) -> Study:
    """It comes before the arms, since it says what they are."""
    for axis in axes:
        if axis.key.startswith("study.") and not axis.sweeps:
            config = axis.changes()[0].applied(config) or config
    if SWEEP in config and "arms" in section(config, "study"):
        # A record lists its arms in full, and has no groups that named arms could choose.
        config = assigned(config, "study.arms", {})
    values = section(config, "study")
    return checked(STUDIES.find(str(values.get("kind"))), values, "study")


def _analyses(config: Json) -> list[Analysis]:
    """Every built-in one, and those that the config adds; null leaves one out."""
    given = section(config, "analyses") if "analyses" in config else {}
    wanted: Json = {name: {} for name in ANALYSES.built_in_names()} | given
    analyses = []
    for name, values in wanted.items():
        if not isinstance(values, dict | None):
            raise UserError(
                f"analyses.{name} must be a section with a kind, or null; got {values}."
            )
        own = {"kind": name} | (values or {})
        kind = ANALYSES.find(str(own["kind"]))
        if values is not None:
            analyses.append(checked(kind, own, f"analyses.{name}"))
    return analyses


def _check_launcher(axes: Sequence[Axis], composer: Composer) -> None:
    for axis in axes:
        if axis.key == _LAUNCHER and axis.override.value() not in composer.options(_LAUNCHER):
            raise UserError(
                f"{axis.text} is not installed; there is {', '.join(composer.options(_LAUNCHER))}. "
                'For joblib and submitit, run pip install ".[cluster]" in a clone.'
            )


def _check_axes(axes: Sequence[Axis], multirun: bool) -> None:
    for axis in axes:
        values = axis.text.partition("=")[2]
        if axis.key in _HYDRA_FOLDERS:
            raise UserError(f"{axis.key} is not used: Hydra writes no folder here. Set out=FOLDER.")
        if axis.sweeps and (is_for_whole_experiment(axis.key) or _is_hydra(axis)):
            as_one = {"tags": f": tags='[{values}]'", "note": f""": note='"{values}"'"""}
            raise UserError(
                f"{axis.key} holds for a whole experiment. Give it one value"
                f"{as_one.get(axis.key, '.')}"
            )
        if axis.sweeps and not multirun:
            raise UserError(
                f"{axis.text} is a sweep: add -m. For a list, write {axis.key}='[{values}]'."
            )
