"""Dividing a data set into training, validation and test rows."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from wilt_exp.base.arrays import Bools, Ints
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Fraction, Positive, Section, Seed
from wilt_exp.data.cleaning import Cleaning
from wilt_exp.data.dataset import TEST, TRAIN, VAL, Dataset
from wilt_exp.data.drawing import Pool
from wilt_exp.data.units import block_labels, joined, numbered_by_first_row

_FEW_DISTINCT_ROWS = 100


@dataclass(frozen=True, kw_only=True)
class Split(Section):
    kind: Literal["auto", "stratified", "random", "official", "group", "blocks"]
    seed: Seed
    val_seed: Seed
    val: Fraction | None
    test: Fraction
    folds: Annotated[int, Field(ge=2, le=1000)] | None
    fold: Annotated[int, Field(ge=0)] | None
    keep_twins: bool
    groups_bind: bool
    size: Positive | None = None

    def __post_init__(self) -> None:
        if self.fold is not None and self.fold >= (self.folds or 0):
            raise UserError(
                f"split.fold counts from 0 and must be below split.folds ({self.folds}); "
                f"got {self.fold}."
            )

    @property
    def pools_folds(self) -> bool:
        return self.folds is not None and self.fold is None

    def method(self, dataset: Dataset) -> str:
        """What `split=auto` means for this data: a supplied test file, else groups, else blocks."""
        if self.kind != "auto":
            return self.kind
        if dataset.supplied is not None:
            return "official"
        if dataset.groups is not None:
            return "group"
        return "stratified" if dataset.coordinates is None else "blocks"


@dataclass(frozen=True, eq=False, kw_only=True)
class Partition:
    method: str
    train: Ints
    val: Ints
    test: Ints
    removed: int
    flagged: dict[str, int]
    """Values outside the fences, by input."""
    groups: Ints | None
    """(all rows,) the groups or blocks that were kept whole."""
    units: Ints
    """(all rows,) the same, joined where they hold identical rows."""


def partition(dataset: Dataset, split: Split, cleaning: Cleaning) -> Partition:
    method = split.method(dataset)
    _check_method(dataset, split, method)
    rows: Ints = np.arange(len(dataset.y))
    flags = np.zeros((0, len(dataset.inputs)), bool)
    if cleaning.remove_from == "all":
        rows, flags = _clean_table(dataset, cleaning, method)
    by_group = split.groups_bind or method in ("group", "official")
    groups, units = _units(dataset, method, split.size, by_group, split.keep_twins)
    train, val, test = _divide(dataset, split, method, rows, units, grouped=groups is not None)
    if cleaning.fences_from and cleaning.remove_from == "train":
        flags = cleaning.flag(dataset, train)
        train = train[~flags.any(axis=1)]
    _check_training_rows(dataset, train)
    names = (column.name for column in dataset.inputs)
    return Partition(
        method=method,
        train=train,
        val=val,
        test=test,
        removed=int(flags.any(axis=1).sum()),
        flagged=dict(zip(names, flags.sum(axis=0).tolist(), strict=True)) if len(flags) else {},
        groups=groups,
        units=units,
    )


def _clean_table(dataset: Dataset, cleaning: Cleaning, method: str) -> tuple[Ints, Bools]:
    flags = cleaning.flag(dataset, np.arange(len(dataset.y)))
    if method == "official":
        flags[dataset.supplied == TEST] = False
    return np.flatnonzero(~flags.any(axis=1)), flags


@lru_cache(maxsize=2)
def _units(
    dataset: Dataset, method: str, block_size: float | None, by_group: bool, by_twin: bool
) -> tuple[Ints | None, Ints]:
    """The groups or blocks, if any, and the units, which also hold identical rows together."""
    groups = None
    if by_group and dataset.groups is not None:
        groups = numbered_by_first_row(dataset.groups)
    if method == "blocks" and dataset.coordinates is not None:
        blocks = block_labels(dataset.coordinates, block_size)
        groups = blocks if groups is None else joined(blocks, groups)
    twins = dataset.twins if by_twin else np.arange(len(dataset.y))
    return groups, twins if groups is None else joined(groups, twins)


def _divide(
    dataset: Dataset, split: Split, method: str, rows: Ints, units: Ints, *, grouped: bool
) -> tuple[Ints, Ints, Ints]:
    def pool(among: Ints) -> Pool:
        return Pool(units[among], dataset.y[among], stratified=method != "random", grouped=grouped)

    supplied = dataset.supplied[rows] if dataset.supplied is not None else None
    if method == "official" and supplied is not None:
        is_test, total = supplied == TEST, int(np.sum(supplied != TEST))
        if split.val and VAL in supplied:
            return rows[supplied == TRAIN], rows[supplied == VAL], rows[is_test]
    else:
        is_test, total = _draw_test(pool(rows), split, len(rows)), len(rows)
    rest = rows[~is_test]
    is_val = np.zeros(len(rest), bool)
    if split.val and len(rest):
        rng = np.random.default_rng([split.seed, 1, split.val_seed])
        is_val = _drawn(pool(rest).share(round(split.val * total), rng), "split.val=0")
    return rest[~is_val], rest[is_val], rows[is_test]


def _draw_test(pool: Pool, split: Split, rows: int) -> Bools:
    rng = np.random.default_rng([split.seed, 0])
    if split.folds:
        folds = pool.folds(split.folds, rng)
        return _drawn(folds == (split.fold or 0), "a lower split.folds")
    if split.test:
        return _drawn(pool.share(round(split.test * rows), rng), "split.test=0")
    return np.zeros(rows, bool)


def _drawn(rows: Bools, remedy: str) -> Bools:
    if not rows.any():
        raise UserError(
            f"There are too few independent groups, blocks or rows to hold any out. Use {remedy}. "
            "Groups also merge where they share a block (lower split.size) or identical rows "
            "(split.keep_twins=false). Columns in data.ids make no groups or blocks."
        )
    return rows


def _check_method(dataset: Dataset, split: Split, method: str) -> None:
    needs = {
        "official": (dataset.supplied, "a supplied test set, such as data.test_path"),
        "group": (dataset.groups, "groups: name their column with data.group"),
        "blocks": (dataset.coordinates, "two coordinate columns: data.coordinates=[x,y]"),
    }
    if method in needs and needs[method][0] is None:
        raise UserError(f"split={method} needs {needs[method][1]}. {dataset.name} has none.")
    if method != "official":
        _check_drawing(dataset, split)
    elif split.folds:
        raise UserError(
            f"split.folds draws test rows, but {dataset.name} comes with its own. Drop "
            "split.folds, or add split=stratified to pool all rows."
        )


def _check_drawing(dataset: Dataset, split: Split) -> None:
    held_out = (split.val or 0) + (1 / split.folds if split.folds else split.test)
    if held_out >= 1:
        raise UserError(
            f"Validation and test rows take {held_out:.0%} of the table, which leaves no training "
            "row. Lower split.val or split.test."
        )
    if held_out and split.keep_twins:
        distinct = int(dataset.twins.max()) + 1
        if distinct < min(_FEW_DISTINCT_ROWS, len(dataset.y) / 3):
            raise UserError(
                f"The {len(dataset.y):,} rows have only {distinct} different sets of inputs, so "
                "keeping identical rows on one side would test on unseen ones alone. If they are "
                "separate observations, add split.keep_twins=false; if copies, remove them."
            )


def _check_training_rows(dataset: Dataset, train: Ints) -> None:
    counts = np.bincount(dataset.y[train], minlength=len(dataset.classes))
    if not counts.all():
        raise UserError(
            f"Class {dataset.classes[counts.argmin()]!r} is left with no training row. Lower "
            "split.val or split.test, use cleaning=none, or add rows of that class."
        )
