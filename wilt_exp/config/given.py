"""Overrides as Python gives them: texts, lists of texts and dicts."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeGuard

import numpy as np

from wilt_exp.base.errors import UserError
from wilt_exp.base.hydra_text import hydra_text
from wilt_exp.config.composer import Sources
from wilt_exp.record.files import is_record

Overrides: TypeAlias = str | Mapping[str, Any] | Sequence["Overrides"]

_SINGLE_CHOICES = ("data", "cleaning", "split", "features", "model", "loss", "optimizer", "study")
"""Hydra would merge a list of their options into one config."""


def override_texts(given: Overrides) -> list[str]:
    """In a dict a value is itself, and is never read as Hydra's grammar. Only a range sweeps."""
    return [
        own if isinstance(own, str) else f"{own[0]}={_value_text(*own)}" for own in _items(given)
    ]


def table_defaults(sources: Sources) -> list[str]:
    """What brings the defaults for a user's table. A record's config has them, and no groups."""
    return [] if sources.config_dir and is_record(sources.config_dir) else ["data=file"]


@contextmanager
def explaining_lists(given: Overrides) -> Iterator[None]:
    """In a dict, a list looks like a grid to a user of scikit-learn."""
    try:
        yield
    except UserError as error:
        for key, value in (own for own in _items(given) if not isinstance(own, str)):
            if _is_list(value) and str(error).startswith(f"{key} must be"):
                raise UserError(f"{error} {_how_to_sweep(key, value)}") from None
        raise


def _items(given: Overrides) -> list[str | tuple[str, Any]]:
    """The texts, and the dicts' keys with their values."""
    if isinstance(given, str):
        return [given]
    if isinstance(given, Mapping):
        return list(_dotted(given))
    if isinstance(given, Sequence) and not isinstance(given, bytes):
        return [item for own in given for item in _items(own)]
    hint = " Give a DataFrame as data=frame." if hasattr(given, "columns") else ""
    raise UserError(
        'Overrides are texts such as "model=tree", lists of them, or dicts; got '
        f"{type(given).__name__}.{hint}"
    )


def _dotted(given: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """A section's dict, as in `{"split": {"val": 0}}`, sets its keys one by one."""
    for key, value in given.items():
        if isinstance(value, Mapping) and "." not in str(key):
            yield from ((f"{key}.{name}", item) for name, item in value.items())
        else:
            yield key, value


def _value_text(key: str, value: object) -> str:
    if isinstance(value, range):
        return f"range({value.start},{value.stop},{value.step})"
    if _is_list(value) and key in _SINGLE_CHOICES:
        raise UserError(f"{key} takes one option, and not a list. {_how_to_sweep(key, value)}")
    return hydra_text(_plain(key, value))


def _how_to_sweep(key: str, values: Iterable[object]) -> str:
    sweep = f"{key}={','.join(hydra_text(_plain(key, value)) for value in values)}"
    return f"To sweep over those, write {sweep!r}."


def _is_list(value: object) -> TypeGuard[Iterable[object]]:
    """Also an array, or a DataFrame's `columns`."""
    is_sequence = isinstance(value, Sequence) and not isinstance(value, str)
    return is_sequence or getattr(value, "ndim", None) == 1


def _plain(key: str, value: object) -> object:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {name: _plain(key, item) for name, item in value.items()}
    if _is_list(value):
        return [_plain(key, item) for item in value]
    raise UserError(
        f"{key} must be text, a number, a list or a dict; got {type(value).__name__}. Give a "
        "DataFrame as data=frame, and a class by its name, as module.Name."
    )
