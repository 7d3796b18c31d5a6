"""How a user runs an experiment: in the shell or, if its data is a DataFrame, in Python."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from wilt_exp.base.hydra_text import hydra_text
from wilt_exp.data.dataframe import FRAME_KEY, SOURCE_OVERRIDE, TEST_FRAME_KEY
from wilt_exp.record.files import PROGRAM

_FRAMES = {FRAME_KEY: "data=frame", TEST_FRAME_KEY: "test=test_frame"}
_CONFIG_DIR = "--config-dir"
_IMPLIED = ("-m", "data=file", SOURCE_OVERRIDE)


def train_command(arguments: Sequence[str], out: Path | None = None) -> str:
    """`arguments` are those of `wilt-exp train`."""
    if _frame_arguments(arguments):
        return _python_call(arguments, out)
    place = [] if out is None else [f"out={hydra_text(str(out))}"]
    return f"{PROGRAM} {shlex.join([*arguments, *place])}".strip()


def recorded_config_command(arguments: Sequence[str], folder: Path) -> str:
    """Resumes the record that `arguments` began from its own `config.yaml`."""
    return train_command([f"{_CONFIG_DIR}={folder}", *_frame_arguments(arguments)], folder)


def _frame_arguments(arguments: Sequence[str]) -> list[str]:
    return [text for text in arguments if text.partition("=")[0] in _FRAMES]


def _python_call(arguments: Sequence[str], out: Path | None) -> str:
    overrides, keywords = [], []
    for text in arguments:
        key, _, value = text.partition("=")
        if key in _FRAMES:
            keywords.append(_FRAMES[key])
        elif key == _CONFIG_DIR:
            keywords.append(f"config_dir={value!r}")
        elif text not in _IMPLIED:
            overrides.append(repr(text))
    place = [] if out is None else [f"out={str(out)!r}"]
    return f"wilt_exp.run({', '.join([*overrides, *keywords, *place])})"
