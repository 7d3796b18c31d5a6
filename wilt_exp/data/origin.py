"""What a saved model remembers of its training files, to read later ones like them."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from wilt_exp.base.arrays import Json
from wilt_exp.data.tables.options import Decimal

_HASHED_BYTES = 1 << 22


@dataclass(frozen=True, kw_only=True)
class RememberedBand:
    name: str
    named: bool = True
    """False if the name only tells the position in a file."""
    description: str = ""
    declares_nodata: bool | None = None
    """None for a table's column that stands in for a band."""
    given_nodata: float | None = None


@dataclass(frozen=True, kw_only=True)
class Origin:
    files: tuple[str, ...] = ()
    """Fingerprints of the training files."""
    missing: tuple[str, ...] | None = None
    fill_values: bool = True
    decimal: Decimal | None = None
    header: tuple[str, ...] | None = None
    """All of a table's column names."""
    headerless_columns: int | None = None
    """The width of a table that had no names."""
    summary_labels: tuple[str, ...] = ()
    """Classes and categories, such as `average`, that would otherwise mark a summary row."""
    bands: tuple[RememberedBand, ...] = ()
    """All bands of the training images."""
    used: tuple[int, ...] = ()
    """The places among `bands` of the model's inputs."""

    def to_json(self) -> Json:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        fields: Json = {
            key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()
        }
        fields["bands"] = tuple(RememberedBand(**band) for band in stored.get("bands", ()))
        return cls(**fields)


def start_and_size(path: Path) -> bytes:
    """Enough to tell a file, wherever it lies."""
    with path.open("rb") as file:
        return file.read(_HASHED_BYTES) + b"%d" % path.stat().st_size


def fingerprint(path: Path) -> str:
    return hashlib.sha256(start_and_size(path)).hexdigest()[:16]
