"""A small sweep, a logger of a user's, and commands in this process."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import requests

from wilt_exp.cli import _dispatch

SWEEP = ("model=shallow", "model.hidden=2,3", "seed=0,1", "trainer.max_epochs=8")
NAMES = [f"{n}: model.hidden={2 + n // 2} seed={n % 2}" for n in range(4)]
DIARY = "+logger.diary._target_=diary.Diary"

_DIARY = """
import json, os
from pathlib import Path
from pytorch_lightning.loggers import Logger
from pytorch_lightning.utilities import rank_zero_only

class Diary(Logger):
    name = version = "diary"

    def __init__(self, save_dir, run_name, api_key=None, url=None, login=None):
        self.path, self.key = Path(save_dir), api_key
        self.run = {"name": run_name, "steps": []}

    def log_hyperparams(self, params):
        if os.environ.get("BREAK_AT") == self.run["name"][0]:
            raise ConnectionError(f"{self.key} was refused")
        self.run["params"] = params

    @rank_zero_only
    def log_metrics(self, metrics, step=None):
        self.run["steps"].append([step, metrics])

    def finalize(self, status):
        if "params" in self.run:
            self.path.mkdir(exist_ok=True)
            with (self.path / "runs.jsonl").open("a") as file:
                print(json.dumps(self.run | {"status": status}), file=file)
"""


def write_diary():
    Path("diary.py").write_text(_DIARY)


def diary_of(record):
    return list(map(json.loads, (record.path / "diary/runs.jsonl").read_text().splitlines()))


def cli(*arguments):
    """Raises the `UserError` that the command would print."""
    _dispatch(list(map(str, arguments)))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def served(module, *arguments, log, ready):
    """The address of a server on loopback, once `ready` answers there."""
    port = free_port()
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with log.open("w") as output:
        process = psutil.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port)],
            cwd=log.parent,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    address, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 180
    try:
        while not _answers(address + ready):
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield address
    finally:
        for own in [*process.children(recursive=True), process] if process.poll() is None else []:
            own.kill()
        process.wait()


def _answers(address):
    try:
        return requests.get(address, timeout=30).ok
    except requests.ConnectionError:
        return False
