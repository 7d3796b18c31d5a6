"""The saved model: all that prediction needs, in one safetensors file."""

import json
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from wilt_exp.base.arrays import Array, Bools, Floats, Ints
from wilt_exp.base.atomic import atomically
from wilt_exp.base.errors import UserError
from wilt_exp.base.formats import FORMAT, check_format
from wilt_exp.data.dataset import Input
from wilt_exp.evaluation.decision import Decision
from wilt_exp.models.family import Classifier, State
from wilt_exp.models.frame import Frame


@dataclass(frozen=True, eq=False)
class Model:
    """Takes (rows, inputs) in the user's units: category codes, and NaN for missing or unseen."""

    frame: Frame
    classifier: Classifier
    decision: Decision

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.frame.transform.inputs

    @property
    def classes(self) -> tuple[str, ...]:
        return self.frame.classes

    def scores(self, x: Floats) -> Floats:
        return self.decision.adjust(self.classifier.scores(self.frame.transform(x)))

    def classify(self, x: Floats) -> Ints:
        if self.decision != Decision():
            return self.decision.classify(self.scores(x))
        return self.classifier.classify(self.frame.transform(x))

    def outside_training_range(self, x: Floats) -> Bools:
        """(rows, inputs)"""
        return (x < self.frame.low) | (x > self.frame.high)

    def save(self, path: Path) -> None:
        frame, frame_arrays = self.frame.flatten()
        state = self.classifier.state()
        header = {
            "format": FORMAT,
            "frame": frame,
            "classifier": {"kind": state.kind, "spec": state.spec},
            "decision": asdict(self.decision),
        }
        parts = {"frame": frame_arrays, "classifier": state.arrays}
        arrays = {
            f"{part}/{name}": np.ascontiguousarray(array)
            for part, named in parts.items()
            for name, array in named.items()
        }
        text = json.dumps(header)
        with atomically(path) as partial:
            partial.write_bytes(save(arrays, {"wilt_exp": text, "crc32": _checksum(text, arrays)}))

    @classmethod
    def load(cls, path: Path, *, trust_code: bool = False) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                metadata = file.metadata()
                header = json.loads(metadata["wilt_exp"])
                check_format(header["format"], path)
                arrays = {key: file.get_tensor(key) for key in list(file.keys())}
            if metadata["crc32"] != _checksum(metadata["wilt_exp"], arrays):
                raise ValueError("its checksum is wrong")
            parts: dict[str, dict[str, Array]] = {"frame": {}, "classifier": {}}
            for key, array in arrays.items():
                part, name = key.split("/", 1)
                parts[part][name] = array
            state = State(**header["classifier"], arrays=parts["classifier"])
            return cls(
                Frame.unflatten(header["frame"], parts["frame"]),
                state.restore(trust_code=trust_code),
                Decision(**header["decision"]),
            )
        except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
            raise UserError(
                f"{path} is damaged or not a wilt-exp model ({error}). Restore it from a copy, "
                "or run the experiment's command again to rebuild it."
            ) from error


def _checksum(header: str, arrays: dict[str, Array]) -> str:
    checksum = zlib.crc32(header.encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].tobytes(), checksum)
    return f"{checksum:08x}"
