"""The configs of an experiment's arms, as a record holds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from wilt_exp.base.arrays import Json, Keys
from wilt_exp.base.documents import to_json, typed

SEED_KEYS = ("seed", "split.seed", "split.val_seed", "split.fold")
"""Trials that differ only in these belong to one configuration."""
SWEEP = "sweep"


@dataclass(frozen=True)
class StoredArm:
    labels: Keys
    """The swept keys that apply to it, with its values."""
    sections: Json
    """Those in which it differs from the first arm."""


@dataclass(frozen=True)
class Sweep:
    first: Json
    """The first arm's resolved config."""
    arms: list[StoredArm]

    @classmethod
    def of(cls, labels: Sequence[Keys], configs: Sequence[Json]) -> Self:
        first = configs[0]
        differing = (
            {name: value for name, value in config.items() if (name, value) not in first.items()}
            for config in configs
        )
        return cls(first | {"out": None}, list(map(StoredArm, labels, differing)))

    @classmethod
    def from_config(cls, config: Json) -> Self:
        """From the layout of `config.yaml`."""
        arms = typed(list[StoredArm], config[SWEEP]) if SWEEP in config else [StoredArm({}, {})]
        return cls({name: value for name, value in config.items() if name != SWEEP}, arms)

    def to_config(self) -> Json:
        is_single = len(self.arms) == 1 and not self.arms[0].labels
        return self.first if is_single else self.first | {SWEEP: list(map(vars, self.arms))}

    def is_like(self, other: Self) -> bool:
        """As text, since a config may hold NaN, which equals nothing."""
        return to_json([self.first, self.arms]) == to_json([other.first, other.arms])

    @cached_property
    def configs(self) -> list[Json]:
        return [self.first | arm.sections for arm in self.arms]


def unseeded(keys: Keys) -> Keys:
    return {key: value for key, value in keys.items() if key not in SEED_KEYS}
