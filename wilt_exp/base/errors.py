"""Errors that are reported in a line or two, without a traceback."""

from collections.abc import Iterable


class UserError(Exception):
    """Bad input. The message names the cause and the remedy."""


class Interrupted(BaseException):
    """Ctrl-C or SIGTERM. Not a KeyboardInterrupt, which Lightning would turn into an exit."""


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the closest known name; empty if none is."""
    from difflib import get_close_matches

    closest = get_close_matches(typed, list(known), n=1, cutoff=0.7)
    return f" Did you mean {closest[0]}?" if closest else ""
