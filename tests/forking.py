"""Running a command in a process of its own that has the large libraries loaded already.

Importing them takes most of a short command's time. wilt-exp itself is imported anew each time.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from wilt_exp.base.environment import run_environment

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "hydra.utils",
        "jinja2",
        "lightgbm",
        "numba.core.registry",
        "optuna",
        "pandas",
        "pyarrow.parquet",
        "pydantic.type_adapter",
        "pytorch_lightning",
        "rich.progress",
        "scipy.stats",
        "sklearn.linear_model",
        "torch._dynamo",
    ]
)


def run_forked(arguments, folder, env):
    """Like `subprocess.run` of `python -m wilt_exp ARGUMENTS`, with its output as text."""
    with TemporaryDirectory() as outputs:
        streams = [Path(outputs, name) for name in ("stdout", "stderr")]
        process = _FORKS.Process(target=_main, args=(arguments, folder, dict(env), streams))
        with run_environment():
            process.start()
        process.join()
        texts = (path.read_text() for path in streams)
        return subprocess.CompletedProcess(arguments, process.exitcode, *texts)


def _main(arguments, folder, env, streams):
    for number, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    for name in [name for name in sys.modules if name.partition(".")[0] == "wilt_exp"]:
        del sys.modules[name]
    sys.argv[1:] = arguments
    runpy.run_module("wilt_exp", run_name="__main__", alter_sys=True)
