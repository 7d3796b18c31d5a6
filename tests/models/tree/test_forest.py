from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from tests.experiments.tables import as_data, plot_data, plots
from tests.models.tree.fitting import inputs_of, noisy_table
from wilt_exp.base.errors import UserError
from wilt_exp.evaluation.decision import Decision
from wilt_exp.models.family import Problem
from wilt_exp.models.forest import Forest
from wilt_exp.models.tree.bagging import grow_forest

FOREST = Forest(
    family="forest",
    trees=20,
    tried_inputs="sqrt",
    min_cases=1,
    max_depth=None,
    criterion="gini",
    thresholds="best",
    bootstrap=True,
)
ONE_TREE = {"trees": 1, "bootstrap": False, "tried_inputs": "all"}
EXTRA = {"thresholds": "random", "bootstrap": False}


def fit(x, y, categorical=(), weights=None, seed=0, threads=1, **changes):
    classes = tuple(map(str, range(y.max() + 1)))
    columns = inputs_of(x, categorical)
    problem = Problem(
        columns=columns, classes=classes, x_train=x, y_train=y, x_val=x[:0], y_val=y[:0]
    )
    weights = np.ones(len(classes)) if weights is None else np.array(weights, float)
    return grow_forest(replace(FOREST, **changes), problem, weights, seed, threads)


def continuous(seed, rows, missing=0.0, classes=3):
    x, y = noisy_table(seed, rows, 6, classes, levels=1000, missing=missing)
    return (x + np.random.default_rng(seed).random(x.shape)).astype(np.float32), y


def votes_by_hand(trees, x):
    """(trees, rows, classes), a row and a node at a time."""
    votes = np.zeros((len(trees.roots), len(x), len(trees.baseline)))
    for tree, row in np.ndindex(votes.shape[:2]):
        node = trees.roots[tree]
        while not trees.is_leaf[node]:
            value, limit = np.float32(x[row, trees.column[node]]), trees.value[node]
            passes = value == limit if trees.categorical[trees.column[node]] else value <= limit
            passes = trees.missing_passes[node] if np.isnan(value) else passes
            node = trees.child[node] + (not passes)
        own = slice(*trees.vote_starts[node : node + 2])
        votes[tree, row, trees.vote_classes[own]] = trees.vote_values[own]
    return votes


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("weights", [None, (1, 2.5, 4)])
def test_without_chance_a_tree_equals_scikit_learns(criterion, missing, weights):
    x, y = continuous(1, 3000, missing)
    ours = fit(x, y, weights=weights, criterion=criterion, max_depth=4, **ONE_TREE)
    theirs = DecisionTreeClassifier(
        criterion=criterion, max_depth=4, class_weight=weights and dict(enumerate(weights))
    ).fit(x, y)
    new = continuous(2, 500, missing)[0]
    np.testing.assert_allclose(ours.scores(x), theirs.predict_proba(x), atol=1e-12)
    assert np.isclose(ours.scores(new), theirs.predict_proba(new)).mean() > 0.99


@pytest.mark.parametrize("changes", [{}, EXTRA])
@pytest.mark.parametrize("seed", range(4))
def test_the_predictor_equals_a_walk_by_hand(changes, seed):
    x, y = noisy_table(seed, 900, classes=2 + seed, missing=0.1 * (seed % 2))
    forest = fit(x[:300], y[:300], [1], trees=9, min_cases=1 + seed, **changes)
    x[-20:, 0], x[-40:-20, 1], x[-60:-40, 2] = np.nan, np.nan, [1e300, -1e300] * 10
    for rows in (x[:600], x[600:]):
        with np.errstate(over="ignore"):
            expected = votes_by_hand(forest, rows).mean(axis=0)
        np.testing.assert_allclose(forest.scores(rows), expected, atol=1e-12)
    assert forest.scores(x[:0]).shape == (0, 2 + seed)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("min_cases", [1, 7])
def test_stopping_early_never_changes_a_class(classes, min_cases):
    x, y = noisy_table(0, 6000, classes=classes, levels=20)
    forest = fit(x[:400], y[:400], trees=40, min_cases=min_cases)
    np.testing.assert_array_equal(forest.classify(x), Decision().classify(forest.scores(x)))


