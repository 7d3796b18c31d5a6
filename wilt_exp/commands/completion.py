"""`wilt-exp -sc`: Hydra's shell completion, for a program that has commands."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from wilt_exp.base.errors import UserError
from wilt_exp.config.composer import Sources
from wilt_exp.config.inspection import show_completion

_ACTIONS = ("install", "uninstall", "query")
_SHELLS = ("bash", "zsh", "fish")
_FOLDER_FLAGS = ("--config-dir", "-cd", "--config-path", "-cp")
_NAME_FLAGS = ("--config-name", "-cn")


def complete(arguments: Sequence[str], commands: Collection[str]) -> None:
    action, _, shell = " ".join(arguments).partition("=")
    if action not in _ACTIONS or shell not in _SHELLS:
        raise UserError(
            f"--shell-completion takes install=SHELL or uninstall=SHELL, with one of "
            f'{", ".join(_SHELLS)}. For example: eval "$(wilt-exp -sc install=bash)"'
        )
    if action != "query":
        show_completion(arguments[0], Sources())
        return
    line = os.environ.get("COMP_LINE", "")
    line = line[: int(os.environ.get("COMP_POINT") or len(line))]
    # The last word is the one to complete, and is empty after a space.
    words = [*line.split()[1:], *([""] if line.endswith(" ") else [])]
    if len(words) == 1:
        print("\n".join(name for name in commands if name.startswith(words[0])))
    elif words and words[0] == "train":
        _complete_override(arguments[0], words[1:])


def _complete_override(action: str, words: Sequence[str]) -> None:
    """Where nothing is offered, as after a flag, the shell offers files."""
    *earlier, last = words
    if last.startswith("-") or (earlier and earlier[-1] in (*_FOLDER_FLAGS, *_NAME_FLAGS)):
        return
    folder, name = _flag_value(earlier, _FOLDER_FLAGS), _flag_value(earlier, _NAME_FLAGS)
    sources = Sources(Path(folder).expanduser() if folder else None, name or Sources.config_name)
    overrides = [word for word in earlier if "=" in word and not word.startswith("-")]
    # A mistake earlier in the line is reported when the command is run.
    with suppress(UserError):
        show_completion(action, sources, [*overrides, last])


def _flag_value(words: Sequence[str], flags: Collection[str]) -> str | None:
    for word, following in zip(words, [*words[1:], None], strict=False):
        flag, _, value = word.partition("=")
        if flag in flags:
            return value or following
    return None
