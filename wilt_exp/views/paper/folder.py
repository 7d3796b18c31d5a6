"""Putting files into a folder that may hold the user's own."""

import hashlib
import shutil
from pathlib import Path

from wilt_exp.base.atomic import atomically, write_text
from wilt_exp.base.documents import to_json
from wilt_exp.base.errors import UserError
from wilt_exp.data.tables.spelling import listing
from wilt_exp.record.files import is_record, read_document

LEDGER = ".wilt-exp-files.json"
"""The name and digest of each file that was written. Only these are ever replaced or removed."""


def check_folder(folder: Path) -> None:
    if is_record(folder):
        raise UserError(
            f"{folder} is a record. Give -o another folder, such as {folder / 'paper'}."
        )
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Give -o the name of a folder.")
    if folder.suffix[1:].isalpha() and not folder.exists():
        raise UserError(
            f"{folder} looks like a file's name. Give -o a folder, which gets every table and "
            "figure in each format; if you mean this one, make it first. Only compare "
            "also takes PAGE.html."
        )


def place_files(source: Path, folder: Path) -> list[str]:
    """Copy all files, or none. Returns those of an earlier export that it removed."""
    new = {path.name: _stamp(path) for path in sorted(source.iterdir())}
    earlier = set(read_document(folder / LEDGER).get("files", ()))
    known = {stamp.rpartition(" ")[0] for stamp in earlier} | new.keys()
    # A link counts as the user's, wherever it leads.
    ours = {
        path.name
        for path in folder.glob("*")
        if path.name in known
        and path.is_file()
        and not path.is_symlink()
        and _stamp(path) in {*earlier, new.get(path.name)}
    }
    taken = [name for name in new if (folder / name).exists() or (folder / name).is_symlink()]
    if theirs := [name for name in taken if name not in ours]:
        raise UserError(
            f"Nothing was written, since that would replace what you made or changed in {folder}: "
            f"{listing(theirs)}. Rename or delete that, or give -o another folder."
        )
    # If this is interrupted, the next export still knows both the old files and the new.
    _write_ledger(folder, earlier | set(new.values()))
    for name in new:
        with atomically(folder / name) as partial:
            shutil.copyfile(source / name, partial)
    stale = sorted(ours - new.keys())
    for name in stale:
        (folder / name).unlink()
    _write_ledger(folder, set(new.values()))
    return stale


def _stamp(path: Path) -> str:
    return f"{path.name} {hashlib.sha256(path.read_bytes()).hexdigest()[:16]}"


def _write_ledger(folder: Path, stamps: set[str]) -> None:
    write_text(folder / LEDGER, to_json({"files": sorted(stamps)}, indent=1) + "\n")
