"""Passing on the epochs of long fits as they happen."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from threading import Lock

from wilt_exp.base.arrays import Json, Keys
from wilt_exp.record.results import Entry
from wilt_exp.trackers.views import EPOCH
from wilt_exp.trackers.wandb.client import Client

LIVE_AFTER = 3.0
"""Seconds. A fit that is over sooner is sent with the finished record, which costs less."""


@dataclass
class _Fit:
    start: float = field(default_factory=time.monotonic)
    rows: list[Json] = field(default_factory=list)
    is_open: bool = False


class Live:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._selection: str | None = None
        self._fits: dict[int, _Fit] = {}
        # The members of a committee report from their own threads.
        self._lock = Lock()

    def epoch(
        self,
        entry: Entry,
        trial: int,
        changes: Keys,
        epoch: int,
        figures: Mapping[str, float],
    ) -> None:
        if trial >= self._client.settings.max_runs:
            return
        with self._lock:
            if entry.key != self._selection:
                self._selection, self._fits = entry.key, {}
                self._client.order("close_live")
            fit = self._fits.setdefault(trial, _Fit())
            fit.rows.append({EPOCH: epoch} | {name: float(v) for name, v in figures.items()})
            if time.monotonic() - fit.start < LIVE_AFTER:
                return
            if not fit.is_open:
                naming = self._client.naming
                view = naming.without_paths(naming.trial(trial, entry.arm, entry.changes | changes))
                self._client.order("open_live", trial=trial, view=vars(view), first_row=fit.rows[0])
            self._client.order("log_live", trial=trial, rows=fit.rows)
            fit.rows, fit.is_open = [], True
