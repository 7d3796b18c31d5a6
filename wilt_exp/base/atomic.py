"""Writing a file or folder so that it appears whole or not at all."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wilt_exp.base.errors import UserError

PARTIAL_PREFIX = ".partial-"


@contextmanager
def atomically(target: Path, *, sync: bool = False) -> Iterator[Path]:
    """Yield a path beside `target`; what is written there takes its name on success.

    With `sync` it also survives a power cut, which is worth the wait if it cannot be rebuilt.
    """
    partial = target.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:8]}-{target.name}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        if sync:
            _sync(*partial.glob("*"), partial)
        partial.replace(target)
        if sync:
            _sync(target.parent)
    except OSError as error:
        raise unwritable(target, error) from error
    finally:
        with suppress(OSError):
            remove(partial)


def write_text(path: Path, text: str, *, sync: bool = False) -> None:
    """A file that holds this text already is left alone."""
    content = text.encode()
    if not (
        path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
    ):
        with atomically(path, sync=sync) as partial:
            partial.write_bytes(content)


def unwritable(path: Path, error: OSError, how: str = "") -> UserError:
    cause = os.strerror(error.errno) if error.errno else error
    remedy = "Free some space or choose" if error.errno == errno.ENOSPC else "Choose"
    return UserError(f"Cannot write {path}: {cause}. {remedy} another place{how}.")


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()


def _sync(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            # Some network and container file systems cannot sync a folder.
            if error.errno != errno.EINVAL:
                raise
        finally:
            os.close(descriptor)
