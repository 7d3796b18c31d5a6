"""Turning Ctrl-C and SIGTERM into `Interrupted`, wherever in a command they strike."""

import signal
import sys
from types import TracebackType

from wilt_exp.base.errors import Interrupted

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_RETRY_SECONDS = 0.01


class Interruptible:
    """A block that a signal ends. One that comes between its creation and its start waits.

    After a signal, whatever exception leaves the block is `Interrupted`: an import may have turned
    that into another, such as an extension module's ImportError.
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

    def __exit__(self, kind: object, error: BaseException | None, _: TracebackType | None) -> None:
        # Only the exit is left, which a further signal may end without a word.
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        sys.unraisablehook = self._earlier_hook
        if error and self._interruption:
            raise self._interruption

    def _on_signal(self, number: int, frame: object) -> None:
        self._interruption = Interrupted(number)
        if self._started:
            raise self._interruption

    def _on_unraisable(self, dropped: "sys.UnraisableHookArgs") -> None:
        """Python drops what is raised in a finalizer, so the signal is sent again."""
        from threading import Timer

        if isinstance(dropped.exc_value, Interrupted):
            Timer(_RETRY_SECONDS, signal.raise_signal, dropped.exc_value.args).start()
        else:
            self._earlier_hook(dropped)
