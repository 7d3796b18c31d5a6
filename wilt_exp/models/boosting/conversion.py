"""From LightGBM's text form of a model to our tree ensemble.

The text has a block of `name=values` lines for each tree. A tree's tests and its leaves are
numbered apart, and a child below 0 is the leaf ~child. See LightGBM's `Tree::ToString`.
"""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import DTypeLike

from wilt_exp.base.arrays import Array, Bools, Floats, Ints
from wilt_exp.models.tree.fitted import LEAF
from wilt_exp.models.tree_ensemble import TreeEnsemble

_CATEGORICAL, _DEFAULT_LEFT, _LEARNED_MISSING = 1, 2, 8
"""Bits of `decision_type`. Bit 4, by which 0 means missing, is never asked for."""
_ZERO = np.float32(1e-35)
"""LightGBM reads a value of at most this size as 0."""
_WORD_BITS = 32


def converted(text: str, categorical: Bools, classes: int) -> TreeEnsemble:
    """Each category's test must name one category, and zero must not stand for missing."""
    leaves = _values(text, "num_leaves", np.int64)
    roots, test_nodes, child, leaf_nodes = _layout(text, leaves)
    nodes = len(test_nodes) + len(leaf_nodes)

    def by_node(of_tests: Array, at_leaves: int = 0) -> Array:
        values = np.full(nodes, at_leaves, of_tests.dtype)
        values[test_nodes] = of_tests
        return values

    value, missing_passes = _tests(text)
    column = by_node(_values(text, "split_feature", np.int32), LEAF)
    # A round has a tree for each class in turn, or a single one for the second of two classes.
    tree_classes = np.arange(len(leaves)) % classes if classes > 2 else np.ones_like(leaves)
    return TreeEnsemble(
        link="softmax",
        roots=roots,
        column=column,
        value=by_node(value),
        missing_passes=by_node(missing_passes),
        child=by_node(child),
        vote_counts=(column == LEAF).astype(np.uint16),
        vote_classes=tree_classes.repeat(leaves),
        vote_values=_values(text, "leaf_value", np.float64)[np.argsort(leaf_nodes)],
        categorical=categorical,
        # LightGBM adds its starting scores to the leaves of the first round.
        baseline=np.zeros(classes),
    )


def first_trees(trees: TreeEnsemble, count: int) -> TreeEnsemble:
    if count == len(trees.roots):
        return trees
    nodes = trees.roots[count]
    votes = trees.vote_starts[nodes]
    return replace(
        trees,
        roots=trees.roots[:count],
        column=trees.column[:nodes],
        value=trees.value[:nodes],
        missing_passes=trees.missing_passes[:nodes],
        child=trees.child[:nodes],
        vote_counts=trees.vote_counts[:nodes],
        vote_classes=trees.vote_classes[:votes],
        vote_values=trees.vote_values[:votes],
    )


def _values(text: str, name: str, dtype: DTypeLike) -> Array:
    """Those of all trees, one after another."""
    lines = filter(None, re.findall(f"\n{name}=(.*)", text))
    return np.fromstring(" ".join(lines), dtype, sep=" ")


def _layout(text: str, leaves: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Our node numbers: of each root, of each test and its first child, and of each leaf.

    The children of a tree's test t become its nodes 2t + 1 and 2t + 2. They follow their parent,
    since LightGBM numbers tests in the order in which it makes them.
    """
    tests = leaves - 1
    first_test, first_leaf = np.cumsum(tests) - tests, np.cumsum(leaves) - leaves
    roots, tree = first_test + first_leaf, np.arange(len(leaves)).repeat(tests)
    child = roots[tree] + 2 * (np.arange(len(tree)) - first_test[tree]) + 1
    # Whatever is no test's child is a root.
    test_nodes, leaf_nodes = roots.repeat(tests), roots.repeat(leaves)
    for name, nodes in (("left_child", child), ("right_child", child + 1)):
        number = _values(text, name, np.int64)
        is_test = number >= 0
        test_nodes[(first_test[tree] + number)[is_test]] = nodes[is_test]
        leaf_nodes[(first_leaf[tree] + ~number)[~is_test]] = nodes[~is_test]
    return roots, test_nodes, child, leaf_nodes


def _tests(text: str) -> tuple[Floats, Bools]:
    """Each test's threshold or category, and whether a missing value passes it."""
    kind, threshold = _values(text, "decision_type", np.int8), _values(text, "threshold", float)
    is_categorical = kind & _CATEGORICAL > 0
    value = _rounded_down(threshold)
    value[is_categorical] = _categories(_values(text, "cat_threshold", np.int64))
    # Where training saw no missing value, LightGBM reads one as 0.
    passes = np.where(kind & _LEARNED_MISSING, kind & _DEFAULT_LEFT > 0, threshold >= 0)
    return value, passes & ~is_categorical


def _rounded_down(threshold: Floats) -> Floats:
    """The largest finite float32 that passes each test."""
    largest = np.finfo(np.float32).max
    nearest = threshold.clip(-largest, largest).astype(np.float32)
    fails = (nearest > threshold) | (nearest == -_ZERO)
    return np.where(fails, np.nextafter(nearest, -largest), nearest)


def _categories(words: Ints) -> Ints:
    """A test's category is the one bit in a run of words, which ends with the word that has it."""
    ends = np.flatnonzero(words)
    empty_words = np.diff(ends, prepend=-1) - 1
    return empty_words * _WORD_BITS + np.bitwise_count(words[ends] - 1)
