"""What made a record: the code, the libraries and the data."""

import json
import platform
import shutil
import subprocess
from datetime import datetime
from importlib import metadata
from itertools import islice
from pathlib import Path

from wilt_exp.record.files import TOOL
from wilt_exp.record.findings import Provenance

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
_ESTIMATOR_LIBRARIES = ("catboost", "lightgbm", "skops", "xgboost", "xgboost-cpu")
"""What `model=sklearn` may use. They are recorded where they are installed."""


def provenance(command: str, data_hash: str, user_folder: Path | None) -> Provenance:
    """`user_folder` holds the user's own code or configs, if there are any."""
    return Provenance(
        created=datetime.now().astimezone().isoformat(timespec="seconds"),
        command=command,
        version=metadata.version(TOOL),
        git_commit=_own_commit(),
        user_git_commit=_commit(user_folder) if user_folder else None,
        python=platform.python_version(),
        libraries={name: metadata.version(name) for name in _LIBRARIES} | _estimator_versions(),
        data_hash=data_hash,
    )


def _estimator_versions() -> dict[str, str]:
    return {
        name: found.version
        for name in _ESTIMATOR_LIBRARIES
        for found in islice(metadata.distributions(name=name), 1)
    }


def _own_commit() -> str | None:
    """Of a clone; else the one that pip installed from git."""
    root = Path(__file__).parents[2]
    if (root / ".git").exists():
        return _commit(root)
    installed = json.loads(metadata.distribution(TOOL).read_text("direct_url.json") or "{}")
    return installed.get("vcs_info", {}).get("commit_id")


def _commit(folder: Path) -> str | None:
    """With `-dirty` if the repository has changes."""
    if not shutil.which("git"):
        return None
    describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    done = subprocess.run(describe, cwd=folder, capture_output=True, text=True)
    return done.stdout.strip() or None
