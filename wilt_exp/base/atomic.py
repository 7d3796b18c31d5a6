"""Writing a file or folder so that it appears whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wilt_exp.base.errors import UserError

PARTIAL_PREFIX = ".partial-"


@contextmanager
def atomically(target: Path) -> Iterator[Path]:
    """Yield a path beside `target`; what is written there takes its name on success."""
    partial = target.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:8]}-{target.name}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        partial.replace(target)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise UserError(
            f"Cannot write {target}: {cause}. Free some space or choose another place."
        ) from error
    finally:
        if partial.is_dir():
            shutil.rmtree(partial)
        elif partial.exists():
            partial.unlink()
