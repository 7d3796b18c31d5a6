"""When two names or labels are the same, and the order in which they are listed."""

import re
import unicodedata
from collections.abc import Callable, Sequence

BOOLEANS = {"false": "0", "true": "1"}
FORMULA_STARTS = "=+-@\t\r"
_WHOLE_FLOAT = re.compile(r"-?\d+[.,]0")
_LISTED = 12
_SHOWN_CHARACTERS = 40


def label_key(label: str) -> str:
    """Equal for the spellings of one label: `Oak` and `oak.`, or `True` and `1`."""
    key = re.sub(r"(?<=\w)\.$", "", _folded(label))
    return BOOLEANS.get(key, key)


def name_key(name: str) -> str:
    return _folded(name.replace("_", " "))


def cased_key(label: str) -> str:
    """Spacing does not count, nor does the `.0` that pandas adds to a code."""
    spaced = " ".join(unicodedata.normalize("NFKC", unguarded(label)).split())
    return spaced[:-2] if _WHOLE_FLOAT.fullmatch(spaced) else spaced


def unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running `+ve` as a formula."""
    return cell[1:] if len(cell) > 1 and cell[0] == "'" and cell[1] in FORMULA_STARTS else cell


def _folded(text: str) -> str:
    return cased_key(text).casefold()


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
