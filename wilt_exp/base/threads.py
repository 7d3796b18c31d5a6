"""Working on the blocks of a large table side by side."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from wilt_exp.base.cores import available_cores

A = TypeVar("A")
B = TypeVar("B")

# More threads than this wait for the disk, and each holds a block in memory.
_MAX_THREADS = 4


def map_in_order(work: Callable[[A], B], blocks: Iterable[A]) -> Iterator[B]:
    """Like `map`, on threads. Unlike `Executor.map`, it reads only a few blocks ahead."""
    threads = min(available_cores(), _MAX_THREADS)
    pending: deque[Future[B]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for block in blocks:
            pending.append(pool.submit(work, block))
            if len(pending) >= threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
