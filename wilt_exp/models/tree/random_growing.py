"""Growing the trees of a forest, each from a seed of its own."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from wilt_exp.base.arrays import Bools, Floats, Ints
from wilt_exp.models.compiling import cached_kernel
from wilt_exp.models.tree.counting import Counter, Sample, new_counter
from wilt_exp.models.tree.fitted import LEAF
from wilt_exp.models.tree.kernels import inner, signed
from wilt_exp.models.tree.random_tests import TOP_RANK, Chance, Node, Test, best_random_test
from wilt_exp.models.tree.ranks import MISSING_RANK, Ranks
from wilt_exp.models.tree.splitting import Rules, Tally, is_final, list_present

_LARGEST = float(np.finfo(np.float32).max)
_NO_CATEGORY = -1.0
_MOST_WAITING = 64
"""The smaller branch grows first, so no more nodes wait than the rows' number has bits."""


class GrownTree(NamedTuple):
    """As in `TreeEnsemble`, but a leaf's votes lie from `first_votes[node]` on, in any order."""

    column: Ints
    value: Floats
    missing_passes: Bools
    child: Ints
    first_votes: Ints
    vote_counts: Ints
    vote_classes: Ints
    vote_values: Floats


class _Workspace(NamedTuple):
    tree: GrownTree
    spare: Sample
    counter: Counter
    waiting: Ints
    """A stack of nodes, each as its number, its depth and its range of the sample."""
    is_constant: Bools
    """(waiting nodes, columns)"""
    order: Ints
    present: Ints
    by_class: Floats
    """(5, classes) a node's counts, and the arrays of its tally."""


@cached_kernel
def grow_trees(
    ranks: Ranks,
    y: Ints,
    class_weights: Floats,
    rules: Rules,
    chance: Chance,
    seeds: Ints,
    in_bag: Bools,
) -> list[GrownTree]:
    """Fills in `in_bag` (seeds, rows)."""
    room, trees = _new_workspace(ranks, len(class_weights)), []
    for number in range(len(seeds)):
        # Numba keeps a generator for each thread, apart from NumPy's.
        np.random.seed(seeds[number])
        sample = _drawn(y, class_weights, chance.bootstrap, in_bag[number])
        trees.append(_copied(room.tree, _grow(room, sample, ranks, rules, chance)))
    return trees


@register_jitable
def _new_workspace(ranks: Ranks, classes: int) -> _Workspace:
    columns, rows = ranks.ranks.shape
    return _Workspace(
        _new_tree(2 * rows, rows),
        _new_sample(rows),
        new_counter(ranks),
        np.empty((_MOST_WAITING, 4), np.int64),
        np.empty((_MOST_WAITING, columns), np.bool_),
        np.empty(columns, np.int64),
        np.empty(classes, np.uint32),
        np.empty((5, classes)),
    )


@register_jitable
def _new_tree(nodes: int, votes: int) -> GrownTree:
    return GrownTree(
        np.empty(nodes, np.int32),
        np.empty(nodes, np.float32),
        np.empty(nodes, np.bool_),
        np.empty(nodes, np.int32),
        np.empty(nodes, np.int32),
        np.empty(nodes, np.uint16),
        np.empty(votes, np.uint16),
        np.empty(votes, np.float64),
    )


@register_jitable
def _new_sample(rows: int) -> Sample:
    return Sample(np.empty(rows, np.uint32), np.empty(rows, np.uint16), np.empty(rows))


@register_jitable
def _drawn(y: Ints, class_weights: Floats, bootstrap: bool, in_bag: Bools) -> Sample:
    times = np.full(len(y), 0 if bootstrap else 1, np.int32)
    for _ in range(len(y) if bootstrap else 0):
        times[int(np.random.random() * len(y))] += 1
    rows, labels, weights = _new_sample(len(y))
    count = 0
    for row in range(len(y)):
        rows[count], labels[count], weights[count] = row, y[row], times[row] * class_weights[y[row]]
        in_bag[row] = times[row] > 0
        count += in_bag[row]
    return Sample(rows[:count], labels[:count], weights[:count])


@inner
def _grow(room: _Workspace, sample: Sample, ranks: Ranks, rules: Rules, chance: Chance) -> int:
    """Returns the number of nodes."""
    tree, waiting, is_constant, by_class = room.tree, room.waiting, room.is_constant, room.by_class
    columns, counts = len(room.order), by_class[0]
    for column in range(columns):
        room.order[column], is_constant[0, column] = column, False
    _wait(waiting, 0, 0, 0, 0, len(sample.rows))
    top, nodes, votes = 0, 1, 0
    while top >= 0:
        number, depth, start, end = waiting[top]
        total = _count(sample, start, end, counts)
        test = Test(0.0, LEAF, 0, 0, False, False)
        if not is_final(counts, total, depth, rules):
            present = room.present[: list_present(counts, room.present)]
            tally = Tally(present, by_class[1], by_class[2], by_class[3], by_class[4])
            node = Node(start, end, counts, total, tally, is_constant[top])
            test = best_random_test(node, sample, ranks, room.counter, room.order, rules, chance)
        if test.column == LEAF:
            votes = _make_leaf(tree, number, counts, total, votes)
            top -= 1
            continue
        middle = _divide(sample, room.spare, start, end, ranks, test, rules)
        passes_more = middle - start >= end - middle
        _make_test(tree, number, nodes, test, passes_more, ranks, rules, chance)
        _wait(waiting, top + (not passes_more), nodes, depth + 1, start, middle)
        _wait(waiting, top + passes_more, nodes + 1, depth + 1, middle, end)
        for column in range(columns):
            is_constant[top + 1, column] = is_constant[top, column]
        top, nodes = top + 1, nodes + 2
    return nodes


