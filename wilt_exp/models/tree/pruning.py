"""The ways to cut a grown tree back."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.models.compiling import cached_kernel
from wilt_exp.models.tree.descent import FRAME, Descent, add_cases, enter, enter_next_branch
from wilt_exp.models.tree.fitted import LEAF, Tree
from wilt_exp.models.tree.kernels import inner, kernel_input
from wilt_exp.models.tree.nodes import Nodes, editable
from wilt_exp.models.tree.splitting import TIE

_KEEP, _MAKE_LEAF = -1, -2
# The errors by which C4.5 lets a simpler tree be worse, while growing and while pruning.
_GROWING_SLACK, _PRUNING_SLACK = 1e-3, 0.1


class _Policy(NamedTuple):
    confidence: float
    deviations: float
    """The normal quantile of `confidence`."""
    least_cases: Floats
    """(classes,) for pruning by class share; empty for error-based pruning."""
    complete: bool
    """No tested value is missing."""


def collapse(nodes: Nodes) -> None:
    """The last step of growing: undo the subtrees that get no more training cases right."""
    right = nodes.cases.max(axis=1)
    _cut_back(nodes.column, nodes.child, right, _GROWING_SLACK)


def prune_reduced_error(tree: Tree, x_val: Floats, y_val: Ints) -> Tree:
    """Undo the subtrees that get no more validation cases right (Quinlan, 1987)."""
    nodes, arrivals = editable(tree), tree.arrivals(x_val, y_val) * tree.class_weights
    _sum_upwards(nodes.column, nodes.child, arrivals)
    right = arrivals[np.arange(len(arrivals)), tree.node_classes]
    _cut_back(nodes.column, nodes.child, right, TIE)
    return nodes.to_tree(tree.class_weights)


def prune_error_based(tree: Tree, x: Floats, y: Ints, confidence: float) -> Tree:
    """Put a leaf, or its larger branch, in place of a subtree whose estimated error is no lower."""
    return _prune_with_raising(tree, x, y, confidence, np.empty(0))


def prune_class_share(tree: Tree, x: Floats, y: Ints, share: float) -> Tree:
    """Drop each leaf with less than `share` of its class's cases; its sibling takes them."""
    return _prune_with_raising(tree, x, y, 0.5, share * tree.cases[0] * (1 - TIE))


def _prune_with_raising(tree: Tree, x: Floats, y: Ints, confidence: float, least: Floats) -> Tree:
    nodes, path = editable(tree), np.zeros(tree.depth + 2, FRAME)
    rows = np.arange(len(y), dtype=np.uint32)
    enter(path[0], 0, 0, len(y))
    descent = Descent(kernel_input(x), y.astype(np.uint32), rows, tree.class_weights[y], path)
    policy = _Policy(confidence, NormalDist().inv_cdf(1 - confidence), least, not np.isnan(x.min()))
    _prune(nodes, descent, policy, np.empty(len(nodes.column)), np.empty(len(tree.class_weights)))
    return nodes.to_tree(tree.class_weights)


@cached_kernel
def _cut_back(column: Ints, child: Ints, right: Floats, slack: float) -> None:
    """`right` starts as the cases that each node would get right as a leaf."""
    for node in range(len(column) - 1, -1, -1):
        if column[node] != LEAF:
            divided = right[child[node]] + right[child[node] + 1]
            if divided <= right[node] + slack:
                column[node] = LEAF
            else:
                right[node] = divided


@cached_kernel
def _sum_upwards(column: Ints, child: Ints, counts: Floats) -> None:
    for node in range(len(column) - 1, -1, -1):
        if column[node] != LEAF:
            _sum_branches(counts, node, child[node])


@inner
def _sum_branches(counts: Floats, node: int, child: int) -> None:
    for label in range(counts.shape[1]):
        counts[node, label] = counts[child, label] + counts[child + 1, label]


