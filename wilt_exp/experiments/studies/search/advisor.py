"""Optuna, by ask and tell.

The record is the only truth. A resumed search asks again from the start, with the same seed, and
is told the recorded results; so it reaches the state of the interrupted one and goes on from there.
"""

import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import optuna
from optuna.samplers import BaseSampler, RandomSampler, TPESampler
from optuna.storages import JournalStorage
from optuna.storages.journal import BaseJournalBackend
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from wilt_exp.base.arrays import Keys
from wilt_exp.experiments.studies.search.space import Dimension

_REDRAWS = 200
_BEST, _RECENT = 25, 225
_ARM = "arm"


@dataclass(frozen=True, eq=False)
class Suggestion:
    trial: optuna.Trial
    arm: int
    values: Keys


class Advisor:
    def __init__(
        self,
        spaces: dict[str, Sequence[Dimension]],
        sampler: str,
        seed: int,
        *,
        minimise: bool,
        **options: Any,
    ) -> None:
        """`spaces` is by the name of the arm, and `options` are arguments of the sampler."""
        self._spaces = spaces
        self._seeds = np.random.default_rng(seed)
        self._kind = partial(TPESampler if sampler == "tpe" else RandomSampler, **options)
        self._random = RandomSampler(self._next_seed())
        self._direction = StudyDirection.MINIMIZE if minimise else StudyDirection.MAXIMIZE
        self._seen: set[str] = set()
        self._told: list[FrozenTrial] = []
        self._study, self._sampler = self._new_study([])

    def start_round(self) -> None:
        """TPE reads its whole history for each suggestion, so a long search would take quadratic
        time. It weighs only the best and the recent trials fully, and is shown just those.
        """
        if len(self._told) > _BEST + _RECENT:
            sign = 1 if self._direction == StudyDirection.MINIMIZE else -1
            earlier = [own for own in self._told[:-_RECENT] if own.state == TrialState.COMPLETE]
            best = sorted(earlier, key=lambda own: sign * (own.value or 0))[:_BEST]
            self._study, self._sampler = self._new_study([*best, *self._told[-_RECENT:]])

    def ask(self) -> Suggestion | None:
        """A config not suggested before; None when a finite space seems used up."""
        for attempt in range(_REDRAWS):
            self._study.sampler = self._random if attempt else self._sampler
            suggestion = self._suggest(self._study.ask())
            if (key := repr((suggestion.arm, suggestion.values))) not in self._seen:
                self._seen.add(key)
                return suggestion
            self._study.tell(suggestion.trial, state=TrialState.FAIL)
        return None

    def tell(self, suggestion: Suggestion, value: float, *, pruned: bool) -> None:
        """A NaN value is a failure."""
        if value != value:
            told = self._study.tell(suggestion.trial, state=TrialState.FAIL)
        elif pruned:
            suggestion.trial.report(value, 0)
            told = self._study.tell(suggestion.trial, state=TrialState.PRUNED)
        else:
            told = self._study.tell(suggestion.trial, value)
        self._told.append(told)

    def journal(self) -> str:
        """The search so far, as the text of a journal storage file."""
        backend = _Journal()
        study = optuna.create_study(
            storage=JournalStorage(backend), study_name="search", direction=self._direction
        )
        study.add_trials(self._told)
        return "".join(f"{json.dumps(entry)}\n" for entry in backend.entries)

    def _new_study(self, history: Sequence[FrozenTrial]) -> tuple[optuna.Study, BaseSampler]:
        sampler = self._kind(seed=self._next_seed())
        study = optuna.create_study(direction=self._direction, sampler=sampler)
        study.add_trials(history)
        return study, sampler

    def _next_seed(self) -> int:
        return int(self._seeds.integers(2**32))

    def _suggest(self, trial: optuna.Trial) -> Suggestion:
        names = list(self._spaces)
        arm = trial.suggest_categorical(_ARM, names) if len(names) > 1 else names[0]
        # Two arms may give one key different ranges, which Optuna allows only under two names.
        suffix = f" ({arm})" if len(names) > 1 else ""
        values = {own.key: own.suggest(trial, own.key + suffix) for own in self._spaces[arm]}
        return Suggestion(trial, names.index(arm), values)


def importances(journal: str) -> dict[str, float]:
    """How much each dimension matters, by Optuna's default evaluator."""
    backend = _Journal()
    backend.entries = [json.loads(entry) for entry in journal.splitlines()]
    study = optuna.load_study(study_name="search", storage=JournalStorage(backend))
    if len(study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])) < 2:
        return {}
    return {
        name: float(value) for name, value in optuna.importance.get_param_importances(study).items()
    }


class _Journal(BaseJournalBackend):
    """In memory. Optuna's file backend syncs every line, and cannot read a torn one."""

    def __init__(self) -> None:
        self.entries: list[dict[str, Any]] = []

    def read_logs(self, log_number_from: int) -> list[dict[str, Any]]:
        return self.entries[log_number_from:]

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        self.entries += json.loads(json.dumps(logs))


@contextmanager
def quietly() -> Iterator[None]:
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            # From Python 3.12, Optuna's warnings are attributed to its caller: this module.
            for module in ("optuna", __name__):
                warnings.filterwarnings("ignore", module=module)
            yield
    finally:
        optuna.logging.set_verbosity(level)