@pytest.mark.parametrize("thresholds", ["best", "random"])
def test_the_stored_tests_send_training_rows_where_they_were_counted(thresholds):
    x, y = continuous(3, 12_000, missing=0.1)
    x[:, 1] = np.floor(x[:, 1]) % 8
    tree = fit(x, y, [1], thresholds=thresholds, min_cases=5, **ONE_TREE)
    scores = tree.scores(x)
    for leaf_scores in np.unique(scores, axis=0):
        together = y[(scores == leaf_scores).all(axis=1)]
        assert len(together) >= 5
        np.testing.assert_allclose(np.bincount(together, minlength=3) / len(together), leaf_scores)


def test_neighbouring_floats_and_a_lack_of_values_can_be_told_apart():
    y = np.arange(30) % 3
    x = np.float32([[1], [np.nextafter(np.float32(1), 2)], [np.nan]])[y]
    x = np.hstack([x, np.full_like(x, np.nan), np.ones_like(x)])
    for changes in ({}, EXTRA):
        np.testing.assert_array_equal(fit(x, y, **changes).classify(x), y)
    np.testing.assert_array_equal(fit(x[:, :1].round(), y // 2, [0]).classify(x[:, :1]), y // 2)


def test_threads_and_further_trees_change_no_tree():
    x, y = continuous(0, 20_000, missing=0.05)
    one, three, longer = fit(x, y, trees=7), fit(x, y, trees=7, threads=3), fit(x, y, trees=9)
    for name, array in one.state().arrays.items():
        np.testing.assert_array_equal(three.state().arrays[name], array)
        np.testing.assert_array_equal(longer.state().arrays[name][: len(array)], array)
    assert not np.array_equal(fit(x, y, trees=7, seed=1).scores(x), one.scores(x))


@pytest.mark.parametrize(
    ("changes", "peer"), [({}, RandomForestClassifier), (EXTRA, ExtraTreesClassifier)]
)
def test_scores_are_as_near_to_scikit_learns_as_two_of_its_seeds_are(changes, peer):
    x, y = continuous(5, 1200)
    ours = fit(x[:600], y[:600], trees=200, **changes).scores(x[600:])
    first, second = (
        peer(200, random_state=seed).fit(x[:600], y[:600]).predict_proba(x[600:]) for seed in (0, 1)
    )
    assert np.abs(ours - first).mean() < 1.15 * np.abs(second - first).mean()


def test_the_out_of_bag_error_uses_no_drawn_row_and_is_near_scikit_learns():
    random = np.random.default_rng(0)
    x, y = random.random((700, 3)).astype(np.float32), np.arange(700)
    forest = fit(x, y // 2, trees=6)
    assert forest.out_of_bag_errors.min() > 0.98
    x, y = continuous(0, 1500)
    ours = fit(x, y, trees=100).out_of_bag_errors
    theirs = RandomForestClassifier(oob_score=True, random_state=0).fit(x, y).oob_score_
    assert ours[-1] == pytest.approx(1 - theirs, abs=0.02)
    assert ours[0] > ours[-1] + 0.03


def test_damaged_nodes_are_refused():
    state = fit(*noisy_table(0, 100)).state()
    for name, value in [("child", 0), ("child", 10**6), ("column", 9), ("vote_classes", 3)]:
        arrays = {**state.arrays, name: state.arrays[name].copy()}
        arrays[name][0] = value
        with pytest.raises(ValueError, match="do not form trees"):
            replace(state, arrays=arrays).restore()


def test_the_report_says_when_the_out_of_bag_error_flatters(train, tmp_path, open_page):
    grouped = train("model=forest", *plot_data(tmp_path / "stands.csv"))
    free = train("model=forest", *as_data(plots()[["red", "label"]], tmp_path / "rows.csv"))
    for record, is_grouped in ((grouped, True), (free, False)):
        text = open_page(record.path / "report.html").inner_text("body")
        assert f"error is {record.trials['out_of_bag_error'][0]:.3f}" in text
        assert ("optimistic" in text) == is_grouped


@pytest.mark.parametrize(
    ("typed", "columns"), [("sqrt", 3), ("all", 10), (1, 1), (1.0, 10), (0.25, 2)]
)
def test_the_tried_inputs_are_a_number_or_a_share(typed, columns):
    assert replace(FOREST, tried_inputs=typed).tried_columns(10) == columns


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.tried_inputs=6", "more than the 5 inputs"),
        ("model.tried_inputs=1.5", "tried_inputs"),
    ],
)
def test_too_many_tried_inputs_are_refused(train, override, message):
    with pytest.raises(UserError, match=message):
        train("model=extra_trees", override)
