"""The `wandb` section."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Count, Section, Text, Texts
from wilt_exp.trackers.views import LONGEST_LABEL

FOLDER = "wandb"
LOG = "wilt-exp.log"
_LONGEST_NAME = 128
_NOT_IN_PROJECTS = "/\\#?%:"


@dataclass(frozen=True, kw_only=True)
class Wandb(Section):
    mode: Literal["disabled", "offline", "online"]
    project: Text | None
    entity: Text | None
    name: Text | None = None
    group: Text | None = None
    notes: Text | None = None
    tags: Texts
    max_runs: Count
    timeout: Annotated[float, Field(gt=0, le=86_400)]

    def __post_init__(self) -> None:
        """W&B would refuse these only after the fitting."""
        for tag in self.tags:
            if not 0 < len(tag) <= LONGEST_LABEL:
                raise UserError(f"wandb.tags must have 1 to 64 characters each; got {tag!r}.")
        for key, name in {"name": self.name, "group": self.group}.items():
            if len(name or "") > _LONGEST_NAME:
                raise UserError(f"wandb.{key} may have {_LONGEST_NAME} characters. Shorten it.")
        # wandb-workspaces parses the dashboard's filter as code, and trips over quotes and <, =, >.
        if not re.fullmatch(r"[\w .,:/+-]*", self.group or ""):
            raise UserError(
                f"wandb.group may have letters, digits, spaces and _.,:/+-; got {self.group!r}."
            )
        project = self.project or ""
        if len(project) > _LONGEST_NAME or set(project) & set(_NOT_IN_PROJECTS):
            raise UserError(
                f"wandb.project must have at most 128 characters and none of {_NOT_IN_PROJECTS}; "
                f"got {self.project!r}."
            )
