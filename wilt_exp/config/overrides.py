"""Hydra's override grammar: reading it into plain values, and writing it."""

import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, QuotedString, RangeSweep
from hydra.errors import HydraException

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import ABSENT, assigned, flattened, lookup
from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.base.hydra_text import hydra_text
from wilt_exp.config.limits import check_nesting

MOST_ARMS = 100_000
_NEEDLESS_PLUS = re.compile(r"^\+(?=(experiment|hparams_search|callbacks)=)")
"""Hydra's users write +experiment=, which its own parser refuses where the group has a default."""


@dataclass(frozen=True)
class Change:
    """One override with one value. `prefix` is Hydra's: empty, +, ++ or ~."""

    prefix: str
    key: str
    value: Any

    def __str__(self) -> str:
        bare = self.prefix == "~" and self.value is None
        return f"{self.prefix}{self.key}" + ("" if bare else f"={hydra_text(self.value)}")

    def applied(self, config: Json) -> Json | None:
        """As Hydra would. None if the config lacks the key, which another arm may have."""
        present = lookup(config, self.key)
        if present is ABSENT and self.prefix in ("", "~"):
            return None
        if self.prefix == "~":
            if self.value not in (None, present):
                raise UserError(f"Cannot remove {self.key}={self.value}: its value is {present}.")
            return assigned(config, self.key, ABSENT)
        if self.prefix == "+" and present not in (ABSENT, None) and not self._is_container:
            raise UserError(f"{self.key} is in the config already. Drop the + in {self}.")
        if isinstance(present, dict) and isinstance(self.value, dict):
            for key, value in flattened(self.value, f"{self.key}.").items():
                config = assigned(config, key, value)
            return config
        return assigned(config, self.key, self.value)

    @property
    def _is_container(self) -> bool:
        return isinstance(self.value, dict | list)


@dataclass(frozen=True)
class Axis:
    """An override as typed: one value or a sweep, of a key or of a config group."""

    override: Override
    is_group: bool

    @property
    def key(self) -> str:
        return self.override.get_key_element().lstrip("+~")

    @property
    def text(self) -> str:
        return str(self.override.input_line)

    @property
    def sweeps(self) -> bool:
        return self.override.is_sweep_override()

    @property
    def is_hydra(self) -> bool:
        return self.override.is_hydra_override()

    @property
    def removes(self) -> bool:
        return self.override.is_delete()

    def changes(self) -> list[Change]:
        override, prefix = self.override, self.override.get_key_element().removesuffix(self.key)
        if not self.sweeps:
            return [Change(prefix, self.key, override.value())]
        if not override.is_discrete_sweep():
            raise UserError(f"{self.text} is an interval, which only study=search can sample.")
        sweep = override.value()
        if isinstance(sweep, RangeSweep) and _length(sweep) > MOST_ARMS:
            raise UserError(f"{self.text} has over {MOST_ARMS:,} values. Narrow it.")
        values = [_plain(value) for value in override.sweep_iterator()]
        if not values:
            raise UserError(f"{self.text} has no values. Check its bounds or its pattern.")
        return [Change(prefix, self.key, value) for value in values]


def parse(texts: Sequence[str], loader: ConfigLoader | None = None) -> list[Axis]:
    """Without a loader, no key counts as a config group."""
    parser = OverridesParser.create(config_loader=loader)
    overrides = [_parse_one(parser, _NEEDLESS_PLUS.sub("", text)) for text in texts]
    return [Axis(own, bool(loader and _is_group(own, loader))) for own in overrides]


def _length(sweep: RangeSweep) -> float:
    return ((sweep.stop or 0) - (sweep.start or 0)) / sweep.step if sweep.step else math.inf


def _is_group(override: Override, loader: ConfigLoader) -> bool:
    is_named = not isinstance(override.value(), dict)
    return is_named and any(s.is_group(override.key_or_group) for s in loader.get_sources())


def unknown_key(key: str, config: Json) -> UserError:
    section = key.partition(".")[0]
    hint = similar_key(key, config)
    if section == "model" and lookup(config, "model.family") == "sklearn":
        hint = hint or f" Add a parameter of the estimator with +{key}=..."
    elif section == "logger" and not config.get(section):
        hint = " Choose a logger first, as in logger=tensorboard."
    elif isinstance(config.get(section), dict):
        hint = hint or f" With these choices, {section} has {', '.join(config[section]) or 'none'}."
    else:
        hint = hint or f" It has {', '.join(config)}. For a group of your own, add --config-dir."
    return UserError(f"{key} is not a key of this config.{hint}")


def similar_key(key: str, config: Json) -> str:
    """A sentence that offers a near spelling, or the same name in another section; else empty."""
    known, name = list(flattened(config)), key.rpartition(".")[2]
    namesakes = [own for own in known if own.rpartition(".")[2] == name and own != key]
    elsewhere = f" Did you mean {' or '.join(namesakes)}?" if 0 < len(namesakes) <= 2 else ""
    return suggestion(key, {*known, *config} - {key}) or elsewhere


def _parse_one(parser: OverridesParser, text: str) -> Override:
    """Names like `forêt.csv` and `plots(1).csv` are outside Hydra's grammar until quoted."""
    key, equals, value = text.partition("=")
    check_nesting(text, f"The override of {key[:60]}")
    # Path.exists would raise for a long name.
    is_one_path = "," in value and os.path.exists(value)  # noqa: PTH110
    spellings = (
        [f"{key}={hydra_text(value)}"] if is_one_path else [text, key + equals + _quoted(value)]
    )
    for spelling in spellings:
        with suppress(HydraException):
            return parser.parse_overrides([spelling])[0]
    raise UserError(f"Cannot read the override {text!r}. Write key=value; see --help.")


def _quoted(value: str) -> str:
    if value.startswith("[") and value.endswith("]"):
        return hydra_text([item.strip() for item in value[1:-1].split(",")])
    is_one = "," not in value or re.match(r"\w+\(.*\)$", value)
    return ",".join(map(hydra_text, [value] if is_one else value.split(",")))


def _plain(value: Any) -> Any:
    if isinstance(value, QuotedString):
        return value.text
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value
