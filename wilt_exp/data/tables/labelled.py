"""From a training table, and perhaps a test table, to a `Dataset`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa

from wilt_exp.base.arrays import Array, Bools, Floats, Ints
from wilt_exp.base.errors import UserError
from wilt_exp.data.dataset import TEST, TRAIN, Dataset, Input
from wilt_exp.data.tables import places
from wilt_exp.data.tables.guessing import Choice, choose_columns
from wilt_exp.data.tables.kinds import LeftOut, narrowed
from wilt_exp.data.tables.labels import MISSING, UNKNOWN, Labels
from wilt_exp.data.tables.matching import Matched, fills_remark, open_like, origin_of
from wilt_exp.data.tables.options import Options
from wilt_exp.data.tables.reading import open_table
from wilt_exp.data.tables.roles import Roles
from wilt_exp.data.tables.spelling import counted, listing, printable, quoted
from wilt_exp.data.tables.table import Column, InMemory, OpenTable, Piece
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
            remedy = f"Correct it to one of {listing(classes)}, or remove the row."
            raise target.faults(
                y == UNKNOWN,
                lambda cell: (f"no training row has the class {quoted(cell)}.", remedy),
            )
        labelled = y != MISSING
        if not labelled.any():
            raise UserError(f"{table.title} has no labels in {target.name}. Use it with predict.")
        if not labelled.all():
            table.remarks.append(_unlabelled(target, ~labelled))
        return cls(table, piece.where(labelled), y[labelled], np.flatnonzero(labelled) + 1)

    def column(self, name: str, key: str) -> Column:
        return self.table.column(self.piece, self.table.require(name, key))

    def column_or_blanks(self, name: str) -> Column:
        """A column that no key asks for may be absent from the test file."""
        place = self.table.find(name)
        if place is None:
            return Column(self.table, -1, pa.repeat("", len(self.y)), self.piece.rows)
        return self.table.column(self.piece, place)


def read_dataset(
    source: Path | InMemory, test_source: Path | InMemory | None, typed: Roles, options: Options
) -> Dataset:
    """Everything about the columns is settled before the test file is opened."""
    table = open_table(source, options)
    roles, piece = typed.spelled_as_in(table), table.read()
    target = table.column(piece, table.require(roles.target, "data.target"))
    classes = find_classes(target, roles.positive)
    parts = [_Part.of(piece, target, classes)]
    choice = _choose(parts[0], roles)
    inputs = tuple(taken.input for taken in choice.inputs)
    x = np.ascontiguousarray(np.array([taken.values for taken in choice.inputs]).T)
    origin = origin_of(table, inputs, classes)
    if test_source is not None:
        test = open_like(test_source, options, inputs, roles.target, origin)
        matched = Matched.by_name(test, inputs, np.fmin.reduce(x), np.fmax.reduce(x))
        piece = test.read()
        target = test.column(piece, test.require(roles.target, "data.target"))
        parts.append(_Part.of(piece, target, classes))
        x = np.concatenate([x, narrowed(_test_values(matched, parts[1].piece))])
    ids = _carried(parts, roles, choice)
    sizes = [len(part.y) for part in parts]
    groups, coordinates = _groups(parts, roles, choice), _coordinates(parts, roles, choice)
    return Dataset(
        name=source.name,
        inputs=inputs,
        target=roles.target,
        classes=classes,
        x=x,
        y=np.concatenate([part.y for part in parts]),
        source_rows=np.concatenate([part.source_rows for part in parts]),
        supplied=None if test_source is None else np.repeat([TRAIN, TEST], sizes),
        groups=groups,
        coordinates=coordinates,
        ids=ids,
        unused=None if roles.features is None else _unused(choice, sizes[0], len(x)),
        remarks=(
            *_describe(roles, classes, inputs, x),
            *_describe_guesses(choice, parts[0]),
            *(remark for part in parts for remark in part.table.remarks),
        ),
        caveats=() if groups is None else _shared_groups(groups[: sizes[0]], groups[sizes[0] :]),
        origin=origin,
    )


def _unlabelled(target: Column, rows: Bools) -> str:
    words = [quoted(word) for word in target.text.filter(rows).unique().to_pylist() if word]
    cause = f"; {listing(words)} counts as none (see data.missing)" if words else ""
    return f"{target.table.title}: left out {counted(int(rows.sum()), 'row')} with no label{cause}."


def _choose(part: _Part, roles: Roles) -> Choice:
    table = part.table
    # Two columns of one name are an error, unless neither of them is asked for.
    counts = Counter(table.names)
    names = [name for name in counts if counts[name] == 1 or name in (roles.features or counts)]
    choice = choose_columns({n: part.column(n, "data.features") for n in names}, part.y, roles)
    if not choice.inputs:
        reasons = "".join(f" {_left_out(*item)}" for item in choice.left_out.items())
        raise UserError(
            f"{table.title} has no column to learn from.{reasons} "
            "Check data.features and data.separator."
        )
    return choice


def _unused(choice: Choice, training_rows: int, rows: int) -> Ints:
    """Equal numbers for training rows that agree in the columns left out by `data.features`."""
    columns = [np.zeros(training_rows), *(taken.values for taken in choice.unused)]
    labels = twin_labels(np.column_stack(columns))
    return np.pad(labels, (0, rows - training_rows), constant_values=-1)


def _test_values(matched: Matched, piece: Piece) -> Floats:
    values, table = matched.read(piece), matched.table
    if values.unseen.any():
        names = [c.name for c in compress(matched.inputs, np.any(values.unseen, axis=0))]
        table.remarks.append(
            f"{table.title}: categories of {listing(names)} that training lacks count as "
            f"missing in {counted(int(values.unseen.any(axis=1).sum()), 'row')}."
        )
    if values.fills.any():
        table.remarks.append(f"{table.title}: {fills_remark(matched.inputs, values.fills.sum(0))}")
    return np.ascontiguousarray(values.x)


def _carried(parts: Sequence[_Part], roles: Roles, choice: Choice) -> dict[str, Array]:
    guessed = [name for kind, names in choice.left_out.items() if kind.carried for name in names]
    columns = {name: [part.column(name, "data.ids") for part in parts] for name in roles.carried}
    columns |= {name: [part.column_or_blanks(name) for part in parts] for name in guessed}
    return {name: _carried_values(by_file) for name, by_file in columns.items()}


def _carried_values(by_file: Sequence[Column]) -> Array:
    """Text, but for an index of whole numbers: `loc` finds their rows only by numbers."""
    numbered = all(
        own.place in own.table.index and pa.types.is_integer(own.values.type) for own in by_file
    )
    cells = (own.values if numbered else own.text for own in by_file)
    return np.concatenate([own.to_numpy(zero_copy_only=False) for own in cells])


def _groups(parts: Sequence[_Part], roles: Roles, choice: Choice) -> Ints | None:
    if roles.group:
        return places.named_groups([part.column(roles.group, "data.group") for part in parts])
    if choice.group:
        return places.guessed_groups([part.column_or_blanks(choice.group) for part in parts])
    return None


def _shared_groups(train: Ints, test: Ints) -> tuple[str, ...]:
    shared = int(np.isin(test, train).sum())
    if not shared:
        return ()
    return (
        f"{shared:,} of the test file's {len(test):,} rows share a group with training rows, so "
        "its results may be too good. Add split=group to pool both files and keep groups whole.",
    )


def _coordinates(parts: Sequence[_Part], roles: Roles, choice: Choice) -> Floats | None:
    if roles.coordinates:
        pairs = [[part.column(n, "data.coordinates") for n in roles.coordinates] for part in parts]
        return np.concatenate([places.named_points(pair) for pair in pairs])
    if choice.coordinates:
        pairs = [[part.column_or_blanks(name) for name in choice.coordinates] for part in parts]
        return np.concatenate([places.guessed_points(pair) for pair in pairs])
    return None


def _describe(
    roles: Roles, classes: tuple[str, ...], inputs: Sequence[Input], x: Floats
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


def _describe_guesses(choice: Choice, part: _Part) -> Iterator[str]:
    if any(fills := [taken.fills for taken in choice.inputs]):
        yield fills_remark([taken.input for taken in choice.inputs], np.array(fills))
    yield from (_left_out(kind, names) for kind, names in choice.left_out.items())
    if choice.group:
        lacking = Labels.of(part.column_or_blanks(choice.group)).missing
        yield (
            f"Group: {printable(choice.group)}, since its values repeat{_alone(lacking)} "
            "(see data.group, data.ids)."
        )
    if choice.coordinates:
        points = places.guessed_points([part.column_or_blanks(n) for n in choice.coordinates])
        yield (
            f"Coordinates: {listing(choice.coordinates)}"
            f"{_alone(np.isnan(points[:, 0]))} (see split)."
        )


def _alone(lacking: Bools) -> str:
    count = int(lacking.sum())
    return f"; lacking in {counted(count, 'row')}, each split off on its own" if count else ""


def _left_out(kind: LeftOut, names: Sequence[str]) -> str:
    if kind.carried:
        return f"Carried as {kind.reason}, not learned from: {listing(names)} (see data.features)."
    return f"Left out as {kind.reason}: {listing(names)}."
