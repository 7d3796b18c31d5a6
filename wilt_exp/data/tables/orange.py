"""The two rows that Orange puts below the names: each column's type, and its part."""

from collections.abc import Sequence
from dataclasses import dataclass

_TYPES = {"continuous", "discrete", "string", "time", "c", "d", "s", "t", ""}
_ASIDE = {"meta", "ignore", "weight", "m", "i", "w"}
_FLAGS = {*_ASIDE, "class", "c"}


@dataclass(frozen=True)
class OrangeHeader:
    discrete: frozenset[int] = frozenset()
    meta: frozenset[int] = frozenset()
    """The places of the columns that are not to be learned from."""


def orange_header(types: Sequence[str], flags: Sequence[str]) -> OrangeHeader | None:
    """None if these are other rows. A type with spaces lists a discrete column's values."""
    parts = [{word for word in cell.split() if "=" not in word} for cell in flags]
    fits = all(kind in _TYPES or " " in kind for kind in types) and all(p <= _FLAGS for p in parts)
    if not fits or not {"class", "continuous", "discrete"}.intersection([*types, *flags]):
        return None
    return OrangeHeader(
        frozenset(n for n, kind in enumerate(types) if kind in ("d", "discrete") or " " in kind),
        frozenset(n for n, part in enumerate(parts) if part & _ASIDE),
    )
