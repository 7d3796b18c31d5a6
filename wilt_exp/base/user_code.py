"""Importing the user's code as it is on disk now, and knowing which code that was."""

import importlib
import importlib.util
import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from wilt_exp.base.errors import UserError
from wilt_exp.base.source_files import SourceFile, definition, read_module, with_own_imports

_OUR_LIBRARIES = ("wilt_exp", "torch", "pytorch_lightning", "sklearn")
"""Their versions are recorded instead of their source."""

_imported: dict[str, SourceFile] = {}
"""By module, the source that it had when it was imported."""
_added_folders: list[str] = []


def locate(target: str, key: str) -> Any:
    """Import `module.name`, which config key `key` gives, from the current folder or a package."""
    try:
        _read_code(target)
        return pkgutil.resolve_name(target)
    except Exception as error:
        raise UserError(
            f"Cannot import {key}={target} ({type(error).__name__}: {error}). Give it as "
            "module.Name, with the module in the current folder or installed."
        ) from error


def locate_callable(target: str, key: str) -> Callable[..., Any]:
    if not callable(found := locate(target, key)):
        raise UserError(f"{key}={target} is not a class or a function. Give it as module.Name.")
    return found


@cache
def code_of(target: str, key: str) -> tuple[SourceFile, ...]:
    """The source behind `module.name`, which is imported now: no edit can reach into a run."""
    locate_callable(target, key)
    return _read_code(target)


@cache
def _read_code(target: str) -> tuple[SourceFile, ...]:
    if target.partition(".")[0] in _OUR_LIBRARIES:
        return ()
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
        _added_folders.append(sys.path[-1])
    module, _, name = target.replace(":", ".").rpartition(".")
    first = None if module == "__main__" else _nearest_module(target.replace(":", "."))
    if first is None:
        return tuple(definition(importlib.import_module(module or name), name))
    files = with_own_imports(first)
    for file in files:
        if file.module not in _imported:
            _forget(file)
            _imported[file.module] = file
    return tuple(_imported[file.module] for file in files)


def notice_edits() -> None:
    """Start afresh if a file has changed since it was imported, as happens beside a notebook."""
    code_of.cache_clear()
    _read_code.cache_clear()
    importlib.invalidate_caches()
    for folder in set(_added_folders) - {str(Path.cwd())}:
        _added_folders.remove(folder)
        with suppress(ValueError):
            sys.path.remove(folder)
    if any(read_module(module) != file for module, file in _imported.items()):
        for file in _imported.values():
            _forget(file)
        _imported.clear()


def parameter_names(function: Callable[..., Any]) -> set[str]:
    return set(inspect.signature(function).parameters)


@contextmanager
def blaming(target: str, usage: str) -> Iterator[None]:
    """Report a failure of the user's code, with the way in which we call it."""
    try:
        yield
    except Exception as error:
        raise UserError(f"{target} failed ({type(error).__name__}: {error}). {usage}") from error


def _nearest_module(name: str) -> SourceFile | None:
    """Of `package.nets.Outer.Inner`, that is `package.nets`."""
    return (read_module(name) or _nearest_module(name.rpartition(".")[0])) if name else None


def _forget(file: SourceFile) -> None:
    if not file.is_installed:
        sys.modules.pop(file.module, None)
        # Python keeps its bytecode after an edit of the same length within the same second.
        with suppress(OSError):
            Path(importlib.util.cache_from_source(str(file.path))).unlink()
