"""Calling another library: on our number of threads, and with each warning shown once."""

import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from wilt_exp.base.console import messages

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController


@contextmanager
def library_call(library: str, threads: int) -> Iterator[list[warnings.WarningMessage]]:
    """Yields the warnings as they come, instead of printing them. Import `library` first."""
    with _thread_pools(library).limit(limits=threads), warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        yield seen


def one_blas_thread() -> AbstractContextManager[object]:
    """For many small products, whose threads stall as soon as another process takes a core."""
    return _thread_pools("numpy").limit(limits=1, user_api="blas")


@cache
def warn_once(text: str) -> None:
    """A study would repeat it for each of its fits."""
    messages.print(text, style="yellow")


@cache
def _thread_pools(library: str) -> "ThreadpoolController":
    """Finding them takes longer than a small fit, and each library may bring one of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
