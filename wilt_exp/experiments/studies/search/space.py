"""Search dimensions, from Hydra's sweep syntax."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hydra.core.override_parser.types import IntervalSweep, RangeSweep

from wilt_exp.config.overrides import Axis, hydra_text
from wilt_exp.errors import UserError

if TYPE_CHECKING:
    from optuna import Trial

_ROW_SECTIONS = ("data", "split", "trainer.threads")


@dataclass(frozen=True)
class Dimension:
    key: str
    extremes: list[Any]
    """The ends of a range, or every choice."""
    suggest: Callable[["Trial", str], Any]


def dimension(axis: Axis) -> Dimension:
    if axis.key.startswith(_ROW_SECTIONS):
        raise UserError(
            f"study=search cannot search {axis.key}: candidates must be judged on the same rows, by "
            "what they learn. Give it one value."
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
            f"{axis.text} must run from low to high; with tag(log,...) also from above 0, in steps of 1."
        )

    def suggest(trial: "Trial", name: str) -> float:
        if isinstance(low, int):
            return trial.suggest_int(name, low, high, step=step, log=log)
        return trial.suggest_float(name, low, high, log=log)

    return Dimension(axis.key, [low, high], suggest)
