"""Nested plain data: configs addressed by dotted keys, and strict JSON."""

import hashlib
import json
from collections.abc import Hashable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

import pydantic_core

from wilt_exp.base.arrays import Json

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")

ABSENT: Any = object()


def flattened(document: Mapping[str, Any], prefix: str = "") -> Json:
    flat: Json = {}
    for key, value in document.items():
        if isinstance(value, dict) and value:
            flat |= flattened(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def lookup(document: Any, key: str) -> Any:
    """The value at a dotted key, or ABSENT."""
    for step in key.split("."):
        if isinstance(document, list) and step.isdigit() and int(step) < len(document):
            document = document[int(step)]
        elif isinstance(document, dict) and step in document:
            document = document[step]
        else:
            return ABSENT
    return document


def is_within(key: str, *sections: str) -> bool:
    """Whether a dotted key is one of these, or lies below one."""
    return any(key == section or key.startswith(f"{section}.") for section in sections)


def assigned(document: Any, key: str, value: Any) -> Any:
    """A copy with one value set, or removed if it is ABSENT. Untouched parts are shared."""
    step, _, rest = key.partition(".")
    is_item = isinstance(document, list) and step.isdigit() and int(step) < len(document)
    copy: Any = document.copy() if is_item or isinstance(document, dict) else {}
    place = int(step) if is_item else step
    if rest:
        copy[place] = assigned(lookup(copy, step), rest, value)
    elif value is ABSENT:
        del copy[place]
    else:
        copy[place] = value
    return copy


def updated(document: Json, changes: Mapping[str, Any]) -> Json:
    for key, value in changes.items():
        document = assigned(document, key, value)
    return document


def to_json(value: object, indent: int | None = None, *, strict: bool = True) -> str:
    """Takes dataclasses and NumPy too. Strict JSON has null for NaN and infinity."""
    return pydantic_core.to_json(
        value,
        indent=indent,
        inf_nan_mode="null" if strict else "constants",
        fallback=lambda array: array.tolist(),
    ).decode()


def plain(value: object, *, strict: bool = True) -> Any:
    """As it would come back from a JSON file."""
    return json.loads(to_json(value, strict=strict))


def typed(kind: type[T], document: object) -> T:
    """The dataclass for a JSON text or its plain values. Raises `ValueError` for a misfit."""
    adapter = type_adapter(cast(Hashable, kind))
    if isinstance(document, str | bytes):
        return adapter.validate_json(document)
    return adapter.validate_python(document)


@cache
def type_adapter(kind: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def digest(document: object, length: int = 16) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:length]
