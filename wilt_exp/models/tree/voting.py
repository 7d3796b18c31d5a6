"""Kernels that send rows down an ensemble of trees, and add up the leaves' votes.

Each block of rows is first rewritten as keys, so that every test is `key <= threshold`: a missing
value becomes an infinity on its side, and a category's test gets a 0/1 key of its own. The block
then goes down one tree after another, a level at a time and without branches.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numba.extending import register_jitable

from wilt_exp.base.arrays import Array, Bools, Floats, Ints
from wilt_exp.models.compiling import cached_kernel
from wilt_exp.models.tree.kernels import inner, prefetch, signed

if TYPE_CHECKING:
    from wilt_exp.models.tree_ensemble import TreeEnsemble

_BLOCK_ROWS = 256
_STEPS_BETWEEN_CHECKS = 5
_TREES_BETWEEN_CHECKS = 4
_ROUNDING = 1e-9
_NUMERIC = -2
_STEP = np.dtype([("threshold", "f4"), ("key", "u4"), ("child", "u4"), ("votes", "u4")], align=True)
_KEY = np.dtype([("column", "u4"), ("category", "f4"), ("if_missing", "f4")], align=True)


class Voters(NamedTuple):
    keys: Array
    """How each key follows from a column."""
    steps: Array
    """(nodes + 1,) A leaf leads to itself, and its votes end where the next node's begin."""
    roots: Ints
    """(trees + 1,) with the number of nodes at the end."""
    vote_classes: Ints
    vote_values: Floats
    swings: Floats
    """(trees + 1,) the most that a tree and those after it can change the gap of two classes."""


class _Block(NamedTuple):
    keys: Floats
    """(keys * rows,) A step has the place of its key for row 0."""
    rows: Ints
    """Those that are still voted on."""
    moving: Ints
    nodes: Ints
    """While a tree is walked: the rows that have not reached a leaf, and where they are."""
    leaves: Ints
    """By row."""


def voters_of(trees: "TreeEnsemble", *, gaps: bool) -> Voters:
    """Without `gaps`, no value is missing, so a column needs one key instead of two."""
    tests = np.flatnonzero(~trees.is_leaf)
    column, value = trees.column[tests], trees.value[tests]
    is_categorical = trees.categorical[column]
    category = np.where(is_categorical, value, _NUMERIC).astype(np.int64)
    passes = trees.missing_passes[tests] & gaps
    kinds = ((category - _NUMERIC) * len(trees.categorical) + column) * 2 + passes
    _, first, key_of_test = np.unique(kinds, return_index=True, return_inverse=True)
    keys = np.zeros(max(len(first), 1), _KEY)
    keys["column"][: len(first)], keys["category"][: len(first)] = column[first], category[first]
    keys["if_missing"][: len(first)] = np.where(passes[first], -np.inf, np.inf)

    steps = np.zeros(len(trees.column) + 1, _STEP)
    steps["threshold"], steps["child"] = np.inf, np.arange(len(steps))
    steps["threshold"][tests] = np.where(is_categorical, 0.5, value)
    steps["key"][tests], steps["child"][tests] = key_of_test * _BLOCK_ROWS, trees.child[tests]
    steps["votes"] = trees.vote_starts
    roots = np.append(trees.roots, len(trees.column)).astype(np.uint32)
    return Voters(keys, steps, roots, trees.vote_classes, trees.vote_values, _swings(trees))


def _swings(trees: "TreeEnsemble") -> Floats:
    starts, values = trees.vote_starts[trees.roots], np.append(trees.vote_values, 0)
    most = np.maximum(np.maximum.reduceat(values, starts), 0)
    least = np.minimum(np.minimum.reduceat(values, starts), 0)
    return np.append(np.cumsum((most - least)[::-1])[::-1], 0) + _ROUNDING


@cached_kernel
def add_votes(voters: Voters, x: Floats, totals: Floats, stops_early: bool) -> None:
    """With `stops_early`, a row gets no more votes once they cannot change its class."""
    block = _new_block(voters)
    for start in range(0, len(x), _BLOCK_ROWS):
        own = totals[start : start + _BLOCK_ROWS]
        count = _load(block, voters.keys, x[start : start + _BLOCK_ROWS])
        for tree in range(len(voters.roots) - 1):
            may_be_decided = 2 * voters.swings[tree] < voters.swings[0]
            if stops_early and may_be_decided and tree % _TREES_BETWEEN_CHECKS == 0:
                count = _keep_undecided(block.rows, count, own, voters.swings[tree])
            _vote(voters, tree, block, count, own)


