"""Nested plain data: configs addressed by dotted keys, and strict JSON."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from wilt_exp.base.arrays import Json

ABSENT: Any = object()


def flattened(document: Mapping[str, Any], prefix: str = "") -> Json:
    flat: Json = {}
    for key, value in document.items():
        if isinstance(value, Mapping) and value:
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


def plain(value: Any) -> Any:
    """Without NumPy types, and with None for NaN and infinity, which JSON cannot hold."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def to_json(value: Any, indent: int | None = None) -> str:
    try:
        return json.dumps(value, indent=indent, allow_nan=False)
    except (TypeError, ValueError):
        return json.dumps(plain(value), indent=indent)
