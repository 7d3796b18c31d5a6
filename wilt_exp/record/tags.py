"""A record's tags and note. They are outside its identity, and may change at any time."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from wilt_exp.base.atomic import write_text
from wilt_exp.base.documents import to_json, typed
from wilt_exp.base.errors import UserError
from wilt_exp.record.files import TAGS, damaged

LONGEST_TAG = 64
"""W&B's limit."""
_LONGEST_NOTE = 10_000


@dataclass(frozen=True)
class Tags:
    tags: tuple[str, ...] = ()
    note: str = ""

    def __post_init__(self) -> None:
        for tag in self.tags:
            if not (tag.strip() and len(tag) <= LONGEST_TAG):
                raise UserError(f"A tag must have 1 to {LONGEST_TAG} characters; got {tag[:99]!r}.")
        if len(self.note) > _LONGEST_NOTE:
            raise UserError(f"A note may have {_LONGEST_NOTE:,} characters. Shorten it.")

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return typed(cls, (folder / TAGS).read_bytes()) if (folder / TAGS).exists() else cls()
        except ValueError as error:
            raise damaged(folder / TAGS, "Delete it, and tag the record again.") from error

    def write(self, folder: Path) -> None:
        write_text(folder / TAGS, to_json(self, indent=2) + "\n", sync=True)

    def edited(self, add: Sequence[str], remove: Sequence[str], note: str | None) -> Self:
        tags = tuple(tag for tag in dict.fromkeys([*self.tags, *add]) if tag not in remove)
        return type(self)(tags, self.note if note is None else note)
