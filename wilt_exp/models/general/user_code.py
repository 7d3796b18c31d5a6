"""Finding and building the class or function that a `_target_` key names."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wilt_exp.base.errors import UserError


def locate(target: str, key: str) -> Callable[..., Any]:
    """Import `module.name` from the installed packages or the current folder."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(target)
    except Exception as error:
        raise UserError(
            f"Cannot import {key}={target} ({type(error).__name__}: {error}). Give it as "
            "module.Name, with the module in the current folder or installed."
        ) from error
    if not callable(found):
        raise UserError(f"{key}={target} is not a class or a function. Give it as module.Name.")
    return found


def parameter_names(function: Callable[..., Any]) -> set[str]:
    return set(inspect.signature(function).parameters)


@contextmanager
def blaming(target: str, usage: str) -> Iterator[None]:
    """Report a failure of the user's code, with the way in which we call it."""
    try:
        yield
    except Exception as error:
        raise UserError(f"{target} failed ({type(error).__name__}: {error}). {usage}") from error
