"""Claiming an experiment's folder, for the one process that may write to it."""

import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from wilt_exp.base.atomic import PARTIAL_PREFIX, remove, unwritable
from wilt_exp.base.errors import UserError
from wilt_exp.record.files import LOCK, STORE, is_record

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
        except OSError as error:
            raise unwritable(folder, error, " with out=FOLDER") from error
        break
    return folder


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Lock a record, or a folder that is new or empty. Other content is refused."""
    lock = FileLock(folder / LOCK, timeout=_LOCK_WAIT)
    try:
        if folder.exists() and not (is_record(folder) or _is_empty(folder)):
            raise UserError(
                f"{folder} exists and is not a wilt-exp record. Choose a new or empty out."
            )
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise UserError(
            f"Another wilt-exp is running in {folder}. Wait for it, or choose another out."
        ) from None
    except OSError as error:
        raise unwritable(folder, error, " with out=FOLDER") from error
    try:
        # What a killed process left. Cluster jobs may still be writing batches.
        for place in (folder, folder / STORE):
            for partial in place.glob(f"{PARTIAL_PREFIX}*"):
                remove(partial)
        yield
    finally:
        lock.release()


def _is_empty(folder: Path) -> bool:
    """But for what a process leaves that is killed before it has stored its experiment."""
    return folder.is_dir() and all(
        path.name == LOCK
        or path.name.startswith(PARTIAL_PREFIX)
        or (path.name == STORE and _is_empty(path))
        for path in folder.iterdir()
    )
