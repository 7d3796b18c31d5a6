"""Connecting an experiment to W&B."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from wilt_exp.base.console import messages
from wilt_exp.base.errors import UserError
from wilt_exp.experiments.design import Design
from wilt_exp.experiments.plan import Selection
from wilt_exp.experiments.runner import Listener
from wilt_exp.record.batches import Outcome
from wilt_exp.record.models import stored_model
from wilt_exp.record.record import Record


@contextmanager
def tracker(design: Design, folder: Path) -> Iterator[Listener | None]:
    """Yields what hears of slow fits' epochs; on a normal exit the record is finished."""
    if design.wandb.mode == "disabled":
        yield None
        return
    from wilt_exp.trackers.wandb.client import Client
    from wilt_exp.trackers.wandb.live import Live
    from wilt_exp.trackers.wandb.naming import Naming
    from wilt_exp.trackers.wandb.publishing import publish

    def listener(own: Selection, trial: int, epoch: int, figures: Mapping[str, float]) -> None:
        changes = {**own.changes, **own.trials[trial]}
        live.epoch(own.number, trial, own.arm, changes, epoch, figures)

    def save_model(record: Record, outcome: Outcome, trial: int, path: Path) -> None:
        # Any module of the user's own was named by this very command.
        stored_model(record.batches, outcome, trial, trust_code=True).save(path)

    # The sender starts now, so that it imports wandb while the trials are fitted.
    with Client(Naming(Record(folder)), design.wandb) as client:
        live = Live(client)
        yield listener
        try:
            publish(Record(folder), client, save_model)
        except (UserError, OSError) as error:
            messages.print(str(error), style="yellow")
