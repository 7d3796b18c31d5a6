"""Search dimensions, from Hydra's sweep syntax."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hydra.core.override_parser.types import IntervalSweep, RangeSweep

from wilt_exp.base.arrays import Keys
from wilt_exp.base.errors import UserError
from wilt_exp.base.hydra_text import hydra_text
from wilt_exp.config.overrides import Axis, parse
from wilt_exp.config.settings import check_settings
from wilt_exp.config.sweep import Arm
from wilt_exp.experiments.plan import Plan, Selection, folds_of, nth_seed, settled_val

if TYPE_CHECKING:
    from optuna import Trial

_ROW_SECTIONS = ("data", "split", "trainer.threads")
_NEAR_THE_END = 0.05


@dataclass(frozen=True)
class Dimension:
    key: str
    extremes: list[Any]
    """The ends of a range, or every choice."""
    suggest: Callable[["Trial", str], Any]
    scale: Callable[[float], float] | None = None
    """On which a range is sampled evenly. None for a choice."""

    def end_near(self, value: Any) -> float | None:
        """The end of the range at which a value lies. 0 and 1 are often a key's own limits."""
        if self.scale is None or len(set(self.extremes)) == 1:
            return None
        low, high = map(self.scale, self.extremes)
        share = (self.scale(value) - low) / (high - low)
        end = self.extremes[share > 0.5]
        return end if min(share, 1 - share) < _NEAR_THE_END and end not in (0, 1) else None


def space_of(arm: Arm, given: Sequence[Axis], every: Sequence[Axis]) -> list[str]:
    """The `given` sweeps that suit the arm; else the model's own, less the keys that were set."""
    axes = given
    if not axes:
        fixed = {axis.key for axis in every}
        defaults = arm.settings.model.search_space
        axes = parse([f"{key}={sweep}" for key, sweep in defaults.items() if key not in fixed])
    return [a.text for a in axes if a.text.startswith("+") or arm.template.has(a.key)]


def dimensions_of(arm: Arm) -> Sequence[Dimension]:
    return [_dimension(axis) for axis in parse(arm.config["study"]["space"])]


def add_candidate(
    plan: Plan, arm: Arm, values: Keys, candidate: int, val_seeds: int
) -> list[Selection]:
    """One point of an arm's space, with a selection for each draw of the validation rows."""
    settings = check_settings(arm.configured(values))
    if settings.split.val == 0:
        raise UserError("study=search ranks on validation rows. Set split.val above 0.")
    changes = values | settled_val(settings, ranked=True) | folds_of(settings)[0][1]
    seeds = (nth_seed(settings.split.val_seed, draw) for draw in range(val_seeds))
    place = {"candidate": candidate}
    return [
        plan.add(arm, changes | {"split.val_seed": seed}, place=place, tested=()) for seed in seeds
    ]


def edges_of(plan: Plan) -> list[Selection]:
    """Each arm as it is, then at each extreme of each dimension: what is checked before any fit."""
    edges = Plan(plan.arms, plan.preparer)
    for arm in plan.arms:
        extremes = [{own.key: value} for own in dimensions_of(arm) for value in own.extremes]
        for values in [{}, *extremes]:
            add_candidate(edges, arm, values, candidate=0, val_seeds=1)
    return edges.selections


def _dimension(axis: Axis) -> Dimension:
    if axis.key.startswith(_ROW_SECTIONS):
        raise UserError(
            f"study=search cannot search {axis.key}: candidates must be judged on the same rows. "
            "Give it one value."
        )
    sweep = axis.override.value()
    if isinstance(sweep, IntervalSweep):
        return _numeric(axis, sweep.start, sweep.end, 1, "log" in sweep.tags)
    values = [change.value for change in axis.changes()]
    if isinstance(sweep, RangeSweep) and all(isinstance(value, int) for value in values):
        return _numeric(axis, min(values), max(values), abs(int(sweep.step)), "log" in sweep.tags)
    by_text = {hydra_text(value): value for value in values}
    return Dimension(
        axis.key,
        values,
        lambda trial, name: by_text[trial.suggest_categorical(name, list(by_text))],
    )


def _numeric(axis: Axis, low: Any, high: Any, step: int, log: bool) -> Dimension:
    if low > high or (log and (low <= 0 or step != 1)):
        raise UserError(
            f"{axis.text} must run from low to high; a log scale from above 0, in steps of 1."
        )

    def suggest(trial: "Trial", name: str) -> float:
        if isinstance(low, int):
            return trial.suggest_int(name, low, high, step=step, log=log)
        return trial.suggest_float(name, low, high, log=log)

    return Dimension(axis.key, [low, high], suggest, math.log if log else float)
