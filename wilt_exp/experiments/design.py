"""From what the user typed to a checked experiment."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wilt_exp.analyses.analysis import ANALYSES, Analysis
from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import assigned, lookup
from wilt_exp.base.errors import UserError
from wilt_exp.base.plugins import import_path
from wilt_exp.base.sections import Count, Section, Text, Texts
from wilt_exp.base.source_files import SourceFile
from wilt_exp.base.user_code import code_of, notice_edits
from wilt_exp.config.alone import CommandsAlone
from wilt_exp.config.composer import Composition, Sources
from wilt_exp.config.credentials import overrides_without_credentials
from wilt_exp.config.hydra_job import HydraJob
from wilt_exp.config.launcher import Launcher
from wilt_exp.config.overrides import Axis, parse
from wilt_exp.config.own_keys import OwnKeys
from wilt_exp.config.request import Request, read_request
from wilt_exp.config.settings import checked, section
from wilt_exp.config.sweep import Arm
from wilt_exp.experiments.study import STUDIES, Study
from wilt_exp.record import files
from wilt_exp.record.sweep import SWEEP
from wilt_exp.record.tags import Tags
from wilt_exp.trackers.settings import Trackers, trackers_of

_RANKING_ONLY = ("grid", "growing_neurons")
"""The studies that use their metric for nothing but to rank arms."""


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
    """As typed, but for credentials."""
    config_dir: Path | None
    arms: Sequence[Arm]
    new_axes: Sequence[Axis]
    """The overrides that must have an effect."""
    alone: CommandsAlone
    study: Study
    analyses: Sequence[Analysis]
    tags: Tags
    trackers: Trackers
    out: Path | None
    job: HydraJob
    launcher: Launcher | None
    shards: int | None

    @property
    def code(self) -> list[SourceFile]:
        """All of the user's source that the experiment runs."""
        plugins = {type(own) for own in (self.study, *self.analyses)}
        plugins |= {type(arm.settings.data) for arm in self.arms}
        found = [file for kind in plugins for file in code_of(import_path(kind), "plugin")]
        found += [file for arm in self.arms for file in arm.settings.code.values()]
        return sorted(set(found), key=lambda file: file.module)


def design(overrides: Sequence[str], sources: Sources, *, multirun: bool) -> Design:
    notice_edits()
    request = read_request(overrides, sources, multirun=multirun)
    composer, first = request.composer, request.first
    study = _study(request.job.config)
    if not (request.job.is_multirun or study.sweeps):
        _refuse_sweeps(request.typed)
    arms = study.arms_of(composer, request.axes)
    request.check_arms(arms)
    config = arms[0].config
    top = checked(_TopLevel, {k: config.get(k) for k in ("out", "shards", "tags", "note")}, "")
    out = request.folder or (Path(top.out).expanduser() if top.out else None)
    new_axes = _new_axes(request, overrides, study, out)
    own_keys = OwnKeys(
        request=request, arms=arms, study_code=code_of(import_path(type(study)), "study.kind")
    )
    own_keys.check_typed(new_axes)
    own_keys.check_files(files.read_document(out / files.CONFIG) if out else {})
    request.job.check()
    sweeps = ["-m"] if any(axis.sweeps for axis in request.typed) else []
    typed = overrides_without_credentials(overrides, request.typed, config, arms[0].template.raw)
    designed = Design(
        title=Path(request.job.name or _title(arms[0].template.composition, len(arms))).name,
        arguments=[*sweeps, *sources.flags, *typed],
        config_dir=sources.config_dir,
        arms=arms,
        new_axes=new_axes,
        alone=CommandsAlone.of(arms, composer),
        study=study,
        analyses=_analyses(config),
        tags=Tags(top.tags or (), top.note or ""),
        trackers=trackers_of(section(config, "wandb"), config.get("logger")),
        out=out,
        job=request.job,
        launcher=Launcher(composer, first) if first.has_launcher else None,
        shards=top.shards,
    )
    _check_whole_experiment(designed)
    return designed


def _new_axes(
    request: Request, overrides: Sequence[str], study: Study, out: Path | None
) -> list[Axis]:
    """Without those that the record in `out` was made with: it must resume under any rules."""
    if not (out and files.is_record(out)):
        # A config without groups is a record's own.
        of_study = study.own_overrides if "study" in request.first.choices else ()
        return [*request.axes, *parse(of_study, request.composer.loader)]
    # These files are read instead of the store, whose imports would delay a config error.
    stored = files.read_document(out / files.CONFIG)
    typed_then = shlex.split(str(files.read_document(out / files.MANIFEST).get("resume", "")))
    return [
        axis
        for text, axis in zip(overrides, request.typed, strict=True)
        if not (axis.is_hydra or text in typed_then)
        and (axis.sweeps or axis.changes()[0].value != lookup(stored, axis.key))
    ]


def _check_whole_experiment(design: Design) -> None:
    keys = {axis.key for axis in design.new_axes}
    if "shards" in keys and design.shards and not design.launcher:
        raise UserError("shards has no effect without a launcher. Add hydra/launcher=joblib.")
    if "wandb=disabled" in design.arguments and design.trackers.wandb.mode != "disabled":
        raise UserError("wandb=disabled contradicts the logger that names W&B. Drop one.")
    if "study.metric" in keys and len(design.arms) == 1 and design.study.kind in _RANKING_ONLY:
        raise UserError(
            "study.metric has no effect on one config: it ranks those of a sweep. Drop it."
        )


def _title(composition: Composition, arms: int) -> str:
    data, overlay, model, study = map(
        composition.choices.get, ("data", "experiment", "model", "study")
    )
    if not overlay and study in (None, "none") and arms > 1:
        study = "sweep"
    parts = [Path(part).name for part in (data, overlay, model, study) if part and part != "none"]
    return "_".join(parts) or "rerun"


def _study(config: Json) -> Study:
    """It comes before the arms, since it says what they are."""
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


def _refuse_sweeps(axes: Sequence[Axis]) -> None:
    for axis in axes:
        if axis.sweeps:
            values = axis.text.partition("=")[2]
            raise UserError(
                f"{axis.text} is a sweep: add -m. For a list, write {axis.key}='[{values}]'."
            )
