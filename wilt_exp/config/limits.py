"""Refusing configs that are small as text and huge once expanded."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path

import yaml
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.plugins.config_source import ConfigResult

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import ABSENT, lookup
from wilt_exp.base.errors import UserError

_DEEPEST = 20
_MOST_ALIASED_VALUES = 20_000
_MOST_INTERPOLATIONS = 5_000
_REFERENCE = re.compile(r"(?:\$\{|[:,])\s*(\.*)([\w.\[\]-]+)")


class CheckedFiles(FileConfigSource):
    """The user's config folder. Hydra finds this class by its scheme."""

    @staticmethod
    def scheme() -> str:
        return "wilt-exp"

    def load_config(self, config_path: str) -> ConfigResult:
        path = Path(self.path, f"{config_path.removesuffix('.yaml')}.yaml")
        if path.is_file():
            _check_yaml(path)
        return super().load_config(config_path)


def check_nesting(text: str, where: str) -> None:
    depths = accumulate(1 if mark in "[{(" else -1 for mark in re.findall(r"[][{}()]", text))
    if max(depths, default=0) > _DEEPEST:
        raise _too_deep(where)


def check_interpolations(config: Json) -> None:
    """OmegaConf resolves a reference anew each time, so ten keys can take a billion steps."""
    open_keys: set[str] = set()

    @cache
    def steps(key: str) -> int:
        value = lookup(config, key)
        if value is ABSENT or key in open_keys:
            return 0  # OmegaConf reports a missing key and a cycle.
        open_keys.add(key)
        if isinstance(value, dict | list):
            places = value if isinstance(value, dict) else range(len(value))
            total = sum(steps(f"{key}.{place}") for place in places)
        else:
            check_nesting(str(value) if "${" in str(value) else "", key)
            total = str(value).count("${") + sum(map(steps, references(key, str(value))))
        open_keys.remove(key)
        return total

    for name in config:
        if steps(str(name)) > _MOST_INTERPOLATIONS:
            raise UserError(
                f"The config's {name} takes over {_MOST_INTERPOLATIONS:,} interpolations to "
                "resolve. Refer to fewer keys that refer to others."
            )


def references(key: str, text: str) -> Iterator[str]:
    """The keys that a value may refer to, also as a resolver's argument."""
    for dots, name in _REFERENCE.findall(text) if "${" in text else ():
        parents = key.split(".")[: -len(dots)] if dots else []
        yield ".".join([*parents, *re.findall(r"[\w-]+", name)])


def _check_yaml(path: Path) -> None:
    """Counts on the parser's events, which never expand an alias."""
    sizes: dict[str | None, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    values = aliased = 0
    for event in yaml.parse(path.read_bytes(), yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, values))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, first = open_nodes.pop()
            sizes[anchor] = values - first
        elif isinstance(event, yaml.AliasEvent):
            values += sizes.get(event.anchor, 1)
            aliased += sizes.get(event.anchor, 1)
        else:
            values += 1
        if len(open_nodes) > _DEEPEST:
            raise _too_deep(str(path))
        if aliased > _MOST_ALIASED_VALUES:
            raise UserError(
                f"The aliases in {path} stand for over {_MOST_ALIASED_VALUES:,} values. Use fewer."
            )


def _too_deep(where: str) -> UserError:
    return UserError(f"{where} is nested more than {_DEEPEST} deep. Flatten it.")
