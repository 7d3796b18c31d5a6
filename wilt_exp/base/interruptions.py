"""Turning Ctrl-C and SIGTERM into `Interrupted`, wherever in a command they strike."""

import signal
import sys
from types import FrameType

from wilt_exp.base.errors import Interrupted

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_RETRY_SECONDS = 0.01


class Interruptible:
    """A block that a signal ends. One that comes between its creation and its start waits.

    After a signal, whatever exception leaves the block is `Interrupted`, since a library may have
    turned that into an error of its own.
    """

    def __init__(self) -> None:
        self._interruption: Interrupted | None = None
        self._started = False
        for number in _SIGNALS:
            signal.signal(number, self._on_signal)

    def __enter__(self) -> None:
        self._earlier_hook, sys.unraisablehook = sys.unraisablehook, self._on_unraisable
        self._started = True
        if self._interruption:
            raise self._interruption

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # Only the exit is left, which a further signal may end without a word.
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        sys.unraisablehook = self._earlier_hook
        if error and self._interruption:
            raise self._interruption

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        self._interruption = Interrupted(number)
        if not self._started:
            return
        if not _would_be_disguised(frame):
            raise self._interruption
        _send_again(number)

    def _on_unraisable(self, dropped: "sys.UnraisableHookArgs") -> None:
        """Python drops what is raised in a finalizer."""
        if isinstance(dropped.exc_value, Interrupted):
            _send_again(dropped.exc_value.args[0])
        else:
            self._earlier_hook(dropped)


def _would_be_disguised(frame: FrameType | None) -> bool:
    """An extension module that is loading would raise ImportError instead, and Python 3.11's
    `__set_name__` RuntimeError. Either could be swallowed, or pass for a failed trial.
    """
    while frame:
        name = frame.f_code.co_qualname
        if name.startswith("ExtensionFileLoader.") or name.endswith(".__set_name__"):
            return True
        frame = frame.f_back
    return False


def _send_again(number: int) -> None:
    from threading import Timer

    Timer(_RETRY_SECONDS, signal.raise_signal, [number]).start()