@cached_kernel
def _prune(nodes: Nodes, descent: Descent, policy: _Policy, errors: Floats, spare: Floats) -> None:
    """Bottom up, recounting `nodes.cases` and keeping each subtree's estimate in `errors`."""
    level = 0
    while level >= 0:
        frame = descent.path[level]
        node = frame["node"]
        if nodes.column[node] == LEAF:
            nodes.cases[node] = 0
            add_cases(descent, frame, nodes.cases[node])
            errors[node] = _estimated_errors(nodes.cases[node], policy)
            level -= 1
        elif enter_next_branch(nodes, descent, level):
            level += 1
        else:
            child = nodes.child[node]
            _sum_branches(nodes.cases, node, child)
            errors[node] = errors[child] + errors[child + 1]
            if len(policy.least_cases):
                heir = _heir_by_share(nodes, child, policy)
            else:
                heir = _heir_by_error(nodes, descent, level, policy, errors, spare)
            if heir == _KEEP:
                level -= 1
            elif heir == _MAKE_LEAF:
                nodes.column[node] = LEAF
            else:
                # The raised branch has new cases now, so it is pruned again.
                nodes.column[node], nodes.value[node] = nodes.column[heir], nodes.value[heir]
                nodes.child[node], frame["stage"] = nodes.child[heir], 0


@inner
def _heir_by_share(nodes: Nodes, child: int, policy: _Policy) -> int:
    for leaf in range(child, child + 2):
        if nodes.column[leaf] == LEAF:
            label = 0
            for other in range(nodes.cases.shape[1]):
                label = other if nodes.cases[leaf, other] > nodes.cases[leaf, label] else label
            if nodes.cases[leaf, label] < policy.least_cases[label]:
                return 2 * child + 1 - leaf
    return _KEEP


@inner
def _heir_by_error(
    nodes: Nodes, descent: Descent, level: int, policy: _Policy, errors: Floats, spare: Floats
) -> int:
    frame = descent.path[level]
    node, start, end = frame["node"], frame["start"], frame["end"]
    larger, excess = nodes.child[node], 0.0
    for label in range(len(spare)):
        excess += nodes.cases[larger, label] - nodes.cases[larger + 1, label]
    if policy.complete:
        # The larger branch's own cases would land where they already are counted.
        start, end = (frame["failing"], end) if excess > TIE else (start, frame["passed"])
    larger += excess <= TIE
    enter(descent.path[level + 1], larger, start, end)
    raised = _errors_if_raised(nodes, descent, level + 1, policy, errors, spare)
    if _estimated_errors(nodes.cases[node], policy) <= min(errors[node], raised) + _PRUNING_SLACK:
        return _MAKE_LEAF
    return int(larger) if raised <= errors[node] + _PRUNING_SLACK else _KEEP


@inner
def _errors_if_raised(
    nodes: Nodes, descent: Descent, top: int, policy: _Policy, errors: Floats, counts: Floats
) -> float:
    level, total = top, 0.0
    while level >= top:
        frame = descent.path[level]
        node = frame["node"]
        if frame["start"] == frame["end"]:
            total += errors[node]
            level -= 1
        elif nodes.column[node] == LEAF:
            for label in range(len(counts)):
                counts[label] = nodes.cases[node, label] if policy.complete else 0.0
            add_cases(descent, frame, counts)
            total += _estimated_errors(counts, policy)
            level -= 1
        else:
            level += 1 if enter_next_branch(nodes, descent, level) else -1
    return total


@inner
def _estimated_errors(counts: Floats, policy: _Policy) -> float:
    """A leaf's cases times the upper confidence limit of its error rate.

    The limit is exact for no errors, the normal approximation from one error up, and a straight
    line in between.
    """
    cases, most = 0.0, 0.0
    for weight in counts:
        cases, most = cases + weight, max(most, weight)
    wrong, z = max(cases - most, 1.0), policy.deviations
    rate = min((wrong + 0.5) / cases, 1.0)
    spread = z * np.sqrt(rate * (1 - rate) / cases + (z / cases) ** 2 / 4)
    limit = (rate + z * z / (2 * cases) + spread) / (1 + z * z / cases)
    if cases - most < 1:
        flawless = 1 - policy.confidence ** (1 / cases)
        limit = flawless + (cases - most) * (limit - flawless)
    return float(cases * limit)
