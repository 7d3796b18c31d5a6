"""Many records as one table: finding them, filtering, sorting, and what they differ in."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

from wilt_exp.base.arrays import Keys
from wilt_exp.base.documents import is_within
from wilt_exp.base.errors import UserError
from wilt_exp.base.filters import Filter, cell_text
from wilt_exp.data.tables.spelling import natural_key
from wilt_exp.record.files import EXPERIMENT, MANIFEST
from wilt_exp.record.overview import FACTS, GROUPS, REMARKS, Overview
from wilt_exp.record.record import Record

_DEEPEST = 3
_KINDS = ("data", "model", "study")
"""Choosing one of these changes the defaults of other keys."""
_BESIDE_THE_RESULT = ("shards", "wandb", "logger", "trainer.threads")


@dataclass(frozen=True)
class Listing:
    records: list[Overview]
    columns: list[str]
    """Those of all that were read, whatever a filter has left."""
    filtered_by: Sequence[str] = ()

    @classmethod
    def of_folder(cls, folder: Path) -> Self:
        if not folder.is_dir():
            raise UserError(f"{folder} is not a folder. Name the one that holds the records.")
        return cls.of([Overview.read(path) for path in _record_paths(folder)])

    @classmethod
    def of(cls, records: list[Overview]) -> Self:
        seen: Keys = dict.fromkeys([*FACTS, *REMARKS, *GROUPS])
        for record in records:
            for row in (record.row, *record.arms):
                seen |= row
        own, others = [*FACTS, *REMARKS], list(seen)[len(FACTS) + len(REMARKS) :]
        return cls(records, [*own, *_by_section(others)])

    def where(self, texts: Sequence[str]) -> Self:
        """A record stays if it matches or one of its arms does, and keeps those arms."""
        if not (texts and self.records):
            return self
        wanted = Filter.parse(texts, self.columns)
        narrowed = (replace(own, arms=[*filter(wanted.matches, own.arms)]) for own in self.records)
        records = [own for own in narrowed if own.arms or wanted.matches(own.row)]
        return replace(self, records=records, filtered_by=wanted.keys)

    def sorted_by(self, column: str, *, descending: bool) -> Self:
        """Records, and the arms within each. Empty cells come last."""

        def order(rows: Sequence[Keys]) -> list[int]:
            cells = [row.get(column) for row in rows]
            filled = [n for n, cell in enumerate(cells) if cell not in (None, [])]
            filled.sort(key=lambda n: _sort_key(cells[n]), reverse=descending)
            return [*filled, *(n for n, cell in enumerate(cells) if cell in (None, []))]

        records = [self.records[n] for n in order([own.row for own in self.records])]
        records = [replace(own, arms=[own.arms[n] for n in order(own.arms)]) for own in records]
        return replace(self, records=records)

    def rows(self, *, arms: bool) -> list[Keys]:
        """With `arms`, a record that has several gives their rows in place of its own."""
        if not arms:
            return [own.row for own in self.records]
        return [row for own in self.records for row in own.named_arms or [own.row]]

    @cached_property
    def differing(self) -> list[str]:
        """The settings in which the records differ; first their groups, then what was typed.

        Left out are those that only follow from the kind of data, model or study: nobody chose
        that a tree has no epochs.
        """
        rows = [own.row for own in self.records if own.row["status"] != "unreadable"]
        typed = {"experiment", *_KINDS, *chain.from_iterable(own.typed for own in self.records)}
        by_kind: dict[tuple[object, ...], list[Keys]] = {}
        for row in rows:
            by_kind.setdefault(tuple(row[key] for key in _KINDS), []).append(row)

        def is_shown(key: str) -> bool:
            if key in typed and not key.startswith("data."):
                return _differ(rows, key, absent_counts=key == "experiment")
            return any(_differ(own, key) for own in by_kind.values())

        keys = [key for key in self.columns if _is_setting(key) and is_shown(key)]
        return sorted(keys, key=lambda key: (key not in GROUPS, key not in typed))


def _record_paths(folder: Path, depth: int = _DEEPEST) -> Iterator[Path]:
    # Path.is_file raises if it may not look.
    if any(os.path.isfile(f"{folder}/{name}") for name in (MANIFEST, EXPERIMENT)):  # noqa: PTH113
        yield folder
    elif depth and os.access(folder, os.R_OK):
        for child in sorted(folder.iterdir(), key=lambda path: path.name):
            if child.is_dir() and not child.name.startswith("."):
                yield from _record_paths(child, depth - 1)


def matching_records(paths: Sequence[Path], where: Sequence[str]) -> list[Path]:
    """For `compare`. A folder of records stands for those in it that have a result."""
    found = [own for path in paths for own in _records_at(path)]
    if not where:
        return [own.path for own in found]
    matching = Listing.of(found).where(where).records
    if len(matching) < 2:
        raise UserError(
            f"--where leaves {len(matching)} of the {len(found)} records, and compare needs two. "
            "wilt-exp list shows their settings."
        )
    return [own.path for own in matching]


def _records_at(path: Path) -> list[Overview]:
    within = [own for own in _record_paths(path) if own != path] if path.is_dir() else []
    if not within:
        return [Overview.of(Record(path))]
    return [own for own in map(Overview.read, within) if own.row.get("accuracy") is not None]


def _by_section(columns: Sequence[str]) -> list[str]:
    """The settings section by section, then the metrics side by side."""
    sections: dict[str, list[str]] = {}
    for name in sorted(columns, key=_is_metric):
        sections.setdefault(name.partition("/" if _is_metric(name) else ".")[0], []).append(name)
    return list(chain.from_iterable(sections.values()))


def _is_metric(column: str) -> bool:
    return "/" in column.partition(".")[0]


def _is_setting(column: str) -> bool:
    """But for those that a group's column repeats, and those that change no result."""
    is_repeated = column in GROUPS.values()
    is_other = column in (*FACTS, *REMARKS) or _is_metric(column)
    return not (is_repeated or is_other or is_within(column, *_BESIDE_THE_RESULT))


def _differ(rows: Sequence[Keys], key: str, *, absent_counts: bool = False) -> bool:
    """Among the rows to which the key applies."""
    cells = [row.get(key) for row in rows if absent_counts or key in row]
    return bool(cells) and cells.count(cells[0]) < len(cells)


def _sort_key(cell: object) -> tuple[bool, object]:
    if isinstance(cell, int | float):
        return False, cell
    return True, natural_key(cell_text(cell))
