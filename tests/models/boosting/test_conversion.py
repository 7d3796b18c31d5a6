"""The stored trees against LightGBM's own predictor."""

import numpy as np
import pytest

from tests.models.boosting.jobs import job_of, table
from wilt_exp.models.boosting.booster import Booster
from wilt_exp.models.boosting.conversion import first_trees


def grown(x, y, **keys):
    job = job_of(x, y, **keys)
    booster = Booster(job.model, job)
    for _ in range(job.trainer.max_epochs):
        booster.add_round()
    return booster


def assert_same_scores(trees, booster, x, rounds=None):
    theirs = booster.lightgbm.predict(x, num_iteration=rounds, num_threads=1)
    expected = np.column_stack([1 - theirs, theirs]) if theirs.ndim == 1 else theirs
    restored = trees.state().restore()
    np.testing.assert_allclose(restored.scores(x), expected, rtol=0, atol=1e-12)


def at_the_thresholds(trees, x):
    """Rows with a value on a threshold or next to it, and rows with a gap or a value near 0."""
    tests = np.flatnonzero(~trees.is_leaf & ~trees.categorical[trees.column])
    column, value = trees.column[tests], trees.value[tests].clip(-1e38, 1e38)
    near = [value, np.nextafter(value, np.inf), np.nextafter(value, -np.inf)]
    for values in (*near, np.nan, 0, 1e-35, -1e-35):
        rows = np.resize(x, (len(tests), x.shape[1]))
        rows[np.arange(len(tests)), column] = values
        yield rows


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("thresholds", ["best", "random"])
def test_scores_equal_those_of_lightgbm(classes, thresholds):
    x, y = table(1500, classes)
    booster = grown(x, y, thresholds=thresholds, weights=range(1, classes + 1))
    trees, new = booster.trees(), table(2000, classes, seed=1)[0]
    assert set(trees.column) == {-1, 0, 1, 2, 3}
    assert trees.value[trees.column == 3].max() >= 32
    assert_same_scores(trees, booster, np.vstack([new, *at_the_thresholds(trees, new)]))


def test_a_test_that_asks_only_whether_a_value_is_missing():
    y = np.arange(200) % 2
    x = np.where(y, np.nan, np.linspace(1, 2, 200)).astype(np.float32)[:, None]
    booster = grown(x, y, thresholds="best")
    assert booster.trees().value.max() > 1e38
    assert_same_scores(booster.trees(), booster, np.float32([[np.nan], [1.5], [-3e38], [3e38]]))


@pytest.mark.parametrize(("classes", "trees_in_a_round"), [(2, 1), (3, 3)])
def test_the_first_rounds_alone(classes, trees_in_a_round):
    x, y = table(300, classes)
    booster = grown(x, y)
    assert_same_scores(first_trees(booster.trees(), 7 * trees_in_a_round), booster, x, rounds=7)


def test_single_leaves_among_trees():
    x, y = table(60, 4)
    booster = grown(x, y, min_cases=20)
    trees = booster.trees()
    assert set(trees.is_leaf[trees.roots]) == {False, True}
    assert_same_scores(trees, booster, x)


@pytest.mark.parametrize("counts", [(30, 10), (10, 20, 10)])
def test_constant_inputs_give_the_shares_of_the_classes(counts):
    x, y = np.ones((40, 2), np.float32), np.arange(len(counts)).repeat(counts)
    np.testing.assert_allclose(grown(x, y).trees().scores(x)[0], np.array(counts) / 40)
