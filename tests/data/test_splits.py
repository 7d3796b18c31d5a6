from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.experiments.tables import settings_of
from wilt_exp.base.errors import UserError
from wilt_exp.data.cleaning import Cleaning
from wilt_exp.data.dataset import TEST, Dataset, Input
from wilt_exp.data.splits import partition
from wilt_exp.data.wilt import Wilt

SPLIT = settings_of().split
NONE, TUKEY = Cleaning(fences_from=None), Cleaning(fences_from="train")
GLOBAL = Cleaning(fences_from="all", remove_from="all")
DERIVED, OFFICIAL = (Wilt(source="wilt", variant=name).load() for name in ("derived", "official"))
seeds = st.integers(0, 10**6)


def table(y, x=None, **more):
    x = np.arange(len(y), dtype=float)[:, None] if x is None else x
    inputs = tuple(Input(f"x{n}") for n in range(x.shape[1]))
    classes = tuple("abcdef"[: max(y) + 1])
    return Dataset(
        name="table",
        inputs=inputs,
        target="y",
        classes=classes,
        x=x,
        y=np.array(y),
        source_rows=np.arange(len(y)),
        **more,
    )


def divided(dataset, cleaning=NONE, **changes):
    return partition(dataset, replace(SPLIT, **changes), cleaning)


def sides_are_disjoint(rows, labels):
    sides = [set(labels[own].tolist()) for own in (rows.train, rows.val, rows.test)]
    return sum(map(len, sides)) == len(set.union(*sides))


@given(seeds)
def test_a_stratified_split_keeps_shares_and_twins(seed):
    rows = divided(DERIVED, seed=seed)
    assert sorted([*rows.train, *rows.val, *rows.test]) == list(range(574))
    assert sides_are_disjoint(rows, np.unique(DERIVED.x, axis=0, return_inverse=True)[1])
    for side in (rows.val, rows.test):
        assert abs(len(side) - 115) <= 1
        assert abs(DERIVED.y[side].mean() - 261 / 574) < 0.025


def test_the_derived_table_has_five_twins():
    assert len(set(DERIVED.twins)) == len(np.unique(DERIVED.x, axis=0)) == 574 - 5


def test_every_row_is_about_as_likely_to_be_tested():
    counts = np.bincount(np.concatenate([divided(DERIVED, seed=n).test for n in range(300)]))
    assert 30 < counts.min() < counts.max() < 95


def test_val_seed_leaves_the_test_rows_alone():
    first, second = divided(DERIVED), divided(DERIVED, val_seed=1)
    np.testing.assert_array_equal(first.test, second.test)
    assert set(first.val) != set(second.val)


@given(seeds, st.booleans(), st.sampled_from(["auto", "group", "stratified", "random"]))
def test_groups_stay_whole_and_every_class_trains(seed, mixed, kind):
    rng = np.random.default_rng(seed)
    groups = np.append(np.arange(14), rng.integers(0, 14, 150))
    y = np.where(groups == 0, 3, rng.integers(0, 3, len(groups)) if mixed else groups % 3)
    rows = divided(table(y, groups=groups), seed=seed, kind=kind)
    assert sides_are_disjoint(rows, groups)
    assert set(y[rows.train]) == {0, 1, 2, 3}
    assert len(rows.test)
    assert len(rows.val)


@given(seeds)
def test_folds_test_each_row_once_but_for_a_class_of_one_site(seed):
    groups = np.repeat(np.arange(13), np.arange(13) + 2)
    y = np.array([0] * 6 + [1] * 4 + [2] * 2 + [3])[groups]
    folds = [divided(table(y, groups=groups), seed=seed, folds=4, fold=n, val=0) for n in range(4)]
    assert sorted(np.concatenate([rows.test for rows in folds])) == list(np.flatnonzero(y != 3))
    assert all(sides_are_disjoint(rows, groups) for rows in folds)


def test_blocks_stay_whole():
    rng = np.random.default_rng(0)
    points = np.vstack([[0, 0], rng.random((399, 2)) * 1000])
    rows = divided(table(rng.integers(0, 2, 400), coordinates=points), kind="blocks", size=250)
    assert sides_are_disjoint(rows, points // 250 @ [1, 10])


@pytest.mark.parametrize("cleaning", [NONE, TUKEY, GLOBAL])
def test_a_supplied_test_file_stays_whole(cleaning):
    rows = divided(OFFICIAL, cleaning)
    np.testing.assert_array_equal(rows.test, np.flatnonzero(OFFICIAL.supplied == TEST))
    assert len(rows.test) == 500
    assert len(rows.train) + len(rows.val) + rows.removed == 4339


def test_tukey_learns_on_training_rows_and_removes_only_those():
    whole, cleaned = divided(DERIVED), divided(DERIVED, TUKEY)
    x = DERIVED.x[whole.train]
    low, high = np.percentile(x, [25, 75], axis=0)
    inside = ((x >= low - 3 * (high - low)) & (x <= high + 3 * (high - low))).all(axis=1)
    np.testing.assert_array_equal(cleaned.train, whole.train[inside])
    np.testing.assert_array_equal([cleaned.val, cleaned.test], [whole.val, whole.test])
    assert cleaned.removed == np.sum(~inside) > 0


def test_a_column_without_spread_has_no_fences():
    x = np.column_stack([np.arange(50), np.arange(50) == 7]).astype(float)
    assert divided(table(np.arange(50) % 2, x), GLOBAL).removed == 0


@pytest.mark.parametrize(
    ("dataset", "changes", "message"),
    [
        (OFFICIAL, {"val": 0.9995}, "no training row"),
        (DERIVED, {"val": 0.5, "test": 0.5}, "no training row"),
        (table(np.arange(90) % 2, np.arange(90.0)[:, None] % 6), {}, "split.keep_twins=false"),
        (DERIVED, {"kind": "official"}, "supplied test set"),
        (DERIVED, {"kind": "group"}, "data.group"),
        (OFFICIAL, {"folds": 5}, "comes with its own"),
        (table([0, 0, 1, 1], groups=np.array([0, 0, 1, 1])), {}, "too few"),
    ],
)
def test_impossible_splits_are_refused(dataset, changes, message):
    with pytest.raises(UserError, match=message):
        divided(dataset, **changes)
