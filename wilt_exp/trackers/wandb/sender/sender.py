"""The orders that the sender takes."""

import sys
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import cached_property

import wandb

from wilt_exp.base.arrays import Json
from wilt_exp.trackers.views import EPOCH, RunView, short_digest
from wilt_exp.trackers.wandb.sender.destination import Destination
from wilt_exp.trackers.wandb.sender.runs import (
    define_curves,
    finish,
    log_epochs,
    log_view,
    media_of,
    next_epoch,
)

_AT_ONCE = 8
"""A run mostly waits, for the server or for wandb's own process."""
_KILLED = 255
_BUSY = "Failed to execute API request: the service process is busy and did not respond in time"
"""What wandb says when it has been retrying a dead server."""


class Sender:
    def __init__(self, settings: Json, reply: Callable[[Json], None]) -> None:
        self._settings, self._reply = settings, reply
        self._live: dict[int, tuple[wandb.Run, int]] = {}
        """By trial, the run and the first epoch that it takes."""
        self._live_works, self._announced = True, False

    @cached_property
    def _destination(self) -> Destination:
        return Destination(self._settings)

    def open_live(self, trial: int, view: Json, first_row: Json) -> None:
        if not self._live_works:
            return
        with self._live_guard():
            run = self._destination.open(RunView(**view))
            first = next_epoch(run)
            # A fit may go on from a checkpoint that the run has not reached. A gap in the run
            # could never be filled, so its epochs then wait for the finished record.
            follows = run.offline or first_row[EPOCH] <= first
            self._live[trial] = run, first if follows else sys.maxsize
            define_curves(run, first_row)
            if not (run.offline or self._announced):
                self._reply({"note": f"W&B (live): {run.url}"})
                self._announced = True

    def log_live(self, trial: int, rows: list[Json]) -> None:
        if trial in self._live:
            run, first = self._live[trial]
            with self._live_guard():
                log_epochs(run, rows, first)

    def close_live(self, exit_code: int = 0) -> None:
        """The true status follows with the finished record."""
        while self._live:
            with self._live_guard():
                _, (run, _) = self._live.popitem()
                run.finish(exit_code)

    def abandon_live(self) -> None:
        self.close_live(_KILLED)

    def publish(self, views: list[Json], sections: Json) -> None:
        self.close_live()
        try:
            runs = [RunView(**view) for view in views]
            self._destination.ledger.note_series(
                {run.key: run.series for run in runs if run.series}
            )
            sent = self._send_all(runs)
            self._remove_replaced(runs)
            self._reply({"sent": sent, "url": self._dashboard(sections)})
        except Exception as error:
            self._reply({"error": _cause(error)})

    def _remove_replaced(self, sent: list[RunView]) -> None:
        """A mean curve cannot be rewritten, so a new run takes its place. On a server, where people
        may have annotated them, all other runs stay.
        """
        ledger, renewed = self._destination.ledger, {view.series for view in sent}
        for key in ledger.runs.keys() - {view.key for view in sent}:
            if ledger.series.get(key) in renewed or not self._destination.api:
                self._destination.remove(key)
                self._reply({"advance": 0})

    def _send_all(self, views: list[RunView]) -> int:
        missing = [view for view in views if not self._is_held(view)]
        self._reply({"advance": len(views) - len(missing)})
        # Plotly fails if another thread is importing pandas, so the media come first.
        media = [media_of(view) for view in missing]
        pool = ThreadPoolExecutor(_AT_ONCE)
        try:
            sending = [pool.submit(self._send, *own) for own in zip(missing, media, strict=True)]
            for done in as_completed(sending):
                done.result()
                self._reply({"advance": 1})
        finally:
            # The first failure is reported at once, while other runs may still be waiting.
            pool.shutdown(wait=False, cancel_futures=True)
        return len(missing)

    def _is_held(self, view: RunView) -> bool:
        held = self._destination.ledger.runs.get(view.key, {})
        return held.get("content") == self._content(view) and (held["model"] or not view.model)

    def _content(self, view: RunView) -> str:
        group, tags = self._settings["group"], self._settings["tags"]
        shown = {name: value for name, value in vars(view).items() if name != "series"}
        notes = [self._settings["notes"]] if self._settings["notes"] else []
        return short_digest([shown | {"model": None}, group, tags, *notes])

    def _send(self, view: RunView, media: Json) -> None:
        run = self._destination.open(view)
        log_view(run, view, media, self._settings["own_name"])
        finish(run, int(view.failed))
        received = {"content": self._content(view), "model": bool(view.model)}
        self._destination.ledger.note_run(view.key, received)

    def _dashboard(self, sections: Json) -> str | None:
        destination, ledger = self._destination, self._destination.ledger
        # New ids mean that runs were deleted, and perhaps their project with its dashboard.
        content = short_digest(
            [sections, destination.group, sorted(map(ledger.run_id, ledger.runs))]
        )
        if destination.api and ledger.dashboard.get("content") != content:
            from wilt_exp.trackers.wandb.sender.workspace import save_workspace

            url = save_workspace(destination, sections, ledger.dashboard.get("url"))
            ledger.note_dashboard({"content": content, "url": url})
        return ledger.dashboard.get("url")

    @contextmanager
    def _live_guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._live_works:
                self._reply({"note": f"W&B gets no live curves: {_cause(error)}"})
            self._live_works = False


def _cause(error: Exception) -> str:
    traceback.print_exception(error)
    cause = (str(error).strip() or repr(error)).splitlines()[0][:300]
    return cause.replace(_BUSY, "the server does not answer")
