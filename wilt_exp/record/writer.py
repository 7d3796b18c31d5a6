"""An experiment's folder, for the one coordinator that may write to it."""

import itertools
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from filelock import FileLock, Timeout

from wilt_exp.base.arrays import Json
from wilt_exp.base.atomic import PARTIAL_PREFIX, atomically
from wilt_exp.base.documents import to_json
from wilt_exp.base.errors import UserError
from wilt_exp.record.record import LOCK, MANIFEST, Record

_LOCK_WAIT = 1.0
"""Seconds. `list` takes the lock for an instant to see whether it is held."""


def new_folder(title: str) -> Path:
    stem = Path("outputs", f"{time.strftime('%Y-%m-%d_%H%M%S')}_{title}")
    for attempt in itertools.count(1):
        folder = stem if attempt == 1 else stem.with_name(f"{stem.name}_{attempt}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return folder


@contextmanager
def claimed(folder: Path) -> Iterator[Record | None]:
    """Lock the folder and yield the record that it holds, if any. Other content is refused."""
    _existing_record(folder)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK, timeout=_LOCK_WAIT)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(
            f"Another wilt-exp is running in {folder}. Wait for it, or choose another out."
        ) from None
    try:
        _remove_partial_files(folder)
        yield _existing_record(folder)
    finally:
        lock.release()


def write_text(path: Path, text: str) -> None:
    with atomically(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, document: Json, indent: int | None = 2) -> None:
    write_text(path, to_json(document, indent) + "\n")


def write_yaml(path: Path, document: Json) -> None:
    write_text(path, yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True))


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _existing_record(folder: Path) -> Record | None:
    if not folder.exists():
        return None
    if folder.is_dir():
        names = [path.name for path in folder.iterdir()]
        if all(name == LOCK or name.startswith(PARTIAL_PREFIX) for name in names):
            return None
        if MANIFEST in names:
            return Record(folder)
    raise UserError(f"{folder} exists and is not a wilt-exp record. Choose a new or empty out.")


def _remove_partial_files(folder: Path) -> None:
    """Those that a killed coordinator left. Cluster jobs may still be writing batches."""
    for path in folder.glob(f"{PARTIAL_PREFIX}*"):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
