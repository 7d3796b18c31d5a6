"""Connecting an experiment to W&B."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from wilt_exp.base.console import messages
from wilt_exp.base.errors import UserError
from wilt_exp.experiments.monitoring import Listener
from wilt_exp.experiments.plan import Selection
from wilt_exp.record.record import Record
from wilt_exp.record.store import Store
from wilt_exp.trackers.wandb.settings import Wandb


@contextmanager
def tracker(settings: Wandb, store: Store) -> Iterator[Listener | None]:
    """Yields what hears of slow fits' epochs; on a normal exit the record is finished."""
    if settings.mode == "disabled":
        yield None
        return
    from wilt_exp.trackers.wandb.client import Client
    from wilt_exp.trackers.wandb.live import Live
    from wilt_exp.trackers.wandb.naming import Naming
    from wilt_exp.trackers.wandb.publishing import publish

    def listener(own: Selection, trial: int, epoch: int, figures: Mapping[str, float]) -> None:
        live.epoch(own.entry, trial, own.trials[trial], epoch, figures)

    # The sender starts now, so that it imports wandb while the trials are fitted.
    with Client(Naming(Record(store.folder, store)), settings) as client:
        live = Live(client)
        yield listener
        try:
            publish(Record(store.folder, store), client)
        except (UserError, OSError) as error:
            messages.print(str(error), style="yellow")
