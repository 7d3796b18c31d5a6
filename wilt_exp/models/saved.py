"""The saved model: all that prediction needs, in one safetensors file.

That file is a frame and weights together. A record's batches hold the two apart, in the same form,
since the trials of one split share their frame.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from wilt_exp.base.arrays import Array, Bools, Floats, Ints, Json
from wilt_exp.base.atomic import atomically
from wilt_exp.base.errors import UserError
from wilt_exp.base.formats import FORMAT, check_format
from wilt_exp.base.tensors import pack, reproducible, unpack
from wilt_exp.data.dataset import Input
from wilt_exp.evaluation.decision import Decision
from wilt_exp.models.classifier import Classifier, State
from wilt_exp.models.frame import Frame

Parts = tuple[Json, dict[str, Array]]
"""A header, and arrays that are named `part/name`."""

_CHECKED_ROWS = 16
_SAME_SCORE = 1e-4
"""Another CPU or torch may round differently."""


@dataclass(frozen=True, eq=False)
class Model:
    """Takes (rows, inputs) in the user's units: category codes, and NaN for missing or unseen."""

    frame: Frame
    classifier: Classifier
    decision: Decision
    source: str = ""
    """Where it was opened, without folders, such as `trial 3 of the record sweep`. Not saved."""

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.frame.transform.inputs

    @property
    def classes(self) -> tuple[str, ...]:
        return self.frame.classes

    def scores(self, x: Floats) -> Floats:
        return self.decision.adjust(self.classifier.scores(self.frame.transform(x)))

    def classify(self, x: Floats) -> Ints:
        if self.decision.adjusts or self.decision.threshold != Decision.threshold:
            return self.decision.classify(self.scores(x))
        return self.classifier.classify(self.frame.transform(x))

    def outside_training_range(self, x: Floats) -> Bools:
        """(rows, inputs)"""
        return (x < self.frame.low) | (x > self.frame.high)

    def weights(self) -> Parts:
        state = self.classifier.state()
        header = {
            "classifier": {"kind": state.kind, "spec": state.spec},
            "decision": vars(self.decision),
        }
        arrays = named("classifier", dict(state.arrays))
        return header, arrays | named("check", self._check() if self.classifier.needs_code else {})

    def save(self, path: Path) -> None:
        save_parts(joined(frame_parts(self.frame), self.weights()), path)

    @classmethod
    def load(cls, path: Path, *, trust_code: bool = False) -> Self:
        try:
            header, arrays = unpack(path.read_bytes())
            check_format(header["format"], path)
            return cls.from_parts((header, arrays), trust_code=trust_code)
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise UserError(
                f"{path} is damaged or not a wilt-exp model ({error}). Restore it from a copy, "
                "or rebuild it with wilt-exp report RECORD."
            ) from error

    @classmethod
    def from_parts(cls, parts: Parts, *, trust_code: bool) -> Self:
        header, arrays = parts
        state = State(**header["classifier"], arrays=part_of("classifier", arrays))
        classifier, check = state.restore(trust_code=trust_code), part_of("check", arrays)
        if check and not _same(classifier.scores(check["x"]), check["scores"]):
            raise UserError(
                "This model no longer gives the scores that it gave in training, so its code has "
                "changed. Restore that from the folder code/ of its record, or train again."
            )
        frame = Frame.unflatten(header["frame"], part_of("frame", arrays))
        return cls(frame, classifier, Decision(**header["decision"]))

    def _check(self) -> dict[str, Array]:
        """Made-up rows and their scores, which show later whether the code is still the same."""
        low, high = np.nan_to_num(self.frame.low), np.nan_to_num(self.frame.high)
        rows = np.random.default_rng(0).uniform(low, high, (_CHECKED_ROWS, len(low)))
        categorical = self.frame.transform.categorical
        rows[:, categorical] = rows[:, categorical].round()
        x = self.frame.transform(rows)
        scores = self.classifier.scores(x)
        is_deterministic = _same(self.classifier.scores(x), scores)
        return {"x": x, "scores": scores} if is_deterministic else {}


def frame_parts(frame: Frame) -> Parts:
    spec, arrays = frame.flatten()
    return {"frame": spec}, named("frame", arrays)


def joined(frame: Parts, weights: Parts) -> Parts:
    return frame[0] | weights[0], frame[1] | weights[1]


def save_parts(parts: Parts, path: Path) -> None:
    """Needs none of the model's code."""
    header, arrays = parts
    with atomically(path) as partial:
        partial.write_bytes(reproducible(pack({"format": FORMAT} | header, arrays)))


def named(part: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {f"{part}/{name}": array for name, array in arrays.items()}


def part_of(part: str, arrays: dict[str, Array]) -> dict[str, Array]:
    prefix = f"{part}/"
    return {k.removeprefix(prefix): array for k, array in arrays.items() if k.startswith(prefix)}


def _same(first: Floats, second: Floats) -> bool:
    return first.shape == second.shape and np.allclose(first, second, 0, _SAME_SCORE, True)
