"""`hydra/sweeper=optuna`: the keys of Hydra's Optuna plugin, as overrides of `study=search`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, get_args

from hydra.core.override_parser.types import RangeSweep
from pydantic import Field

from wilt_exp.base.arrays import Json, Keys
from wilt_exp.base.documents import flattened
from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.base.hydra_text import hydra_text
from wilt_exp.base.sections import Count, Positive, Section, Seed, check_section
from wilt_exp.config.overrides import Axis, Change, parse
from wilt_exp.evaluation.metrics import LOWER_IS_BETTER, RankingMetric

OPTIMIZED_METRIC = "optimized_metric"
"""lightning-hydra-template's key for what its main function returns to the sweeper."""
_SAMPLERS = {"optuna.samplers.TPESampler": "tpe", "optuna.samplers.RandomSampler": "random"}
_METRIC_NAMES = {"acc": "accuracy", "f1": "macro_f1", "auroc": "roc_auc", "auc": "roc_auc"}
_METRIC_BY_DIRECTION = {"minimize": "loss", "maximize": "macro_f1"}
_CANNOT_CARRY_OVER = {
    "storage": "the record is the storage, with optuna.journal for Optuna's tools. To go on "
    "with a search, give its folder as out",
    "study_name": "the record's folder is the name. Set out",
    "custom_search_space": "list the dimensions in hydra.sweeper.params",
}


@dataclass(frozen=True, kw_only=True)
class _Sampler(Section):
    seed: Seed | None = None
    n_startup_trials: Annotated[int, Field(ge=0)] | None = None
    multivariate: bool | None = None


@dataclass(frozen=True, kw_only=True)
class _Sweeper(Section):
    params: dict[str, Any] = field(default_factory=dict)
    search_space: dict[str, dict[str, Any]] = field(default_factory=dict)
    n_trials: Count | None = None
    n_jobs: Count | None = None
    direction: Literal["minimize", "maximize"] | None = None
    sampler: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class _Distribution(Section):
    """An entry of `search_space`."""

    type: Literal["int", "float", "categorical"]
    choices: tuple[Any, ...] = ()
    low: float = 0
    high: float = 0
    log: bool = False
    step: Positive | None = None

    @property
    def sweep(self) -> str:
        if self.type == "categorical":
            return f"choice({','.join(map(hydra_text, self.choices))})"
        ends = f"{self.low},{self.high}"
        sweep = f"range({ends},{self.step})" if self.step else f"interval({ends})"
        return f"{self.type}({f'tag(log,{sweep})' if self.log else sweep})"


def search_axes(
    values: Json, optimized: object, metric: object, typed: Sequence[Axis]
) -> list[str]:
    """The overrides that the sweeper's `values` stand for, followed by the typed ones.

    `optimized` is the config's `optimized_metric`, and `metric` its `study.metric`.
    """
    sweeper = _checked_sweeper(values)
    if metric == "auto":
        metric = (
            _metric(optimized) if optimized else _METRIC_BY_DIRECTION.get(sweeper.direction or "")
        )
    _check_direction(sweeper.direction, metric)
    study = {"trials": sweeper.n_trials, "batch": sweeper.n_jobs, "metric": metric}
    study |= _sampler_keys(sweeper.sampler)
    given = [str(Change("", f"study.{key}", v)) for key, v in study.items() if v is not None]
    return [*given, *map(_with_its_end, [*parse(_dimensions(sweeper)), *typed])]


def _checked_sweeper(values: Json) -> _Sweeper:
    given = {key: v for key, v in values.items() if v is not None and key != "_target_"}
    for key, remedy in _CANNOT_CARRY_OVER.items():
        if key in given:
            raise UserError(f"hydra.sweeper.{key} cannot carry over: {remedy}.")
    if isinstance(given.get("direction"), list):
        raise UserError("hydra.sweeper.direction is a list, but a search has one metric. Give one.")
    return check_section(_Sweeper, given, "hydra.sweeper")


def _sampler_keys(values: Json) -> Keys:
    given = {key: value for key, value in values.items() if value is not None}
    target = str(given.pop("_target_", None))
    if target not in _SAMPLERS:
        raise UserError(
            f"hydra.sweeper.sampler._target_={target} cannot carry over. Use "
            f"{' or '.join(_SAMPLERS)}; for a grid, drop the Optuna sweeper and add -m."
        )
    sampler = check_section(_Sampler, given, "hydra.sweeper.sampler")
    return {
        "sampler": None if _SAMPLERS[target] == "tpe" else _SAMPLERS[target],
        "sampler_seed": sampler.seed,
        "startup_trials": sampler.n_startup_trials,
        "multivariate": sampler.multivariate,
    }


def _metric(optimized: object) -> str:
    """`val/acc_best` is accuracy: a model is always that of its best epoch."""
    name = str(optimized).removeprefix("val/").removeprefix("val_").removesuffix("_best")
    name, known = _METRIC_NAMES.get(name, name), get_args(RankingMetric)
    if name not in known:
        raise UserError(
            f"{OPTIMIZED_METRIC}={optimized} cannot carry over: a search ranks on validation rows, "
            f"by val/NAME with one of {', '.join(known)}.{suggestion(name, known)}"
        )
    return name


def _check_direction(direction: str | None, metric: object) -> None:
    needed = "minimize" if metric in LOWER_IS_BETTER else "maximize"
    if direction not in (None, needed):
        raise UserError(
            f"hydra.sweeper.direction={direction} would seek the worst {metric}. "
            f"Set it to {needed}, or choose another metric."
        )


def _dimensions(sweeper: _Sweeper) -> list[str]:
    older = {
        key: check_section(_Distribution, values, f"hydra.sweeper.search_space.{key}").sweep
        for key, values in sweeper.search_space.items()
    }
    return [f"{key}={sweep}" for key, sweep in (older | flattened(sweeper.params)).items()]


def _with_its_end(axis: Axis) -> str:
    """The plugin's range includes its end, unlike that of a grid and of study=search."""
    sweep = axis.override.value()
    if not isinstance(sweep, RangeSweep) or sweep.shuffle or sweep.stop is None or sweep.step <= 0:
        return axis.text
    is_whole = all(isinstance(own, int) for own in (sweep.start, sweep.stop, sweep.step))
    text = f"range({sweep.start},{sweep.stop + (1 if is_whole else sweep.step / 2)},{sweep.step})"
    return (
        f"{axis.override.get_key_element()}={f'tag(log,{text})' if 'log' in sweep.tags else text}"
    )
