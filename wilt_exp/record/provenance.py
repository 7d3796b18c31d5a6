"""What made a record: the code, the libraries and the data."""

import json
import platform
import shutil
import subprocess
from datetime import datetime
from importlib import metadata
from pathlib import Path

from wilt_exp.base.arrays import Json
from wilt_exp.base.formats import FORMAT
from wilt_exp.record.record import TOOL

_LIBRARIES = (
    "hydra-core",
    "numba",
    "numpy",
    "omegaconf",
    "optuna",
    "pandas",
    "pyarrow",
    "pytorch-lightning",
    "scikit-learn",
    "scipy",
    "torch",
    "wandb",
)


def manifest(command: str, data_hash: str) -> Json:
    return {
        "tool": TOOL,
        "format": FORMAT,
        "created": datetime.now().astimezone().isoformat(timespec="seconds"),
        "command": command,
        "version": metadata.version(TOOL),
        "git_commit": _git_commit(),
        "python": platform.python_version(),
        "libraries": {name: metadata.version(name) for name in _LIBRARIES},
        "data_hash": data_hash,
    }


def _git_commit() -> str | None:
    """Of a clone, with `-dirty` if it has changes; else the one that pip installed from git."""
    root = Path(__file__).parents[2]
    if (root / ".git").exists() and shutil.which("git"):
        describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        done = subprocess.run(describe, cwd=root, capture_output=True, text=True)
        return done.stdout.strip() or None
    installed = json.loads(metadata.distribution(TOOL).read_text("direct_url.json") or "{}")
    return installed.get("vcs_info", {}).get("commit_id")
