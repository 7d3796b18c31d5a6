"""The `wilt-exp` command."""

import argparse
import gc
import importlib
import io
import signal
import sys
from collections.abc import Sequence

from wilt_exp.base.console import messages
from wilt_exp.base.errors import Interrupted, UserError

COMMANDS = {
    "train": "run an experiment, a sweep or a study",
    "predict": "classify a table or an image with a saved model",
    "export": "write a saved model as Python, HTML, ONNX or rules",
    "compare": "put several records on one page",
    "publish": "send a finished record to W&B",
    "list": "show the records in a folder",
}


def main(arguments: Sequence[str] | None = None) -> None:
    # Imports make a million objects that live to the end. Searching them for garbage, as they load
    # and again at exit, would take a fifth of a short command.
    gc.set_threshold(200_000, 20, 100)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    try:
        _dispatch(sys.argv[1:] if arguments is None else list(arguments))
    except (UserError, OSError) as error:
        messages.print(f"Error: {error}", style="red")
        sys.exit(1)
    except Interrupted as interruption:
        messages.print(" ".join(["Interrupted.", *getattr(interruption, "__notes__", [])]))
        sys.exit(128 + interruption.args[0])
    finally:
        gc.freeze()


def _dispatch(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="wilt-exp",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        usage="wilt-exp COMMAND [--help] ...",
        epilog="commands:\n" + "\n".join(f"  {name:9}{text}" for name, text in COMMANDS.items()),
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    name = parser.parse_args(arguments[:1] or ["--help"]).command
    # Only the chosen command is imported, so that each starts as fast as its own work allows.
    command = importlib.import_module(f"wilt_exp.commands.{name}")
    own = argparse.ArgumentParser(
        prog=f"wilt-exp {name}", description=COMMANDS[name], add_help=name != "train"
    )
    command.add_arguments(own)
    command.run(own.parse_intermixed_args(arguments[1:]))


def _interrupt(number: int, frame: object) -> None:
    raise Interrupted(number)
