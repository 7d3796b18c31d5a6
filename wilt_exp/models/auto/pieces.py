"""A piece is one member fitted on one fold. A long run keeps each in a file until it ends."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from wilt_exp.base.arrays import Floats
from wilt_exp.base.atomic import atomically
from wilt_exp.base.tensors import pack, unpack
from wilt_exp.evaluation.tempering import Tempering
from wilt_exp.models.adapted import Adapted
from wilt_exp.models.auto.folds import Fold
from wilt_exp.models.auto.member import Member
from wilt_exp.models.classifier import State

UNTEMPERED = Tempering(power=1.0, floor=1e-12)


@dataclass(frozen=True, eq=False, kw_only=True)
class Piece:
    member: Member
    fold: Fold
    seed: int
    name: str
    """Tells its files from those of the other pieces."""


@dataclass(frozen=True, eq=False)
class FittedPiece:
    classifier: Adapted
    scores: Floats
    """(held-out rows, classes)"""
    seconds: float

    def write(self, path: Path) -> None:
        entry, arrays = self.classifier.state().nested("classifier")
        header = {"classifier": entry, "seconds": self.seconds}
        with atomically(path) as partial:
            partial.write_bytes(pack(header, arrays | {"scores": self.scores}))

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if the file is missing or damaged, which means fitting the piece again."""
        try:
            header, arrays = unpack(path.read_bytes())
        except (OSError, ValueError):
            return None
        state = State("", header, arrays).inner("classifier", header["classifier"])
        # Any code that it needs was named by this very command.
        return cls(Adapted.from_state(state, trust_code=True), arrays["scores"], header["seconds"])