@inner
def _wait(waiting: Ints, place: int, number: int, depth: int, start: int, end: int) -> None:
    waiting[place, 0], waiting[place, 1] = number, depth
    waiting[place, 2], waiting[place, 3] = start, end


@inner
def _count(sample: Sample, start: int, end: int, counts: Floats) -> float:
    for label in range(len(counts)):
        counts[label] = 0.0
    total = 0.0
    for place in range(np.uint64(start), np.uint64(end)):
        counts[sample.labels[place]] += sample.weights[place]
        total += sample.weights[place]
    return total


@inner
def _make_leaf(tree: GrownTree, number: int, counts: Floats, total: float, votes: int) -> int:
    tree.column[number], tree.value[number], tree.missing_passes[number] = LEAF, 0, False
    tree.child[number], tree.first_votes[number] = 0, votes
    for label in range(len(counts)):
        if counts[label] > 0:
            tree.vote_classes[votes], tree.vote_values[votes] = label, counts[label] / total
            votes += 1
    tree.vote_counts[number] = votes - tree.first_votes[number]
    return votes


@inner
def _passing_ranks(test: Test, rules: Rules) -> tuple[int, int]:
    if rules.categorical[test.column]:
        return test.below, test.below
    highest = TOP_RANK if test.above == TOP_RANK else test.below
    return MISSING_RANK + (not test.missing_is_below), highest


@inner
def _make_test(
    tree: GrownTree,
    number: int,
    child: int,
    test: Test,
    passes_more: bool,
    ranks: Ranks,
    rules: Rules,
    chance: Chance,
) -> None:
    """Where no training row lacked the value, such a row goes with the greater number."""
    tree.column[number], tree.child[number] = test.column, child
    tree.first_votes[number], tree.vote_counts[number] = 0, 0
    passes_missing = _passing_ranks(test, rules)[0] == MISSING_RANK
    tree.missing_passes[number] = passes_missing if test.has_missing else passes_more
    start = ranks.starts[test.column]
    if rules.categorical[test.column]:
        tree.value[number] = _NO_CATEGORY if passes_missing else ranks.lowest[start + test.below]
    elif test.below == MISSING_RANK or test.above == TOP_RANK:
        tree.value[number] = _LARGEST if test.above == TOP_RANK else -_LARGEST
    else:
        below, above = ranks.highest[start + test.below], ranks.lowest[start + test.above]
        share = np.random.random() if chance.draws_thresholds else 0.5
        between = np.float32(below + share * (np.float64(above) - below))
        # Between neighbouring floats it may round up.
        tree.value[number] = between if between < above else below


@inner
def _divide(
    sample: Sample, spare: Sample, start: int, end: int, ranks: Ranks, test: Test, rules: Rules
) -> int:
    """Put the passing rows first, both sides in their order, and return where the others begin.

    Each row is written to both sides, and only the right one's cursor moves on.
    """
    own, (low, high) = ranks.ranks[test.column], _passing_ranks(test, rules)
    kept, moved = np.uint64(start), np.uint64(0)
    for place in range(np.uint64(start), np.uint64(end)):
        row, label, weight = sample.rows[place], sample.labels[place], sample.weights[place]
        passes = np.uint64((low <= own[row]) & (own[row] <= high))
        sample.rows[kept], sample.labels[kept], sample.weights[kept] = row, label, weight
        spare.rows[moved], spare.labels[moved], spare.weights[moved] = row, label, weight
        kept, moved = kept + passes, moved + np.uint64(1) - passes
    for place in range(moved):
        sample.rows[kept + place] = spare.rows[place]
        sample.labels[kept + place] = spare.labels[place]
        sample.weights[kept + place] = spare.weights[place]
    return signed(kept)


@register_jitable
def _copied(room: GrownTree, nodes: int) -> GrownTree:
    """With the votes in the order of the nodes."""
    tree, vote = _new_tree(nodes, int(room.vote_counts[:nodes].sum())), 0
    for node in range(nodes):
        tree.column[node], tree.value[node] = room.column[node], room.value[node]
        tree.missing_passes[node], tree.child[node] = room.missing_passes[node], room.child[node]
        tree.first_votes[node], tree.vote_counts[node] = vote, room.vote_counts[node]
        for own in range(room.first_votes[node], room.first_votes[node] + room.vote_counts[node]):
            tree.vote_classes[vote] = room.vote_classes[own]
            tree.vote_values[vote] = room.vote_values[own]
            vote += 1
    return tree
