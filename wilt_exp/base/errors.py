"""Errors that are reported in a line or two, without a traceback."""

import re
from collections.abc import Iterable


class UserError(Exception):
    """Bad input. The message names the cause and the remedy."""


class Interrupted(BaseException):
    """Ctrl-C or SIGTERM. Not a KeyboardInterrupt, which Lightning would turn into an exit."""


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers a near spelling; empty if there is none."""
    near = [(slips, name) for name in known if (slips := _slips(typed, name)) is not None]
    return f" Did you mean {min(near)[1]}?" if near else ""


def _slips(typed: str, name: str) -> int | None:
    """How many slips of the finger make `typed` of `name`. None if it is rather another word.

    A shared section or folder is left out: it would make trainer.devices near trainer.patience.
    """
    shared = re.sub(r"[^./]*$", "", typed[: _shared_length(typed, name)])
    typed, name = (own.removeprefix(shared).casefold() for own in (typed, name))
    most = 0 if len(typed) <= 2 else 1 if len(typed) < 12 else 2
    slips = next((n for n in range(most + 1) if _is_within(n, typed, name)), None)
    is_cut_short = len(typed) >= 4 and name.startswith(typed)
    return most + len(name) - len(typed) if slips is None and is_cut_short else slips


def _is_within(slips: int, one: str, other: str) -> bool:
    """A slip adds, drops or replaces a letter, or swaps two neighbours."""
    start = _shared_length(one, other)
    one, other = one[start:], other[start:]
    if one == other or not slips:
        return one == other
    mended = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    mended.append((one[:2][::-1] + one[2:], other))
    return any(_is_within(slips - 1, *pair) for pair in mended)


def _shared_length(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(one), len(other)))
