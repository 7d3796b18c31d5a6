"""`wilt-exp list`."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

from wilt_exp.base.console import output
from wilt_exp.base.errors import UserError
from wilt_exp.record.record import MANIFEST, Record

_HEADER = ("record", "status", "data", "fits", "result")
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
    if os.path.isfile(folder / MANIFEST):  # noqa: PTH113 - Path.is_file raises if it may not look
        yield folder
    elif depth and os.access(folder, os.R_OK):
        for child in sorted(folder.iterdir()):
            if child.is_dir() and not child.name.startswith("."):
                yield from _candidates(child, depth - 1)


def _row(path: Path) -> tuple[str, ...]:
    try:
        record = Record(path)
        summary = record.summary
        data, fits = summary.get("data", {}).get("name", ""), summary.get("trials")
        return str(path), record.status, data, f"{fits:,}" if fits else "", _result(record)
    except UserError as error:
        return str(path), "unreadable", "", "", str(error)


def _result(record: Record) -> str:
    summary = record.summary
    side = next(
        (side for side in ("test", "val", "train") if "accuracy" in summary.get(side, {})), None
    )
    if side is None:
        return ""
    low, high = summary["interval"].get("accuracy", (None, None))
    interval = "" if low is None else f" ({low:.3f} to {high:.3f})"
    mean = "mean " if "repeats" in summary else ""
    return f"{mean}{side} accuracy {summary[side]['accuracy']:.3f}{interval}"
