"""The plan: selections, each a few trials that compete on one split and yield one model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wilt_exp.base.arrays import Keys
from wilt_exp.base.documents import digest
from wilt_exp.base.errors import UserError
from wilt_exp.config.settings import Settings, check_settings
from wilt_exp.config.sweep import Arm
from wilt_exp.experiments.preparation import Preparer
from wilt_exp.record.results import Entry, Side

MOST_TRIALS = 1_000_000
DEFAULT_VAL = 0.2
_SEED_LIMIT = 2**53

Place = dict[str, int]


@dataclass(frozen=True, eq=False)
class Selection:
    entry: Entry
    settings: Settings
    """The arm's, with the entry's changes made."""
    trials: dict[int, Keys]
    """By trial number, the model family's further changes."""
    code: dict[str, str]
    """By module, the digest of the user's code."""


class Plan:
    def __init__(self, arms: Sequence[Arm], preparer: Preparer) -> None:
        self.arms, self.preparer = arms, preparer
        self.selections: list[Selection] = []
        self.trials = 0
        self._arm_numbers = {arm: number for number, arm in enumerate(arms)}
        self._repetitions: Counter[str] = Counter()

    def add(
        self,
        arm: Arm,
        changes: Keys | None = None,
        *,
        place: Place | None = None,
        tested: tuple[Side, ...] = ("test",),
    ) -> Selection:
        """Plan a model of this arm.

        `changes` are to its config, such as `{"split.seed": 3}`. `place` gives the model further
        columns in the record's tables, such as `{"repeat": 3}`.
        """
        changes, place = changes or {}, place or {}
        settings = check_settings(arm.configured(changes)) if changes else arm.settings
        if settings.split.val is None:
            changes = settled_val(settings, ranked=len(self.arms) > 1) | changes
            settings = check_settings(arm.configured(changes))
        if defaults := self.data_defaults(settings):
            changes = changes | defaults
            settings = check_settings(arm.configured(changes))
        if (reason := validation_need(settings)) and not settings.split.val:
            raise UserError(f"{reason} needs validation rows. Set split.val above 0.")
        trials = dict(enumerate(settings.model.trials(settings.seed), self.trials))
        self.trials += len(trials)
        if self.trials > MOST_TRIALS:
            raise UserError(f"The plan has over {MOST_TRIALS:,} fits. Divide it into several runs.")
        code = {module: file.digest for module, file in settings.code.items()}
        entry = Entry(
            key=self._key(settings, code),
            arm=self._arm_numbers[arm],
            labels=arm.labels | place | changes,
            place=place,
            changes=changes,
            tested=tested,
        )
        self.selections.append(Selection(entry, settings, trials, code))
        return self.selections[-1]

    def data_defaults(self, settings: Settings) -> Keys:
        """The changes that null stands for in the model's keys, such as `model.hidden`."""
        return settings.model.defaults_for(self.preparer.dataset(settings.data))

    def add_test(self, key: str) -> Selection:
        """Have a selection tested after all, once it has won without the test rows."""
        place = [own.entry.key for own in self.selections].index(key)
        untested = self.selections[place]
        self.selections[place] = replace(untested, entry=replace(untested.entry, tested=("test",)))
        return self.selections[place]

    def _key(self, settings: Settings, code: dict[str, str]) -> str:
        """A plan that asks for one thing twice gets two results, each with its own trials."""
        key = digest([self.preparer.dataset(settings.data).digest, code, settings.digest], 24)
        self._repetitions[key] += 1
        return key if self._repetitions[key] == 1 else f"{key}-{self._repetitions[key]}"


def validation_need(settings: Settings) -> str | None:
    """The setting that chooses something on validation rows, if there is one."""
    if settings.decides_on_validation_rows:
        return "Calibration or a chosen threshold"
    if settings.trainer.patience and settings.model.capabilities.early_stopping:
        return "trainer.patience"
    return settings.trainer.needs_validation or settings.model.needs_validation


def settled_val(settings: Settings, *, ranked: bool) -> Keys:
    """The change that `split.val=null` stands for."""
    if settings.split.val is not None:
        return {}
    return {"split.val": DEFAULT_VAL if ranked or validation_need(settings) else 0.0}


def folds_of(settings: Settings) -> list[tuple[Place, Keys]]:
    """The place and changes of each fold to run; one empty pair if the split has no folds left."""
    count = settings.split.folds if settings.split.pools_folds else None
    return [({"fold": n}, {"split.fold": n}) for n in range(count)] if count else [({}, {})]


def nth_seed(seed: int, number: int) -> int:
    """Of the series that `seed` starts. No two series share a seed, and that of 0 is 0, 1, 2..."""
    return (seed * MOST_TRIALS + number) % _SEED_LIMIT
