"""Keeping an output from replacing what it was made from."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import as_list
from wilt_exp.data.origin import Origin, fingerprint
from wilt_exp.record.files import CONFIG, is_record, read_document
from wilt_exp.record.sweep import Sweep


def check_output(output: Path, sources: Iterable[Path]) -> None:
    """Refuse a path that holds one of `sources`, a file of any record, or a read-only file."""
    if not output.exists():
        return
    if output.is_dir():
        raise UserError(f"{output} is a folder. Give -o the name of a file.")
    if any(source.exists() and output.samefile(source) for source in sources):
        raise UserError(f"{output} is an input, and is never overwritten. Give -o another name.")
    for folder in output.resolve().parents:
        if is_record(folder):
            raise UserError(
                f"{output} is in the record {folder.name}, whose files are never overwritten. "
                "Give -o another name."
            )
    # Renaming over a file ignores its permissions, and so does `os.access` for root.
    if not (output.stat().st_mode & stat.S_IWUSR and os.access(output, os.W_OK)):
        raise UserError(f"{output} is read-only. Make it writable, or give -o another name.")


def check_not_trained_on(output: Path, origin: Origin, record: Path) -> None:
    """The record's paths tell a file that was edited since, and `origin` one that was moved."""
    if not output.is_file():
        return
    named = (path for path in _data_paths(record) if path.exists())
    if any(map(output.samefile, named)) or fingerprint(output) in origin.files:
        raise UserError(
            f"{output} holds this model's training data, and is never overwritten. "
            "Give -o another name."
        )


def _data_paths(record: Path) -> list[Path]:
    """`record` may be the folder or its model file."""
    config = read_document((record.parent if record.is_file() else record) / CONFIG)
    arms = Sweep.from_config(config).configs
    values = [value for arm in arms for value in arm.get("data", {}).values()]
    paths = [Path(own) for value in values for own in as_list(value) if isinstance(own, str)]
    return [path for path in paths if path.is_absolute()]
