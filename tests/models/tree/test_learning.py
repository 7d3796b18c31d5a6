import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from tests.models.tree.fitting import C45, fit_tree, noisy_table
from tests.models.tree.oracle import Oracle
from wilt_exp.models.tree import FAMILY
from wilt_exp.models.tree.description import importance


def assert_same(tree, expected, node=0):
    assert tree.cases[node] == pytest.approx(expected.counts, abs=1e-9)
    assert (None if tree.is_leaf[node] else (tree.column[node], tree.value[node])) == expected.test
    for side, branch in enumerate(expected.branches):
        assert_same(tree, branch, tree.child[node] + side)


@settings(max_examples=200)
@given(
    seed=st.integers(0, 10**6),
    rows=st.sampled_from([90, 150, 40, 12, 5]),
    classes=st.integers(2, 4),
    levels=st.sampled_from([2, 3, 5, 8]),
    missing=st.sampled_from([0, 0.05, 0.4]),
    categorical=st.sets(st.integers(0, 3)),
    weights=st.sampled_from([(1, 1, 1, 1), (0.3, 2.5, 1, 7)]),
    changes=st.fixed_dictionaries(
        {
            "criterion": st.sampled_from(["gain_ratio", "entropy", "gini"]),
            "min_cases": st.sampled_from([2, 1, 5]),
            "purity": st.sampled_from([1, 0.8]),
            "max_depth": st.sampled_from([None, None, 3]),
            "confidence": st.sampled_from([0.25, 0.05, 0.5]),
        }
    ),
)
def test_growing_pruning_and_scores_equal_the_oracle(
    seed, rows, classes, levels, missing, categorical, weights, changes
):
    x, y = noisy_table(seed, rows, classes=classes, levels=levels, missing=missing)
    x[:, 3] = x[:, seed % 4]  # Mostly a repeated column, so that whole tests tie.
    weights = np.array(weights[:classes], float)
    oracle = Oracle(x, y, [c in categorical for c in range(4)], weights, FAMILY(**C45 | changes))
    grown = oracle.grow(oracle.everything)
    assert_same(fit_tree(x, y, categorical, weights, pruning="none", **changes), grown)

    pruned, tree = (
        oracle.prune(grown, oracle.everything),
        fit_tree(x, y, categorical, weights, **changes),
    )
    assert_same(tree, pruned)
    new = noisy_table(seed + 1, 20, missing=0.3)[0]
    assert tree.scores(new) == pytest.approx(np.array([oracle.scores(pruned, row) for row in new]))


@pytest.mark.parametrize("weights", [(1, 1), (1, 3.3)])
def test_distinct_values_and_the_larger_minimum_of_a_large_node_equal_the_oracle(weights):
    x, y = noisy_table(0, 600, columns=4, classes=2, levels=10**6)
    oracle = Oracle(x, y, [False] * 4, np.array(weights), FAMILY(**C45))
    expected = oracle.prune(oracle.grow(oracle.everything), oracle.everything)
    assert len(expected.leaves()) > 3
    assert_same(fit_tree(x, y, weights=weights), expected)


@pytest.mark.parametrize("criterion", ["entropy", "gini"])
def test_plain_criteria_classify_as_scikit_learn_does(criterion):
    x, y = noisy_table(1, 3000, levels=10**6)
    ours = fit_tree(x, y, criterion=criterion, min_cases=41, max_depth=4, pruning="none")
    theirs = DecisionTreeClassifier(criterion=criterion, min_samples_leaf=41, max_depth=4)
    assert np.array_equal(ours.classify(x), theirs.fit(x, y).predict(x))


@pytest.mark.parametrize("criterion", ["entropy", "gini"])
def test_importance_equals_scikit_learns(criterion):
    x = np.random.default_rng(0).integers(0, 50, (2000, 3)).astype(float)
    y = np.where(x[:, 0] > 30, 2, x[:, 2] > 11)
    theirs = DecisionTreeClassifier(criterion=criterion).fit(x, y).feature_importances_
    assert importance(fit_tree(x, y, criterion=criterion)) == pytest.approx(theirs)


