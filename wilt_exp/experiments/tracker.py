"""Connecting an experiment to W&B and to Lightning's loggers."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from wilt_exp.base.console import messages
from wilt_exp.base.errors import UserError
from wilt_exp.config.credentials import withheld_keys
from wilt_exp.experiments.monitoring import Listener
from wilt_exp.experiments.plan import Selection
from wilt_exp.record.record import Record
from wilt_exp.record.store import Store
from wilt_exp.trackers.loggers.loading import logger_class
from wilt_exp.trackers.loggers.publishing import publish_all
from wilt_exp.trackers.loggers.settings import LoggerSettings
from wilt_exp.trackers.loggers.trust import why_untrusted
from wilt_exp.trackers.settings import Trackers
from wilt_exp.trackers.wandb.settings import Wandb


def check_loggers(trackers: Trackers) -> None:
    """This imports them, and so comes after the quick checks of the config."""
    for settings in trackers.loggers:
        logger_class(settings)


@contextmanager
def tracker(trackers: Trackers, store: Store) -> Iterator[Listener | None]:
    """Yields what hears of slow fits' epochs; on a normal exit the record is finished."""
    with _wandb(trackers.wandb, store) as listener:
        yield listener
    record = Record(store.folder, store)
    for failure in publish_all(record, trackers.loggers, partial(_retry, record)):
        messages.print(failure, style="yellow")


def _retry(record: Record, settings: LoggerSettings) -> str:
    stored = record.config["logger"][settings.name]
    withheld = withheld_keys(stored, settings.key)
    trust = ["--trust-code"] if why_untrusted({settings.name: stored}, withheld) else []
    words = [str(record.path), "--logger", settings.name, *trust, *(f"{k}=..." for k in withheld)]
    return f"run wilt-exp publish {shlex.join(words)}"


@contextmanager
def _wandb(settings: Wandb, store: Store) -> Iterator[Listener | None]:
    if settings.mode == "disabled":
        yield None
        return
    from wilt_exp.trackers.wandb.client import Client
    from wilt_exp.trackers.wandb.live import Live
    from wilt_exp.trackers.wandb.publishing import publish

    def listener(own: Selection, trial: int, epoch: int, figures: Mapping[str, float]) -> None:
        live.epoch(own.entry, trial, own.trials[trial], epoch, figures)

    # The sender starts now, so that it imports wandb while the trials are fitted.
    with Client(Record(store.folder, store), settings) as client:
        live = Live(client)
        yield listener
        try:
            publish(Record(store.folder, store), client)
        except (UserError, OSError) as error:
            messages.print(str(error), style="yellow")
