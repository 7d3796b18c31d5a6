"""Reading a command's overrides, and what Hydra's own section adds to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hydra._internal.config_loader_impl import get_overrides_dirname

from wilt_exp.base.arrays import Json, Keys
from wilt_exp.base.documents import is_within
from wilt_exp.base.errors import UserError
from wilt_exp.config.composer import Composer, Composition, Sources
from wilt_exp.config.default_model import first_groups
from wilt_exp.config.hydra_job import HydraJob, folder_values
from wilt_exp.config.hydra_keys import changed_keys, check_grid_sweeper, check_hydra_keys
from wilt_exp.config.optuna_sweeper import OPTIMIZED_METRIC, search_axes
from wilt_exp.config.overrides import Axis, parse
from wilt_exp.config.settings import is_for_whole_experiment
from wilt_exp.config.sweep import Arm, latest

_LAUNCHER = "hydra/launcher"


@dataclass(frozen=True, kw_only=True)
class Request:
    composer: Composer
    typed: Sequence[Axis]
    axes: Sequence[Axis]
    """The sweeper's, and then the typed ones but for Hydra's own."""
    first: Composition
    """Under the first choice of each swept group."""
    job: HydraJob
    folder: Path | None
    """The record's, unless it is left to `out` or to the default."""

    def check_arms(self, arms: Sequence[Arm]) -> None:
        """Hydra's section is read once, so a swept group must not change it."""
        others = {arm.template.composition for arm in arms} - {self.first}
        for other in others if self.composer.sources.config_dir else ():
            own, first = changed_keys(other), self.job.changed
            for key in own | first:
                if own.get(key) != first.get(key):
                    raise UserError(
                        f"{key} holds for a whole experiment, but the swept files differ in it. "
                        "Run them one by one."
                    )


def read_overrides(overrides: Sequence[str], sources: Sources) -> tuple[Composer, list[Axis]]:
    """The composer, which is given Hydra's own overrides, and all overrides."""
    composer = Composer(sources)
    typed = parse(overrides, composer.loader)
    for axis in typed:
        _check_single(axis)
        if axis.is_hydra and axis.is_group:
            _check_hydra_option(axis, composer)
    composer.hydra_overrides = [axis.text for axis in typed if axis.is_hydra]
    return composer, typed


def read_request(overrides: Sequence[str], sources: Sources, *, multirun: bool) -> Request:
    composer, typed = read_overrides(overrides, sources)
    axes = [axis for axis in typed if not axis.is_hydra]
    job = _first_job(composer, axes, typed, multirun)
    check_hydra_keys(job.changed)
    if not job.composition.has_optuna:
        check_grid_sweeper(job.changed)
        axes = [*parse(job.composition.sweeps, composer.loader), *axes]
    elif _searches(job.composition, typed):
        metric = job.value("study.metric")
        texts = search_axes(job.value("hydra.sweeper"), job.value(OPTIMIZED_METRIC), metric, axes)
        axes = parse(["study=search", *texts], composer.loader)
        job = _job(composer, axes, typed, multirun=True)
    composer.fill_in(_typed_values(job.composition, typed))
    if folder := job.folder():
        composer.fill_in(folder_values(folder))
    return Request(
        composer=composer,
        typed=typed,
        axes=latest(axes),
        first=job.composition,
        # A copy forgets what the job resolved before the folder was filled in.
        job=replace(job),
        folder=folder,
    )


def _first_job(
    composer: Composer, axes: Sequence[Axis], typed: Sequence[Axis], multirun: bool
) -> HydraJob:
    """Hydra would answer an unknown key with the advice to add it with a +."""
    values: Keys = {a.key: a.override.value() for a in typed if a.is_hydra and not a.is_group}
    check_hydra_keys(values)
    try:
        return _job(composer, axes, typed, multirun)
    except UserError:
        composer.hydra_overrides = [a.text for a in typed if a.is_hydra and a.is_group]
        if not _job(composer, axes, typed, multirun).composition.has_optuna:
            check_grid_sweeper(values)
        raise


def _job(
    composer: Composer, axes: Sequence[Axis], typed: Sequence[Axis], multirun: bool
) -> HydraJob:
    first = composer.compose(first_groups(latest(axes), composer))
    may_differ = composer.hydra_overrides or composer.sources.config_dir
    return HydraJob(
        composition=first,
        config=_with_single_values(first.config, axes),
        changed=changed_keys(first) if may_differ else {},
        typed=[axis.key.replace("/", ".") for axis in typed],
        is_multirun=multirun or first.is_multirun or bool(first.sweeps),
    )


def _with_single_values(config: Json, axes: Sequence[Axis]) -> Json:
    for axis in latest(axes):
        if not (axis.sweeps or axis.is_group):
            config = axis.changes()[0].applied(config) or config
    return config


def _typed_values(composition: Composition, typed: Sequence[Axis]) -> Keys:
    """Hydra composes with the groups alone, and so knows only those. `out` is no part of a name,
    since the command that resumes a record adds it. Nor are a logger's keys, which may be secret.
    """
    own = [axis for axis in typed if not axis.is_hydra and axis.key != "out"]
    own = [axis for axis in own if axis.is_group or not is_within(axis.key, "logger")]
    style = composition.whole.hydra.job.config.override_dirname
    name = get_overrides_dirname([axis.override for axis in own], **style)
    return {
        "job.override_dirname": name.replace("${", r"\${"),
        "overrides.task": [axis.text.replace("${", r"\${") for axis in own],
    }


def _searches(composition: Composition, typed: Sequence[Axis]) -> bool:
    """A typed study=none switches off the search of a file, so that one config can be fitted."""
    study, keys = composition.choices.get("study"), {axis.key for axis in typed}
    if study == "search" or (study == "none" and "study" not in keys):
        return True
    if study == "none" and not any(
        key.startswith(("hydra/sweeper", "hydra.sweeper")) for key in keys
    ):
        return False
    other = f"study={study}" if study else "a record's config"
    raise UserError(f"hydra/sweeper=optuna runs study=search, and so cannot go with {other}.")


def _check_hydra_option(axis: Axis, composer: Composer) -> None:
    if axis.key == _LAUNCHER and axis.override.value() not in composer.options(_LAUNCHER):
        raise UserError(
            f"{axis.text} is not installed; there is {', '.join(composer.options(_LAUNCHER))}. "
            'For joblib and submitit, run pip install ".[cluster]" in a clone.'
        )
    composer.check_option(axis.changes()[0])


def _check_single(axis: Axis) -> None:
    if axis.sweeps and (is_for_whole_experiment(axis.key) or axis.is_hydra):
        values = axis.text.partition("=")[2]
        as_one = {key: f": {key}='[{values}]'" for key in ("tags", "logger")}
        as_one["note"] = f""": note='"{values}"'"""
        raise UserError(
            f"{axis.key} holds for a whole experiment. Give it one value{as_one.get(axis.key, '.')}"
        )
