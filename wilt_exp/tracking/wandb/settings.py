"""The `wandb` section."""

from dataclasses import dataclass
from typing import Literal

from wilt_exp.sections import Section


@dataclass(frozen=True, kw_only=True)
class Wandb(Section):
    mode: Literal["disabled", "offline", "online"]
