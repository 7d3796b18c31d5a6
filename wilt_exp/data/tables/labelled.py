"""From a training table, and perhaps a test table, to a `Dataset`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

from wilt_exp.base.arrays import Array, Floats, Ints
from wilt_exp.base.errors import UserError
from wilt_exp.data.dataset import TEST, TRAIN, Dataset, Input
from wilt_exp.data.tables.kinds import LeftOut, take
from wilt_exp.data.tables.labels import MISSING, UNKNOWN, Labels
from wilt_exp.data.tables.matching import Matched, open_like, origin_of
from wilt_exp.data.tables.numbers import numbers
from wilt_exp.data.tables.options import Options
from wilt_exp.data.tables.reading import open_table
from wilt_exp.data.tables.roles import Roles
from wilt_exp.data.tables.spelling import counted, label_key, listing, quoted
from wilt_exp.data.tables.table import Column, OpenTable, Piece
from wilt_exp.data.tables.target import find_classes
from wilt_exp.data.units import twin_labels


@dataclass(frozen=True)
class _Part:
    """The labelled rows of one file."""

    table: OpenTable
    piece: Piece
    y: Ints
    source_rows: Ints

    @classmethod
    def of(cls, piece: Piece, target: Column, classes: tuple[str, ...]) -> "_Part":
        table, y = target.table, Labels.of(target, classes).codes(classes)
        if (y == UNKNOWN).any():
            index = int(np.argmax(y == UNKNOWN))
            raise target.fault(
                index,
                f"no training row has the class {quoted(target.cell(index))}. "
                f"Correct it to one of {listing(classes)}, or remove the row.",
            )
        labelled = y != MISSING
        if not labelled.any():
            raise UserError(f"{table.title} has no labels in {target.name}. Use it with predict.")
        if not labelled.all():
            left_out = counted(int((~labelled).sum()), "row")
            table.remarks.append(f"{table.title}: left out {left_out} with no label.")
        return cls(table, piece.where(labelled), y[labelled], np.flatnonzero(labelled) + 1)

    def column(self, name: str, key: str) -> Column:
        return self.table.column(self.piece, self.table.require(name, key))


def read_dataset(path: Path, test_path: Path | None, typed: Roles, options: Options) -> Dataset:
    """Everything about the columns is settled before the test file is opened."""
    table = open_table(path, options)
    roles, piece = typed.spelled_as_in(table), table.read()
    target = table.column(piece, table.require(roles.target, "data.target"))
    classes = find_classes(target, roles.positive)
    parts = [_Part.of(piece, target, classes)]
    inputs, x, left_out = _take_inputs(parts[0], roles)
    origin = origin_of(table, inputs, classes)
    if test_path is not None:
        test = open_like(test_path, options, inputs, roles.target, origin)
        matched, piece = Matched.by_name(test, inputs), test.read()
        target = test.column(piece, test.require(roles.target, "data.target"))
        parts.append(_Part.of(piece, target, classes))
        x = np.concatenate([x, _narrowed(_test_values(matched, parts[1].piece))])
    ids = {name: _carried(parts, name, "data.ids") for name in roles.carried}
    guessed = [name for kind, names in left_out.items() if kind.carried for name in names]
    ids |= {name: _carried(parts, name, None) for name in guessed}
    sizes = [len(part.y) for part in parts]
    groups = None if roles.group is None else _groups(parts, roles.group)
    return Dataset(
        name=path.name,
        inputs=inputs,
        target=roles.target,
        classes=classes,
        x=x,
        y=np.concatenate([part.y for part in parts]),
        source_rows=np.concatenate([part.source_rows for part in parts]),
        supplied=None if test_path is None else np.repeat([TRAIN, TEST], sizes),
        groups=groups,
        coordinates=_coordinates(parts, roles.coordinates) if roles.coordinates else None,
        ids=ids,
        unused=None if roles.features is None else _unused(parts[0], roles, len(x)),
        remarks=(
            *_describe(roles, classes, inputs, x, left_out),
            *(remark for part in parts for remark in part.table.remarks),
        ),
        caveats=() if groups is None else _shared_groups(groups[: sizes[0]], groups[sizes[0] :]),
        origin=origin,
    )


def _take_inputs(
    part: _Part, roles: Roles
) -> tuple[tuple[Input, ...], Floats, dict[LeftOut, list[str]]]:
    inputs, columns, left_out = [], [], defaultdict(list)
    for name in roles.candidates(part.table):
        categorical = name in roles.categorical
        chosen = categorical or roles.features is not None
        taken = take(part.column(name, "data.features"), chosen=chosen, categorical=categorical)
        if isinstance(taken, LeftOut):
            left_out[taken].append(name)
        else:
            inputs.append(taken.input)
            columns.append(_narrowed(taken.values))
    if not inputs:
        reasons = "".join(f" {_left_out(kind, names)}" for kind, names in left_out.items())
        raise UserError(
            f"{part.table.title} has no column to learn from.{reasons} "
            "Check data.features and data.separator."
        )
    return tuple(inputs), np.ascontiguousarray(np.array(columns).T), left_out


def _unused(part: _Part, roles: Roles, rows: int) -> Ints:
    """Equal numbers for training rows that agree in the columns left out by `data.features`."""
    columns: list[Floats] = [np.zeros(len(part.y))]
    for name in replace(roles, features=None).candidates(part.table):
        if name not in (roles.features or ()):
            # A fault in a column that is not used is no reason to stop.
            with suppress(UserError):
                taken = take(part.column(name, "data.features"), chosen=False, categorical=False)
                columns += [] if isinstance(taken, LeftOut) else [taken.values]
    labels = twin_labels(np.column_stack(columns))
    return np.pad(labels, (0, rows - len(labels)), constant_values=-1)


def _narrowed(values: Floats) -> Floats:
    narrow = values.astype(np.float32)
    return narrow if np.array_equal(narrow, values, equal_nan=True) else values


def _test_values(matched: Matched, piece: Piece) -> Floats:
    x, unseen = matched.read(piece)
    if unseen.any():
        names = [
            column.name for column in compress(matched.inputs, np.any(unseen, axis=0).tolist())
        ]
        matched.table.remarks.append(
            f"{matched.table.title}: categories of {listing(names)} that training lacks count as "
            f"missing in {counted(int(unseen.any(axis=1).sum()), 'row')}."
        )
    return np.ascontiguousarray(x)


def _carried(parts: Sequence[_Part], name: str, key: str | None) -> Array:
    """A column that no `key` asks for may be absent from the test file."""
    cells = [
        np.full(len(part.y), "", object)
        if key is None and part.table.find(name) is None
        else part.column(name, key or "").text.to_numpy(zero_copy_only=False)
        for part in parts
    ]
    return np.concatenate(cells)


def _groups(parts: Sequence[_Part], name: str) -> Ints:
    """Numbered in order of appearance, so that a test file cannot renumber the training rows."""
    numbering: dict[str, int] = {}
    groups = []
    for part in parts:
        column = part.column(name, "data.group")
        labels = Labels.of(column)
        codes = [
            MISSING if label is None else numbering.setdefault(label_key(label), len(numbering))
            for label in labels.spellings
        ]
        groups.append(np.array(codes)[labels.indices])
        if MISSING in codes:
            index = int(np.argmax(groups[-1] == MISSING))
            raise column.fault(index, "the row has no group. Fill it in, or remove data.group.")
    return np.concatenate(groups)


def _shared_groups(train: Ints, test: Ints) -> tuple[str, ...]:
    shared = int(np.isin(test, train).sum())
    if not shared:
        return ()
    return (
        f"{shared:,} of the test file's {len(test):,} rows share a group with training rows, so "
        "its results may be too good. Add split=group to pool both files and keep groups whole.",
    )


def _coordinates(parts: Sequence[_Part], names: Sequence[str]) -> Floats:
    def axis(column: Column) -> Floats:
        values = numbers(column)
        if np.isnan(values).any():
            index = int(np.isnan(values).argmax())
            raise column.fault(index, "the coordinate is missing. Fill it in, or remove the row.")
        return values

    axes = [[axis(part.column(name, "data.coordinates")) for part in parts] for name in names]
    return np.column_stack([np.concatenate(values) for values in axes])


def _describe(
    roles: Roles,
    classes: tuple[str, ...],
    inputs: Sequence[Input],
    x: Floats,
    left_out: dict[LeftOut, list[str]],
) -> Iterator[str]:
    positive = f"; {classes[1]} is positive" if len(classes) == 2 else ""
    yield f"Target {roles.target}: {listing(classes)}{positive}."
    gaps = zip(inputs, np.isnan(x).sum(axis=0), strict=True)
    lists = {
        "Numeric": [column.name for column in inputs if column.categories is None],
        "Categorical": [
            f"{c.name} ({len(c.categories)})" for c in inputs if c.categories is not None
        ],
        "Missing values": [f"{column.name} ({count:,})" for column, count in gaps if count],
        "Ids": list(roles.ids),
        "Group": [] if roles.group is None else [roles.group],
        "Coordinates": list(roles.coordinates),
    }
    yield from (f"{title}: {listing(names)}." for title, names in lists.items() if names)
    yield from (_left_out(kind, names) for kind, names in left_out.items())


def _left_out(kind: LeftOut, names: Sequence[str]) -> str:
    if kind.carried:
        return f"Carried as {kind.reason}, not learned from: {listing(names)} (see data.features)."
    return f"Left out as {kind.reason}: {listing(names)}."
