"""From config keys to an estimator. A value with a `_target_` of its own is built too."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, TypeAlias

from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.base.user_code import locate_callable
from wilt_exp.models.sklearn.faults import blaming_briefly

Estimator: TypeAlias = Any
"""CatBoost's, and a user's own, need not derive from any class of scikit-learn."""

TARGET = "_target_"
SEED_NAMES = ("random_state", "random_seed")
THREAD_NAMES = ("n_jobs", "thread_count")
_SET_BY = dict.fromkeys(SEED_NAMES, "seed") | dict.fromkeys(THREAD_NAMES, "trainer.threads")
_UNCHECKED = "kwargs"
"""The key under which parameters pass that no signature names, such as LightGBM's `max_bin`."""


def build(value: Any, key: str, seed: int) -> Any:
    """The object that the config's `value` at `key` stands for."""
    if isinstance(value, list):
        return [build(item, f"{key}.{place}", seed) for place, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    arguments = {
        name: build(value[name], f"{key}.{name}", seed) for name in value if name != TARGET
    }
    if TARGET not in value:
        return arguments
    target = str(value[TARGET])
    make = locate_callable(target, f"{key}.{TARGET}")
    with blaming_briefly(target, "Name a class or a function that is written in Python."):
        names = accepted_names(make)
    _check_names(arguments, names, target, key)
    # A splitter such as KFold refuses a seed unless it shuffles.
    is_fixed_splitter = hasattr(make, "get_n_splits") and "shuffle" in names
    if "random_state" in names and (not is_fixed_splitter or arguments.get("shuffle")):
        arguments["random_state"] = short_seed(seed)
    with blaming_briefly(target, f"Give its parameters as +{key}.NAME=VALUE."):
        unchecked = arguments.pop(_UNCHECKED, {})
        return make(**arguments, **unchecked)


def targets_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and TARGET in value:
        yield str(value[TARGET])
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from targets_in(item)


def short_seed(seed: int) -> int:
    """Every library takes a signed 32-bit number."""
    return seed % (2**31 - 1)


@cache
def accepted_names(make: Callable[..., Any]) -> frozenset[str]:
    """With those that a class passes on to its bases, and `kwargs` if it takes any other."""
    names, owners = set(), [make]
    if isinstance(make, type):
        owners = [base for base in make.__mro__[:-1] if "__init__" in vars(base)]
    for owner in owners:
        parameters = inspect.signature(owner).parameters.values()
        names |= {p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
        if all(p.kind != p.VAR_KEYWORD for p in parameters):
            break
        names.add(_UNCHECKED)
    return frozenset(names)


def _check_names(given: Mapping[str, Any], names: frozenset[str], target: str, key: str) -> None:
    for name in given:
        if name in _SET_BY:
            raise UserError(f"{key}.{name} comes from {_SET_BY[name]}. Set that instead.")
        if name not in names:
            own = sorted(names - {*_SET_BY, _UNCHECKED})
            hint = suggestion(name, own) or f" It has {', '.join(own) or 'none'}."
            if _UNCHECKED in names:
                hint += f" To pass it unchecked, write +{key}.{_UNCHECKED}.{name}=..."
            raise UserError(f"{key}.{name} is not a parameter of {target}.{hint}")
