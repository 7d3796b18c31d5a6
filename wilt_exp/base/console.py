"""The terminal: consoles that never obey users' text, and a progress bar."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from rich.console import Console, ConsoleOptions, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.segment import Segment

# The C0 and C1 controls but for tab and newline, and the marks that reorder a line.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SILENT = ContextVar("silent", default=False)


def printable(text: str) -> str:
    """Controls are dropped, not spelled out: Rich has laid them out as having no width."""
    return _CONTROLS.sub("", text)


class _SafeConsole(Console):
    def print(self, *objects: Any, **options: Any) -> None:
        if not _SILENT.get():
            super().print(*objects, **options)

    def render(
        self, renderable: RenderableType, options: ConsoleOptions | None = None
    ) -> Iterable[Segment]:
        """Rich's own codes pass: it keeps them in styles and in control segments."""
        for segment in super().render(renderable, options):
            yield segment if segment.control else Segment(printable(segment.text), segment.style)


output = _SafeConsole(markup=False, emoji=False, highlight=False)
messages = _SafeConsole(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)


@contextmanager
def silenced() -> Iterator[None]:
    """Only for this thread: another may be running an experiment."""
    token = _SILENT.set(True)
    try:
        yield
    finally:
        _SILENT.reset(token)


def progress_bar() -> Progress:
    """A bar with the time left. It clears itself, and stays out of logs and pipes."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=messages,
        transient=True,
        refresh_per_second=4,
        disable=not messages.is_terminal,
    )
