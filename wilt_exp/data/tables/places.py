"""Where the rows were sampled: their groups and their coordinates."""

from collections.abc import Sequence

import numpy as np

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.base.errors import UserError
from wilt_exp.data.tables.faults import map_gathering
from wilt_exp.data.tables.labels import MISSING, Labels
from wilt_exp.data.tables.numbers import check_numbers, numbers_and_words, training_fills
from wilt_exp.data.tables.spelling import label_key, listing
from wilt_exp.data.tables.table import Column

LEAST_PLACES = 5
"""Fewer groups or points than this cannot fill a training, a validation and a test set."""
_SAMPLE_ROWS = 10_000
_MOST_DISTINCT = 0.9
"""An identifier with a stray duplicate is no group."""
_NO_GROUP = ("the row has no group.", "Fill it in, or remove data.group.")
_NO_COORDINATE = ("the coordinate is missing.", "Fill it in, or remove the row.")


def group_codes(columns: Sequence[Column]) -> Ints:
    """Numbered in order of appearance, so that a test file cannot renumber the training rows."""
    numbering: dict[str, int] = {}
    groups = []
    for column in columns:
        labels = Labels.of(column)
        codes = [
            MISSING if label is None else numbering.setdefault(label_key(label), len(numbering))
            for label in labels.spellings
        ]
        groups.append(np.array(codes)[labels.indices])
    return np.concatenate(groups)


def named_groups(columns: Sequence[Column]) -> Ints:
    for column in columns:
        if (lacking := Labels.of(column).missing).any():
            raise column.faults(lacking, lambda cell: _NO_GROUP)
    return group_codes(columns)


def guessed_groups(columns: Sequence[Column]) -> Ints:
    """A row without a group is one by itself."""
    groups = group_codes(columns)
    lacking = groups == MISSING
    groups[lacking] = groups.max() + 1 + np.arange(lacking.sum())
    return groups


def find_group(identifiers: Sequence[Column]) -> str | None:
    """The identifier with repeated values; of nested ones, such as plots in stands, the widest."""
    repeated = {}
    for column in identifiers:
        if column.distinct_cells == len(column.rows):
            continue
        codes = group_codes([column])
        if LEAST_PLACES <= codes.max() + 1 <= _MOST_DISTINCT * np.sum(codes != MISSING):
            repeated[column.name] = codes
    if not repeated:
        return None
    # A gap counts as a group of its own, so that a column which is mostly blank does not win.
    widest = min(repeated, key=lambda name: repeated[name].max() + np.sum(repeated[name] < 0))
    crossing = [name for name in repeated if not _is_nested(repeated[name], repeated[widest])]
    if crossing:
        raise UserError(
            f"{identifiers[0].table.title}: {listing([widest, *crossing])} each put the rows in "
            "groups, and in different ways. Name the one that a split must keep whole with "
            "data.group, or list them in data.ids to use none."
        )
    return widest


def _is_nested(inner: Ints, outer: Ints) -> bool:
    both = (inner != MISSING) & (outer != MISSING)
    pairs = inner[both] * (outer.max() + 1) + outer[both]
    return len(np.unique(pairs)) == len(np.unique(inner[both]))


def named_points(pair: Sequence[Column]) -> Floats:
    def axis(column: Column) -> Floats:
        values, words = numbers_and_words(column)
        check_numbers(column, values, words)
        if (lacking := np.isnan(values) | training_fills(column, values)).any():
            raise column.faults(lacking, lambda cell: _NO_COORDINATE)
        return values

    return np.column_stack(map_gathering(axis, pair))


def guessed_points(pair: Sequence[Column]) -> Floats:
    """(rows, 2), NaN for a row with a gap, a word, a fill value or the 0, 0 of a failed fix."""
    axes = [numbers_and_words(column)[0] for column in pair]
    points = np.column_stack(axes)
    fills = np.column_stack(list(map(training_fills, pair, axes)))
    lacking = (~np.isfinite(points) | fills).any(axis=1) | (points == 0).all(axis=1)
    points[lacking] = np.nan
    return points


def holds_points(pair: Sequence[Column]) -> bool:
    """Whether columns with the names of coordinates hold some, and not an aspect's 0 and 1."""
    points = guessed_points(pair)
    located = points[~np.isnan(points[:, 0])]
    sample = located[:: len(located) // _SAMPLE_ROWS + 1]
    return len(np.unique(sample, axis=0)) >= LEAST_PLACES
