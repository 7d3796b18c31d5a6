"""The `wilt-exp` command.

Whatever takes time to import is imported inside `main`, where Ctrl-C is answered properly.
"""

import gc
import importlib
import io
import sys
from collections.abc import Sequence

from wilt_exp.base.errors import Interrupted, UserError
from wilt_exp.base.interruptions import Interruptible

COMMANDS = {
    "train": "run an experiment, a sweep or a study",
    "predict": "classify a table or an image with a saved model",
    "export": "write a saved model as Python, HTML, ONNX or rules",
    "compare": "put several records on one page, or into files for a paper",
    "report": "rebuild a record's page, or write its tables and figures for a paper",
    "tag": "add or remove a record's tags and note",
    "publish": "send a finished record to W&B",
    "list": "show the records in a folder",
}
_COMPLETION = {"-sc", "--shell-completion"}
"""Hydra's flag. Its shell scripts put it straight after the program's name."""


def main(arguments: Sequence[str] | None = None) -> None:
    interruptible = Interruptible()
    from wilt_exp.base.console import messages

    # Imports make a million objects that live to the end. Searching them for garbage, as they load
    # and again at exit, would take a fifth of a short command.
    gc.set_threshold(200_000, 20, 100)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with interruptible:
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
    from argparse import RawDescriptionHelpFormatter

    from wilt_exp.base.environment import run_environment
    from wilt_exp.commands.parser import Parser

    if _COMPLETION & {*arguments} and arguments[0] in {"train", *_COMPLETION}:
        from wilt_exp.commands.completion import complete

        complete([own for own in arguments if own not in {"train", *_COMPLETION}], COMMANDS)
        return
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(f"wilt-exp {version('wilt-exp')}")
        return
    parser = Parser(
        prog="wilt-exp",
        formatter_class=RawDescriptionHelpFormatter,
        usage="wilt-exp COMMAND [--help] ... | --version | -sc install=SHELL",
        epilog="commands:\n" + "\n".join(f"  {name:9}{text}" for name, text in COMMANDS.items()),
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    name = parser.parse_args(arguments[:1] or ["--help"]).command
    # Only the chosen command is imported, so that each starts as fast as its own work allows.
    command = importlib.import_module(f"wilt_exp.commands.{name}")
    own = Parser(prog=f"wilt-exp {name}", description=COMMANDS[name], add_help=name != "train")
    command.add_arguments(own)
    with run_environment():
        command.run(own.parse_intermixed_args(arguments[1:]))
