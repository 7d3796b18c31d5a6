"""When two names or labels are the same, and the order in which they are listed."""

import re
import unicodedata
from collections.abc import Callable, Sequence

_LISTED = 12
_SHOWN_CHARACTERS = 40


def label_key(label: str) -> str:
    """Letter case and spacing do not count, nor does the `.0` that pandas adds to a code."""
    folded = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", folded)


def name_key(name: str) -> str:
    return label_key(name.replace("_", " "))


def natural_key(label: str) -> list[str | float]:
    """Sorts `plot2` before `plot10`."""
    parts = re.split(r"((?:^-)?\d+(?:\.\d+)?)", label.casefold())
    return [float(part) if place % 2 else part for place, part in enumerate(parts)]


def printable(name: str) -> str:
    return name if name.isprintable() else repr(name)


def listing(
    names: Sequence[str], most: int = _LISTED, spell: Callable[[str], str] = printable
) -> str:
    shown = ", ".join(map(spell, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= _SHOWN_CHARACTERS else f"{cell[:_SHOWN_CHARACTERS]}…")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
