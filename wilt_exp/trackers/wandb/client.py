"""Our end of the line to the sender, the process that alone imports wandb.

A process of its own can be stopped when a server stalls, keeps W&B's output off the terminal,
and leaves alone any W&B session of a notebook that calls us.
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from threading import Thread
from typing import IO, Self

from wilt_exp.base.arrays import Json
from wilt_exp.base.console import messages
from wilt_exp.record.record import Record
from wilt_exp.trackers.naming import Naming
from wilt_exp.trackers.wandb.settings import FOLDER, LOG, Wandb

_GOODBYE_SECONDS = 5
_OF_ANOTHER_RUN = ("RUN_ID", "SWEEP_ID", "SWEEP_PARAM_PATH", "SERVICE", "RESUME", "NOTES", "LAUNCH")


class NotSent(Exception):
    """Why W&B does not have everything."""


class Client:
    def __init__(self, record: Record, settings: Wandb) -> None:
        naming = Naming(record, settings.name)
        self.naming, self.settings = naming, settings
        root = record.path.absolute()
        self.log = record.path / FOLDER / LOG
        self.log.parent.mkdir(exist_ok=True)
        # Artifacts wait in a folder whose path W&B is told. Offline runs need it to last.
        self._scratch = TemporaryDirectory(ignore_cleanup_errors=True)
        staging = self._scratch.name if settings.mode == "online" else str(root / FOLDER)
        with self.log.open("w") as log:
            # -P: nothing in the record, which is the working folder, can be imported.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "wilt_exp.trackers.wandb.sender"],
                cwd=root,
                env=_environment(settings, staging),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        self._orders: SimpleQueue[Json | None] = SimpleQueue()
        self._replies: SimpleQueue[Json] = SimpleQueue()
        Thread(target=self._write, args=[self._process.stdin], daemon=True).start()
        Thread(target=self._read, args=[self._process.stdout], daemon=True).start()
        # Records may share a group, but each keeps its own artifacts and dashboard.
        names = {"group": settings.group or naming.group, "own_name": naming.group}
        self._orders.put(vars(settings) | names | {"identity": naming.identity})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._orders.put(None)
        try:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_GOODBYE_SECONDS)
        finally:
            self._process.kill()
            self._process.wait()
            self._scratch.cleanup()

    def order(self, method: str, **arguments: object) -> None:
        """Have the sender call one of its methods. This never waits."""
        self._orders.put({"method": method, "arguments": arguments})

    def reply(self) -> Json:
        try:
            reply = self._replies.get(timeout=self.settings.timeout)
        except Empty:
            self._process.kill()
            raise NotSent(f"nothing got through for {self.settings.timeout:g} s") from None
        if "error" in reply:
            raise NotSent(reply["error"])
        return reply

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            for order in iter(self._orders.get, None):
                pipe.write(json.dumps(order).encode() + b"\n")
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        with suppress(ValueError), pipe:
            for reply in map(json.loads, pipe):
                if "note" in reply:
                    messages.print(reply["note"], style="dim")
                else:
                    self._replies.put(reply)
        self._replies.put({"error": "its process ended early"})


def _environment(settings: Wandb, staging: str) -> dict[str, str]:
    dropped = {f"WANDB_{name}" for name in _OF_ANOTHER_RUN}
    return {name: value for name, value in os.environ.items() if name not in dropped} | {
        "WANDB_MODE": settings.mode,
        "WANDB_ERROR_REPORTING": "false",
        "WANDB_DATA_DIR": staging,
        "WANDB_CACHE_DIR": staging,
        # When unset, wandb finds out the host's name and asks Kubernetes for the image's.
        "WANDB_HOST": "",
        "WANDB_DOCKER": "",
    }
