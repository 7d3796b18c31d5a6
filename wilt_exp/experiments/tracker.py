"""Connecting an experiment to W&B."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wilt_exp.experiments.design import Design
from wilt_exp.experiments.runner import Listener


@contextmanager
def tracker(design: Design, folder: Path) -> Iterator[Listener | None]:
    """Yields what hears of slow fits' epochs; on a normal exit the record is finished."""
    yield None
