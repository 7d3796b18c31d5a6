"""The plan: selections, each a few trials that compete on one split and yield one model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wilt_exp.base.arrays import Json
from wilt_exp.base.errors import UserError
from wilt_exp.config.settings import Settings

MOST_TRIALS = 1_000_000
DEFAULT_VAL = 0.2


@dataclass(frozen=True, eq=False, kw_only=True)
class Selection:
    number: int
    arm: int
    labels: Json
    """The columns that describe it in `trials.csv`."""
    place: Json
    changes: Json
    settings: Settings
    """The arm's, with `changes` made."""
    trials: Mapping[int, Mapping[str, Any]]
    """By trial number, the model family's further changes."""
    tested: Sequence[str]
    """Which weights are scored on test rows: test (the best epoch's), last_test, or none."""


class Plan:
    """Numbers follow the order of adding, so a higher total only appends to a plan."""

    def __init__(self) -> None:
        self.selections: list[Selection] = []
        self.trials = 0

    def add(
        self,
        arm: int,
        labels: Json,
        settings: Settings,
        changes: Json,
        place: Json,
        tested: Sequence[str] = ("test",),
        given: Json | None = None,
    ) -> Selection:
        """`given` holds changes to the arm's config that `settings` has already."""
        settings = settings.changed(changes)
        if (reason := validation_need(settings)) and not settings.split.val:
            raise UserError(f"{reason} needs validation rows. Set split.val above 0.")
        candidates = settings.model.candidates(settings.seed)
        selection = Selection(
            number=len(self.selections),
            arm=arm,
            labels=labels | place | (given or {}) | changes,
            place=place,
            changes=(given or {}) | changes,
            settings=settings,
            trials=dict(enumerate(candidates, self.trials)),
            tested=tested,
        )
        self.selections.append(selection)
        self.trials += len(candidates)
        if self.trials > MOST_TRIALS:
            raise UserError(f"The plan has over {MOST_TRIALS:,} fits. Divide it into several runs.")
        return selection


def validation_need(settings: Settings) -> str | None:
    """The setting that chooses something on validation rows, if there is one."""
    if settings.decision.needs_validation:
        return "Calibration or a chosen threshold"
    if settings.trainer.patience and settings.model.has_epochs:
        return "trainer.patience"
    return settings.model.needs_validation


def settled_val(settings: Settings, *, ranked: bool) -> Json:
    """The change that `split.val=null` stands for."""
    if settings.split.val is not None:
        return {}
    return {"split.val": DEFAULT_VAL if ranked or validation_need(settings) else 0.0}


def folds_of(settings: Settings) -> list[tuple[Json, Json]]:
    """The place and changes of each fold to run; one empty pair if the split has no folds left."""
    count = settings.split.folds if settings.split.pools_folds else None
    return [({"fold": n}, {"split.fold": n}) for n in range(count)] if count else [({}, {})]
