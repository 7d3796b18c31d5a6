"""Timing calls and whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@dataclass(frozen=True)
class Figure:
    """One row of the benchmark table."""

    what: str
    ours: str
    peer: str = ""
    target: str = ""
    met: bool | None = None


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float
    output: str


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of some calls, which is the least disturbed one."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_python(*arguments: object, folder: Path) -> Usage:
    """Wall time and peak resident memory of `python ARGUMENTS`, run in `folder`."""
    # GNU time reports the child alone; a child of this process would inherit our own peak.
    with tempfile.NamedTemporaryFile("r") as peak:
        command = ["/usr/bin/time", "-f", "%M", "-o", peak.name, sys.executable]
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
        start = time.perf_counter()
        done = subprocess.run(
            [*command, *map(str, arguments)],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            raise RuntimeError(f"{arguments} failed:\n{done.stdout}{done.stderr}")
        return Usage(seconds, int(peak.read()) / 1024, done.stdout)


def run_command(*arguments: object, folder: Path) -> Usage:
    """The same for `wilt-exp ARGUMENTS`."""
    return run_python("-m", "wilt_exp", *arguments, folder=folder)