def test_threads_and_pieces_change_nothing(monkeypatch):
    x, y = noisy_table(2, 20_000, columns=6, levels=200, missing=0.02)
    trees = [fit_tree(x, y, weights=(1, 2, 0.7), threads=threads) for threads in (1, 2, 5)]
    monkeypatch.setattr("wilt_exp.models.tree.growing._LEAST_SHARED_ENTRIES", x.size + 1)
    expected = fit_tree(x, y, weights=(1, 2, 0.7))
    assert expected.size()["leaves"] > 100
    for tree in trees:
        for name, array in expected.state().arrays.items():
            assert np.array_equal(tree.state().arrays[name], array)


def test_a_chain_of_thousands_of_tests_needs_no_recursion():
    x, y = np.arange(6000.0)[:, None], np.arange(6000) // 2 % 2
    tree = fit_tree(x, y, criterion="gini", confidence=0.5).state().restore()
    assert tree.size() == {"leaves": 3000, "depth": 2999}
    assert np.array_equal(tree.classify(x), y)
    assert tree.scores(np.array([[np.nan]])) == pytest.approx(np.array([[0.5, 0.5]]))


@pytest.mark.parametrize("values", [(1.0, np.nextafter(1, 2)), (-1.7e308, 1.7e308), (0, 1e-300)])
def test_any_two_distinct_values_can_be_told_apart(values):
    x, y = np.repeat(values, 5)[:, None], np.repeat([0, 1], 5)
    assert np.array_equal(fit_tree(x, y).classify(x), y)


def test_columns_that_say_nothing_leave_one_leaf():
    x, y = np.tile([7.0, np.nan, 2.0], (10, 1)), np.arange(10) // 7
    tree = fit_tree(x, y, categorical=[2])
    assert tree.size() == {"leaves": 1, "depth": 0}
    assert tree.scores(x[:1]) == pytest.approx(np.array([[0.7, 0.3]]))


def test_only_the_ratio_of_class_weights_matters():
    x, y = noisy_table(3, 500, classes=2)
    light, heavy = fit_tree(x, y, weights=(0.001, 0.008)), fit_tree(x, y, weights=(100, 800))
    assert light.scores(x) == pytest.approx(heavy.scores(x))
    assert heavy.classify(x).sum() > fit_tree(x, y).classify(x).sum()


@pytest.mark.parametrize("missing", [0, 0.1])
def test_pruning_by_class_share_leaves_no_small_leaf_and_loses_no_case(missing):
    x, y = noisy_table(4, 2000, missing=missing)
    tree = fit_tree(x, y, pruning="class_share", class_share=0.03)
    leaves = tree.cases[tree.is_leaf]
    assert 5 < len(leaves) < tree.history["grown"]["leaves"]
    assert np.all(leaves.max(axis=1) >= 0.03 * np.bincount(y)[leaves.argmax(axis=1)])
    assert leaves == pytest.approx(tree.arrivals(x, y)[tree.is_leaf])
    assert leaves.sum(axis=0) == pytest.approx(np.bincount(y))


def test_reduced_error_pruning_finds_the_smallest_of_the_best_subtrees():
    x, y = noisy_table(5, 1500)
    x_val, y_val, weights = x[1000:], y[1000:], np.array([1, 3, 2])
    grown = fit_tree(x[:1000], y[:1000], weights=weights, pruning="none")

    def best(node, rows):
        as_leaf = weights[y_val[rows]] @ (y_val[rows] != grown.node_classes[node]), 1
        if grown.is_leaf[node]:
            return as_leaf
        passes, child = x_val[rows, grown.column[node]] <= grown.value[node], grown.child[node]
        return min(
            as_leaf, tuple(np.add(best(child, rows[passes]), best(child + 1, rows[~passes])))
        )

    tree = fit_tree(
        x[:1000], y[:1000], weights=weights, val=(x_val, y_val), pruning="reduced_error"
    )
    wrong = tree.classify(x_val) != y_val
    assert (weights[y_val] @ wrong, tree.size()["leaves"]) == best(0, np.arange(500))
    assert tree.history["pruned"]["val_error"] == wrong.mean()
    assert tree.history["grown"]["val_error"] == np.mean(grown.classify(x_val) != y_val)
