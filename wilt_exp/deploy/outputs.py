"""Keeping an output from replacing what it was made from."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from wilt_exp.base.errors import UserError

_RECORD_MARKS = ("manifest.json", "config.yaml")


def check_output(output: Path, sources: Iterable[Path]) -> None:
    """Refuse a path that holds one of `sources`, a file of any record, or a read-only file."""
    if not output.exists():
        return
    if output.is_dir():
        raise UserError(f"{output} is a folder. Give -o the name of a file.")
    if any(source.exists() and output.samefile(source) for source in sources):
        raise UserError(f"{output} is an input, and is never overwritten. Give -o another name.")
    for folder in output.resolve().parents:
        if all((folder / name).is_file() for name in _RECORD_MARKS):
            raise UserError(
                f"{output} is in the record {folder.name}, whose files are never overwritten. "
                "Give -o another name."
            )
    # Renaming over a file ignores its permissions, and so does `os.access` for root.
    if not (output.stat().st_mode & stat.S_IWUSR and os.access(output, os.W_OK)):
        raise UserError(f"{output} is read-only. Make it writable, or give -o another name.")
