"""Compiling Numba kernels once, and telling the user why that run is slow."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from wilt_exp.base.console import messages

F = TypeVar("F", bound=Callable[..., Any])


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


def cached_kernel(function: F) -> F:
    """Compile a function for threads, and keep it until any file of its package changes.

    Numba's own cache watches only the function's file, so after an upgrade it could go on running
    an old version of a helper from another file.
    """
    kernel = njit(nogil=True, error_model="numpy")(function)
    kernel._cache = _PackageCache(function)
    return kernel


class _PackageCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile: 0.3 s. This needs its runtime only."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        package = Path(self._py_func.__code__.co_filename).parent
        return (*super()._index_key(signature, codegen), _checksum(package))


@cache
def _checksum(package: Path) -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(package.glob("*.py"))))