@cached_kernel
def count_out_of_bag(
    voters: Voters, x: Floats, y: Ints, in_bag: Bools, classes: int
) -> tuple[Ints, Ints]:
    """For the trees up to each one: the rows that some of them left out, and the wrong ones.

    `in_bag` is (trees, rows).
    """
    block, trees = _new_block(voters), len(in_bag)
    judged, wrong = np.zeros(trees, np.int64), np.zeros(trees, np.int64)
    for start in range(0, len(x), _BLOCK_ROWS):
        rows = _load(block, voters.keys, x[start : start + _BLOCK_ROWS])
        totals = np.zeros((rows, classes))
        was_judged, was_wrong = np.zeros(rows, np.int64), np.zeros(rows, np.int64)
        for tree in range(trees):
            count = 0
            for row in range(rows):
                block.rows[count] = row
                count += not in_bag[tree, start + row]
            _vote(voters, tree, block, count, totals)
            for row in block.rows[:count]:
                is_wrong = _leading_class(totals, row) != y[start + row]
                judged[tree] += 1 - was_judged[row]
                wrong[tree] += is_wrong - was_wrong[row]
                was_judged[row], was_wrong[row] = 1, is_wrong
    return judged.cumsum(), wrong.cumsum()


@register_jitable
def _new_block(voters: Voters) -> _Block:
    keys = np.empty(_BLOCK_ROWS * len(voters.keys), np.float32)
    lists = np.empty((4, _BLOCK_ROWS), np.uint32)
    return _Block(keys, lists[0], lists[1], lists[2], lists[3])


@inner
def _load(block: _Block, keys: Array, x: Floats) -> int:
    """Unsigned indices, here and below, skip Numba's test for negative ones."""
    for row in range(len(x)):
        block.rows[row] = row
    for number, key in enumerate(keys):
        own, column, category = block.keys[number * _BLOCK_ROWS :], key["column"], key["category"]
        for row in range(len(x)):
            value = x[row, column]
            known = value if category == _NUMERIC else np.float32(value != category)
            own[row] = key["if_missing"] if np.isnan(value) else known
    return len(x)


@inner
def _vote(voters: Voters, tree: int, block: _Block, count: int, totals: Floats) -> None:
    _find_leaves(voters, tree, block, count)
    for row in block.rows[:count]:
        leaf = np.uint64(block.leaves[row])
        vote = np.uint64(voters.steps[leaf]["votes"])
        while vote < voters.steps[leaf + np.uint64(1)]["votes"]:
            totals[row, voters.vote_classes[vote]] += voters.vote_values[vote]
            vote += np.uint64(1)


@inner
def _find_leaves(voters: Voters, tree: int, block: _Block, count: int) -> None:
    steps, moving, nodes = voters.steps, block.moving, block.nodes
    for place in range(count):
        moving[place], nodes[place] = block.rows[place], voters.roots[tree]
    # Late rounds of boosting have trees of a test or two.
    tests = (voters.roots[tree + 1] - voters.roots[tree]) // 2
    while count:
        for _ in range(min(signed(tests), _STEPS_BETWEEN_CHECKS) or 1):
            for place in range(count):
                step = steps[nodes[place]]
                fails = block.keys[np.uint64(step["key"] + moving[place])] > step["threshold"]
                node = step["child"] + np.uint32(fails)
                nodes[place] = node
                # A large forest does not fit in the cache, and this makes it three times as fast.
                prefetch(steps, node)
        kept = np.uint64(0)
        for place in range(count):
            row, node = moving[place], nodes[place]
            block.leaves[row], moving[kept], nodes[kept] = node, row, node
            kept += np.uint64(steps[node]["child"] != node)
        count = signed(kept)


@inner
def _keep_undecided(rows: Ints, count: int, totals: Floats, swing: float) -> int:
    kept = 0
    for place in range(count):
        row, first, second = rows[place], -np.inf, -np.inf
        for label in range(totals.shape[1]):
            total = totals[row, label]
            first, second = max(first, total), max(second, min(first, total))
        rows[kept] = row
        kept += first - second <= swing
    return kept


@inner
def _leading_class(totals: Floats, row: int) -> int:
    leader, most = 0, totals[row, 0]
    for label in range(1, totals.shape[1]):
        leader, most = label if totals[row, label] > most else leader, max(most, totals[row, label])
    return leader
