"""Objects that a config describes by `_target_`, as Hydra's `instantiate` reads it.

That function would not notice edits to the user's code, and would read `${` in resolved text again.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from wilt_exp.base.user_code import locate_callable

_UNIFIED_PACKAGE = "lightning.pytorch."
_DIRECTIVES = ("_target_", "_partial_", "_args_", "_recursive_", "_convert_")


def targets_in(value: Any) -> Iterator[str]:
    if _is_object(value):
        yield _import_path(value)
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from targets_in(item)


def instantiated(value: Any, key: str) -> Any:
    """The value of config key `key`, with each mapping that has a `_target_` built."""
    if isinstance(value, list):
        return [instantiated(item, f"{key}.{place}") for place, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    if not _is_object(value):
        return {name: instantiated(item, f"{key}.{name}") for name, item in value.items()}
    make = locate_callable(_import_path(value), f"{key}._target_")
    listed = value.get("_args_", [])
    named = {name: item for name, item in value.items() if name not in _DIRECTIVES}
    if value.get("_recursive_", True):
        listed, named = instantiated(listed, f"{key}._args_"), instantiated(named, key)
    return partial(make, *listed, **named) if value.get("_partial_") else make(*listed, **named)


def _is_object(value: Any) -> bool:
    return isinstance(value, dict) and bool(value.get("_target_"))


def _import_path(value: dict[str, Any]) -> str:
    """`lightning.pytorch` is the same code as `pytorch_lightning`, but the two do not mix."""
    target = str(value["_target_"])
    if target.startswith(_UNIFIED_PACKAGE):
        return f"pytorch_lightning.{target.removeprefix(_UNIFIED_PACKAGE)}"
    return target
