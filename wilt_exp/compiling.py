"""Telling the user why the first run is slow."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from wilt_exp.console import messages


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self, what: str) -> None:
        self._pending = [f"Compiling {what} for this CPU. Later runs take it from the cache."]

    def on_start(self, started: Any) -> None:
        if self._pending:
            messages.print(self._pending.pop(), style="dim")

    def on_end(self, ended: Any) -> None:
        """Numba requires both hooks."""


@contextmanager
def announcing_compilation(what: str) -> Iterator[None]:
    """Say so if Numba compiles inside this block; loading from its cache stays silent."""
    with event.install_listener("numba:compile", _Announcer(what)):
        yield
