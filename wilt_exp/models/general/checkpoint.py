"""The file from which an interrupted fit goes on."""

import json
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.optim import Optimizer

from wilt_exp.base.atomic import atomically
from wilt_exp.models.general.history import History, Weights

_SECONDS_BETWEEN_WRITES = 1.0


class Checkpoint:
    """Every epoch is kept in memory. It is written at once if epochs are slow, else on `flush`."""

    def __init__(self, path: Path, optimizers: Sequence[Optimizer]) -> None:
        self._path, self._optimizers = path, optimizers
        self._written = time.monotonic()
        self._pending: tuple[Weights, dict[str, Any]] | None = None

    def keep(self, history: History) -> None:
        parts = {"last": history.last, "best": history.best}
        for member, optimizer in enumerate(self._optimizers):
            for number, moments in optimizer.state_dict()["state"].items():
                parts[f"{member}:{number}"] = moments
        tensors = {
            f"{part}/{name}": tensor.to("cpu", copy=True).contiguous()
            for part, named in parts.items()
            for name, tensor in named.items()
        }
        curves = {name: list(values) for name, values in history.curves.items()}
        notes = {"curves": curves, "best_epoch": history.best_epoch, "stop": history.stop}
        self._pending = tensors, notes
        if time.monotonic() - self._written >= _SECONDS_BETWEEN_WRITES:
            self.flush()

    def flush(self) -> None:
        if self._pending is not None:
            tensors, notes = self._pending
            with atomically(self._path) as partial:
                partial.write_bytes(save(tensors, {"history": json.dumps(notes)}))
            self._pending, self._written = None, time.monotonic()

    def restore(self, network: nn.Module) -> History:
        """Load the saved epoch. A missing or unusable file means starting afresh."""
        parts: dict[str, Weights] = defaultdict(dict)
        try:
            with safe_open(self._path, "pt") as file:
                notes = json.loads(file.metadata()["history"])
                for key in file.keys():  # noqa: SIM118 - the file is not a mapping
                    part, name = key.split("/", 1)
                    parts[part][name] = file.get_tensor(key).clone()
        except (OSError, SafetensorError):
            return History()
        history = History(last=parts.pop("last"), best=parts.pop("best"), **notes)
        if _shapes(history.last) != _shapes(network.state_dict()):
            return History()
        network.load_state_dict(history.last)
        states: list[dict[int, Weights]] = [{} for _ in self._optimizers]
        for part, moments in parts.items():
            member, number = map(int, part.split(":"))
            states[member][number] = moments
        for optimizer, state in zip(self._optimizers, states, strict=True):
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        return history


def _shapes(weights: dict[str, Tensor]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(tensor.shape) for name, tensor in weights.items()}
