"""Finding the selections that fail, so that the others can go on."""

import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from wilt_exp.base.atomic import write_text
from wilt_exp.base.console import messages
from wilt_exp.base.errors import UserError
from wilt_exp.experiments.plan import Selection
from wilt_exp.record.batches import Packed, PackedTrial
from wilt_exp.record.files import ERRORS
from wilt_exp.record.results import Result, Trial

T = TypeVar("T")
R = TypeVar("R")


class SharedFault(UserError):
    """Every trial that was tried failed in the same way."""


@dataclass(frozen=True)
class Failure(Generic[T]):
    item: T
    trace: str


def isolating(
    work: Callable[[Sequence[T]], Iterable[R]], items: Sequence[T]
) -> Iterator[R | Failure[T]]:
    """Work on all items at once. If that raises, halving finds those at fault."""
    try:
        done = list(work(items))
    except Exception:
        trace = traceback.format_exc()
    else:
        yield from done
        return
    if len(items) == 1:
        yield Failure(items[0], _without_installation(trace))
    else:
        yield from isolating(work, items[: len(items) // 2])
        yield from isolating(work, items[len(items) // 2 :])


def failed(selection: Selection, trace: str) -> Packed:
    trials = [Trial(number=n, status="failed", changes=own) for n, own in selection.trials.items()]
    result = Result(entry=selection.entry, status="failed", trials=trials, error=trace)
    return Packed(result, [PackedTrial(number) for number in selection.trials])


def report_failure(folder: Path, result: Result) -> None:
    first, path = result.trials[0].number, _error_file(folder, result)
    write_text(path, str(result.error))
    messages.print(f"Trial {first} failed: {result.cause} (details: {path})", style="red")


def remove_outdated_errors(folder: Path, results: Sequence[Result]) -> None:
    """Those of trials that have since finished, or were given up."""
    current = {_error_file(folder, own) for own in results if own.status == "failed"}
    for path in set((folder / ERRORS).glob("trial_*.txt")) - current:
        path.unlink()


def _error_file(folder: Path, result: Result) -> Path:
    return folder / ERRORS / f"trial_{result.trials[0].number}.txt"


def _without_installation(trace: str) -> str:
    """A record is passed on, and should not tell where its maker keeps Python."""
    folders = {*filter(None, sys.path), str(Path(__file__).parents[2])}
    for folder in sorted(folders, key=len, reverse=True):
        trace = trace.replace(f'File "{folder}/', 'File "')
    return trace
