"""A fitted binary tree, as flat node arrays."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from wilt_exp.base.arrays import Array, Bools, Floats, Ints, Json
from wilt_exp.base.elements import Element
from wilt_exp.base.errors import UserError
from wilt_exp.data.features import Transform
from wilt_exp.evaluation.decision import Decision
from wilt_exp.models.classifier import Classifier, State

LEAF = -1
_ARRAYS = {
    "column": np.int64,
    "value": np.float64,
    "cases": np.float64,
    "categorical": np.bool_,
    "class_weights": np.float64,
}
_STEP = np.dtype([("low", "f8"), ("high", "f8"), ("column", "u4"), ("child", "u4")], align=True)


@dataclass(frozen=True, eq=False, kw_only=True)
class Tree(Classifier):
    """Nodes are numbered level by level from the root, 0.

    With v = x[column[n]], a row passes the test of node n if v <= value[n], or, where the column
    is categorical, if v == value[n]. It then goes to node child[n], and otherwise to child[n] + 1.
    A leaf's scores are node_scores[n].

    If v is NaN (a missing value, or a category that the data never had), the row takes both
    branches: its scores are pass_share[n] times those from child[n], plus 1 - pass_share[n] times
    those from child[n] + 1. A known category that no training row brought to n fails the test.
    """

    column: Ints
    """(nodes,) the column that is tested, or LEAF."""
    value: Floats
    """(nodes,) a threshold or a category code; 0 at a leaf."""
    cases: Floats
    """(nodes, classes) the training cases that arrive, times their class's weight."""
    categorical: Bools
    """(columns,)"""
    class_weights: Floats
    """(classes,)"""
    history: Json = field(default_factory=dict)
    """How the tree was grown and pruned, for `describe`."""

    @cached_property
    def is_leaf(self) -> Bools:
        return self.column == LEAF

    @cached_property
    def child(self) -> Ints:
        """(nodes,) always above the node's own number; 0 at a leaf."""
        return np.where(self.is_leaf, 0, 2 * np.cumsum(~self.is_leaf) - 1)

    @cached_property
    def node_scores(self) -> Floats:
        """(nodes, classes)"""
        return self.cases / self.cases.sum(axis=1, keepdims=True)

    @cached_property
    def node_classes(self) -> Ints:
        return Decision().classify(self.node_scores)

    @cached_property
    def pass_share(self) -> Floats:
        """(nodes,) the share of a node's training cases that pass its test; 0 at a leaf."""
        weight = self.cases.sum(axis=1)
        return np.where(self.is_leaf, 0, weight[self.child] / weight)

    @cached_property
    def depth(self) -> int:
        """The tests on the longest path, which ends at the last node."""
        tests, node, depth = np.flatnonzero(~self.is_leaf), len(self.column) - 1, 0
        while node:
            node, depth = tests[(node - 1) // 2], depth + 1
        return depth

    def stops(self, x: Floats) -> Ints:
        """Each row's leaf, or the first node that tests a value which the row lacks."""
        from wilt_exp.models.tree.kernels import kernel_input
        from wilt_exp.models.tree.walking import find_stops

        if x.shape[1] != len(self.categorical):
            raise UserError(
                f"The model is damaged: its tree takes {len(self.categorical)} columns but is "
                f"given {x.shape[1]}. Run the experiment's command again to rebuild it."
            )
        stops = np.empty(len(x), np.intp)
        find_stops(self._steps, kernel_input(x), stops)
        return stops

    def scores(self, x: Floats) -> Floats:
        stops = self.stops(x)
        scores = self.node_scores.take(stops, axis=0)
        undecided = np.flatnonzero(~self.is_leaf.take(stops))
        scores[undecided] = self._blend(x[undecided])
        return scores

    def classify(self, x: Floats) -> Ints:
        classes = self._leaf_classes.take(self.stops(x))
        if classes.min(initial=0) < 0:
            undecided = np.flatnonzero(classes < 0)
            classes[undecided] = Decision().classify(self._blend(x[undecided]))
        return classes

    def arrivals(self, x: Floats, y: Ints) -> Floats:
        """(nodes, classes) how many of these rows, or parts of them, end at each leaf."""
        from wilt_exp.models.tree.walking import count_arrivals

        counts = np.zeros_like(self.cases)
        count_arrivals(*self._spreading(x), y.astype(np.intp), counts)
        return counts

    def _blend(self, x: Floats) -> Floats:
        from wilt_exp.models.tree.walking import blend_scores

        scores = np.zeros((len(x), self.cases.shape[1]))
        if len(x):
            blend_scores(*self._spreading(x), self.node_scores, scores)
        return scores

    def _spreading(self, x: Floats) -> tuple[Array, Floats, Floats, Ints, Floats]:
        from wilt_exp.models.tree.kernels import kernel_input

        nodes, shares = np.empty(len(self.column), np.intp), np.empty(len(self.column))
        return self._steps, self.pass_share, kernel_input(x), nodes, shares

    @cached_property
    def _leaf_classes(self) -> Ints:
        return np.where(self.is_leaf, self.node_classes, -1)

    @cached_property
    def _steps(self) -> Array:
        """A step needs no branch: any test is `low <= v <= high`, and a leaf leads to itself."""
        steps, leaf = np.zeros(len(self.column), _STEP), self.is_leaf
        steps["column"] = np.where(leaf, 0, self.column)
        steps["child"] = np.where(leaf, np.arange(len(leaf)), self.child)
        steps["low"] = np.where(self.categorical[steps["column"]] & ~leaf, self.value, -np.inf)
        steps["high"] = np.where(leaf, np.inf, self.value)
        return steps

    def size(self) -> dict[str, int]:
        return {"leaves": int(self.is_leaf.sum()), "depth": self.depth}

    def describe(self, transform: Transform, classes: tuple[str, ...]) -> list[Element]:
        from wilt_exp.models.tree.description import describe

        return [describe(self, transform, classes)]

    def state(self) -> State:
        return State("tree", self.history, {name: getattr(self, name) for name in _ARRAYS})

    @classmethod
    def from_state(cls, state: State, *, trust_code: bool) -> Self:
        arrays: Json = {
            name: state.arrays[name].astype(dtype, casting="safe")
            for name, dtype in _ARRAYS.items()
        }
        tree = cls(**arrays, history=state.spec)
        if not (tree._has_matching_shapes() and tree._has_sound_nodes()):
            raise ValueError("its nodes do not form a tree")
        return tree

    def _has_matching_shapes(self) -> bool:
        return (
            self.column.ndim == self.categorical.ndim == self.class_weights.ndim == 1
            and self.value.shape == self.column.shape
            and self.cases.shape == (len(self.column), len(self.class_weights))
            and len(self.categorical) > 0
        )

    def _has_sound_nodes(self) -> bool:
        """The kernels check no index, and would follow a cycle for ever."""
        tests = np.flatnonzero(~self.is_leaf)
        return bool(
            len(self.column) == 2 * len(tests) + 1
            and np.all(self.child[tests] > tests)
            and np.all((self.column >= LEAF) & (self.column < len(self.categorical)))
            and not np.isnan(self.value).any()
            and np.all(np.isfinite(self.cases) & (self.cases >= 0))
            and np.all(self.cases.sum(axis=1) > 0)
            and np.all(self.class_weights > 0)
        )
