"""The terminal: consoles that never read users' text as markup, and a progress bar."""

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

output = Console(markup=False, emoji=False, highlight=False)
messages = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)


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
