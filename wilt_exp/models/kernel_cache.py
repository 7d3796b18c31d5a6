"""The folders in which Numba keeps our compiled kernels."""

import hashlib
import io
import pickletools
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path

from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
from numba import config
from platformdirs import user_cache_path

KEPT_FOLDERS = 32
"""Enough for the kinds of CPU in a cluster. A folder takes a megabyte or two."""
_PICKLES_BY_SUFFIX = {".nbi": 2, ".nbc": 1}


def cache_root() -> Path:
    if config.CACHE_DIR:
        return Path(config.CACHE_DIR, "wilt-exp", "kernels").absolute()
    return user_cache_path("wilt-exp") / "kernels"


@cache
def prepared_folder(root: Path, package: Path) -> Path:
    """The folder for this package's sources on this CPU, rid of damaged files.

    Numba watches only a kernel's own file, not those of its helpers, and machines that share a
    folder can swap their code.
    """
    sources = b"".join(path.read_bytes() for path in sorted(package.glob("*.py")))
    checksum = hashlib.sha256(sources + _cpu().encode()).hexdigest()[:16]
    folder = root / f"{package.name}-{checksum}"
    folder.mkdir(parents=True, exist_ok=True)
    folder.touch()
    _remove_least_used(root)
    for path in folder.glob("*/*.nb[ic]"):
        # Another process may be healing the folder too.
        with suppress(FileNotFoundError):
            if not _is_whole(path):
                path.unlink()
    return folder


def _cpu() -> str:
    try:
        return f"{get_host_cpu_name()} {get_host_cpu_features().flatten()}"
    except RuntimeError:
        # LLVM cannot list the features of every CPU, and Numba then uses none.
        return get_host_cpu_name()


def _remove_least_used(root: Path) -> None:
    with suppress(FileNotFoundError):
        latest_first = sorted(root.iterdir(), key=lambda path: path.stat().st_mtime, reverse=True)
        for folder in latest_first[KEPT_FOLDERS:]:
            shutil.rmtree(folder, ignore_errors=True)


def _is_whole(path: Path) -> bool:
    """Parsed, not loaded: loading would import the very module that is being imported."""
    content = io.BytesIO(path.read_bytes())
    try:
        for _ in range(_PICKLES_BY_SUFFIX[path.suffix]):
            opcodes = [opcode.name for opcode, _, _ in pickletools.genops(content)]
    except (ValueError, OverflowError):
        return False
    return opcodes[0] == "PROTO"
