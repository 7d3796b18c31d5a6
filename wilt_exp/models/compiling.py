"""Compiling Numba kernels once, and telling the user why that run is slow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from numba import config, njit
from numba.core import event

from wilt_exp.base.console import messages
from wilt_exp.models.kernel_cache import cache_root, prepared_folder

F = TypeVar("F", bound=Callable[..., Any])

_CONFIG_LOCK = Lock()
_unwritable_roots: list[Path] = []


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self, what: str) -> None:
        self._what, self._announced = what, False

    def on_start(self, started: Any) -> None:
        if self._announced:
            return
        self._announced = True
        outlook = "Later runs take it from the cache."
        if _unwritable_roots:
            outlook = (
                f"Every run will, as {_unwritable_roots[0]} cannot be written. "
                "Set NUMBA_CACHE_DIR to a folder that can."
            )
        messages.print(f"Compiling {self._what} for this CPU. {outlook}", style="dim")

    def on_end(self, ended: Any) -> None:
        """Numba requires both hooks."""


@contextmanager
def announcing_compilation(what: str) -> Iterator[None]:
    """Say so if Numba compiles inside this block; loading from its cache stays silent."""
    with event.install_listener("numba:compile", _Announcer(what)):
        yield


def cached_kernel(function: F) -> F:
    """Compile a function for threads, and keep it until any file of its package changes."""
    compiled = partial(njit, function, nogil=True, error_model="numpy")
    with _CONFIG_LOCK:
        root = cache_root()
        # Numba raises RuntimeError if it can write nowhere.
        with suppress(OSError, RuntimeError):
            folder = prepared_folder(root, Path(function.__code__.co_filename).parent)
            with _caching_in(folder):
                kernel = compiled(cache=True)
            # The folders that Numba falls back on could hold stale code.
            if Path(kernel.stats.cache_path).is_relative_to(folder):
                return kernel
        _unwritable_roots.append(root)
    return compiled()


@contextmanager
def _caching_in(folder: Path) -> Iterator[None]:
    """Numba reads this setting once for each function, as it is decorated."""
    before, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        yield
    finally:
        config.CACHE_DIR = before
