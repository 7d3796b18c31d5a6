"""Sending a finished record through Lightning's loggers."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from wilt_exp.base.console import messages, progress_bar
from wilt_exp.base.errors import UserError
from wilt_exp.config.credentials import scrubbed
from wilt_exp.record.record import Record
from wilt_exp.trackers.loggers.destination import Destination, Held
from wilt_exp.trackers.loggers.loading import connected, destination_of
from wilt_exp.trackers.loggers.runs import Run, runs_of
from wilt_exp.trackers.loggers.settings import LoggerSettings
from wilt_exp.trackers.naming import Naming
from wilt_exp.trackers.views import run_count

_LONGEST_CAUSE = 400


def publish_all(
    record: Record, loggers: Sequence[LoggerSettings], remedy: Callable[[LoggerSettings], str]
) -> list[str]:
    """Returns a message for each logger that failed. The others still get everything."""
    failures = []
    for settings in loggers:
        try:
            messages.print(scrubbed(_publish(record, settings), settings.arguments))
        # A library may exit, as when it finds no login.
        except (Exception, SystemExit) as error:
            kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
            cause = scrubbed(f"{kind}{error}", settings.arguments)
            failures.append(
                f"{settings.key} stopped ({' '.join(cause.split())[:_LONGEST_CAUSE]}). The record "
                f"is complete. To send what is missing, {remedy(settings)}"
            )
    return failures


def _publish(record: Record, settings: LoggerSettings) -> str:
    """Returns the receipt."""
    naming = Naming(record)
    destination, runs = destination_of(settings, naming), runs_of(naming, settings.max_runs)
    with connected(destination):
        sent = _update(destination, runs)
    return f"{settings.name} ({run_count(len(runs), sent)}): {destination.place}"


def _update(destination: Destination, runs: Sequence[Run]) -> int:
    """Returns how many runs were written."""
    wanted = {run.key: run for run in runs}
    current: set[str] = set()
    for held in destination.held():
        run = wanted.get(held.key)
        if run and held.key not in current and _made_current(destination, held, run):
            current.add(held.key)
        elif run or not (destination.keeps_others and held.figures):
            destination.remove(held)
    missing = [run for run in runs if run.key not in current]
    with progress_bar() as progress:
        for run in progress.track(missing, description=destination.settings.name):
            _send(destination, run)
    return len(missing)


def _made_current(destination: Destination, held: Held, run: Run) -> bool:
    if held.figures != run.figures_digest:
        return False
    return held.labels == run.labels_digest or destination.relabel(held, run)


def _send(destination: Destination, run: Run) -> None:
    logger = destination.open(run)
    try:
        destination.write(logger, run)
        logger.save()
    except BaseException:
        # As Lightning's Trainer does, so that the logger closes its files and threads.
        with suppress(Exception):
            logger.finalize("failed")
        raise
    logger.finalize("failed" if run.failed else "success")
    destination.confirm(logger, run)
