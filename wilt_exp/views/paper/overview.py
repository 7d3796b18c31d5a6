"""The page in order, with the name of each table's and figure's files."""

from collections.abc import Sequence
from dataclasses import dataclass

from wilt_exp.base.elements import Table, Text


@dataclass(frozen=True)
class Item:
    name: str
    """Of its files, without a suffix."""
    title: str
    note: str
    table: Table | None = None
    """None for a figure."""


@dataclass(frozen=True)
class Section:
    heading: str
    items: Sequence[Text | Item]


@dataclass(frozen=True)
class Overview:
    title: str
    answer: Sequence[str]
    sections: Sequence[Section]
