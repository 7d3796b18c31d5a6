"""Running each round on all of LightGBM's threads or on one, whichever is faster just now.

The threads wait for each other several times for each leaf, so beside a busy process they can be
ten times slower than one. The trees are the same either way.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from threadpoolctl import ThreadpoolController

_RETRY_AFTER = 10
"""The slower way is tried again after this many times its own duration."""


@dataclass
class _Timing:
    seconds: float = 0.0
    retry_at: float = -float("inf")


class ThreadChooser:
    def __init__(self, clock: Callable[[], float] = time.perf_counter) -> None:
        self._clock = clock
        self._threaded, self._serial = _Timing(), _Timing()

    @contextmanager
    def round(self) -> Iterator[None]:
        start = self._clock()
        faster, slower = sorted((self._serial, self._threaded), key=lambda way: way.seconds)
        chosen = slower if start >= slower.retry_at else faster
        with ExitStack() as restoring:
            for runtime in self._runtimes if chosen is self._serial else ():
                # LightGBM fixes its teams' sizes as it starts. This makes OpenMP form no teams.
                levels = runtime.omp_get_max_active_levels()
                restoring.callback(runtime.omp_set_max_active_levels, levels)
                runtime.omp_set_max_active_levels(0)
            yield
        chosen.seconds = self._clock() - start
        chosen.retry_at = start + _RETRY_AFTER * chosen.seconds

    @cached_property
    def _runtimes(self) -> list[Any]:
        """Those of OpenMP 3.0 or later. Microsoft's is older, and keeps its threads."""
        found = ThreadpoolController().select(user_api="openmp").lib_controllers
        return [own.dynlib for own in found if hasattr(own.dynlib, "omp_set_max_active_levels")]
