"""Working on the blocks of a large table or image side by side."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import TypeVar

from wilt_exp.base.cores import available_cores

A = TypeVar("A")
B = TypeVar("B")

# More threads than this wait for the disk, and each holds a block in memory.
_MAX_THREADS = 4


def map_in_order(
    work: Callable[[A], B],
    blocks: Iterable[A],
    threads: int | None = None,
    ended: Event | None = None,
) -> Generator[B, None, None]:
    """Like `map`, on threads. Unlike `Executor.map`, it reads only a few blocks ahead.

    `ended` is set when no more results are wanted, so that slow work can give up.
    """
    threads = threads or min(available_cores(), _MAX_THREADS)
    # Even a single thread works on while the caller uses a result.
    most_pending = max(threads, 2)
    pending: deque[Future[B]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        try:
            for block in blocks:
                pending.append(pool.submit(work, block))
                if len(pending) >= most_pending:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            if ended:
                ended.set()
