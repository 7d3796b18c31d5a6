"""Fetching a public data set, and the folder that keeps it."""

import io
from dataclasses import dataclass
from pathlib import Path

from rich.progress import Progress, TaskID

from wilt_exp.base.console import messages, progress_bar
from wilt_exp.base.errors import UserError


@dataclass
class _Meter:
    """Our progress bar, behind the interface that pooch expects of one."""

    bar: Progress
    task: TaskID
    total: int = 0

    def update(self, size: int) -> None:
        self.bar.update(self.task, advance=size, total=self.total or None)

    def reset(self) -> None:
        self.bar.reset(self.task)

    def close(self) -> None:
        self.bar.stop()


def cache_folder() -> Path:
    import pooch

    return pooch.os_cache("wilt-exp")


def download(url: str, remedy: str) -> bytes:
    import pooch

    messages.print(f"Downloading {url}", style="dim")
    content = io.BytesIO()
    with progress_bar() as bar:
        meter = _Meter(bar, bar.add_task("Downloading", total=None))
        try:
            pooch.HTTPDownloader(progressbar=meter, chunk_size=1 << 16)(url, content, None)
        except OSError as error:
            raise UserError(f"Cannot download {url} ({type(error).__name__}). {remedy}") from error
    return content.getvalue()
