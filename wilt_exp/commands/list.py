"""`wilt-exp list`."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

from wilt_exp.base.console import output
from wilt_exp.base.errors import UserError
from wilt_exp.record.files import EXPERIMENT, MANIFEST
from wilt_exp.record.record import Record
from wilt_exp.record.summary import Brief

_HEADER = ("record", "status", "data", "fits", "result", "tags")
_DEEPEST = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path("outputs"), metavar="FOLDER")


def run(arguments: argparse.Namespace) -> None:
    folder: Path = arguments.folder
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Name the one that holds the records.")
    rows = [row for path in _candidates(folder, _DEEPEST) if (row := _row(path))]
    if not rows:
        output.print(f"There is no record in {folder}.")
        return
    # Rich's tables would take a millisecond a row.
    widths = [max(map(len, column)) for column in zip(_HEADER, *rows, strict=True)]
    header, *lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (_HEADER, *rows))
    output.print(header, style="dim", soft_wrap=True)
    output.out("\n".join(lines))


def _candidates(folder: Path, depth: int) -> Iterator[Path]:
    # Path.is_file raises if it may not look.
    if any(os.path.isfile(folder / name) for name in (MANIFEST, EXPERIMENT)):  # noqa: PTH113
        yield folder
    elif depth and os.access(folder, os.R_OK):
        for child in sorted(folder.iterdir()):
            if child.is_dir() and not child.name.startswith("."):
                yield from _candidates(child, depth - 1)


def _row(path: Path) -> tuple[str, ...]:
    try:
        record = Record(path)
        brief, tags = Brief.of(record.summary), " ".join(record.tags)
        return str(path), record.status, brief.data, _fits(record, brief), _result(brief), tags
    except UserError as error:
        return str(path), "unreadable", "", "", str(error), ""


def _fits(record: Record, brief: Brief) -> str:
    if record.status in ("finished", "failed"):
        return f"{brief.trials or 0:,}"
    progress = record.progress
    return f"{progress.done:,}" + (f" of {progress.planned:,}" if progress.planned else "")


def _result(brief: Brief) -> str:
    if brief.accuracy is None:
        return ""
    low, high = brief.interval
    interval = "" if low is None else f" ({low:.3f} to {high:.3f})"
    return f"{'mean ' * brief.is_mean}{brief.side} accuracy {brief.accuracy:.3f}{interval}"
