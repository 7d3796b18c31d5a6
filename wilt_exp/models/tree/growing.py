"""Growing a tree: large nodes one at a time, small ones as whole subtrees, on any free thread."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

import numpy as np

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.models.compiling import cached_kernel
from wilt_exp.models.tree.cases import Cases, divide, sort_cases
from wilt_exp.models.tree.fitted import LEAF
from wilt_exp.models.tree.nodes import Nodes
from wilt_exp.models.tree.splitting import Rules, best_test, is_final

_COLUMN, _BELOW, _ABOVE, _CHILD = range(4)
_LEAST_SHARED_ENTRIES = 50_000
_SUBTREES = 50


class _Bud(NamedTuple):
    """A node that has yet to grow."""

    node: int
    depth: int
    cases: Cases


class _Piece(NamedTuple):
    """Nodes, numbered from their own root."""

    tests: Ints
    cases: Floats
    buds: list[_Bud]


def grow(
    x: Floats,
    y: Ints,
    class_weights: Floats,
    rules: Rules,
    threads: int,
    progress: Callable[[float], None],
) -> Nodes:
    """A node's test depends only on its cases, so the threads change nothing but the numbering."""
    classes = len(class_weights)
    if x.size < _LEAST_SHARED_ENTRIES:
        root, levels = sort_cases(x, y, class_weights[y], map)
        tests, cases, _ = _grow_piece(_Bud(0, 0, root), rules, classes, whole=True)
    else:
        with ThreadPoolExecutor(threads) as pool:
            root, levels = sort_cases(x, y, class_weights[y], pool.map)
            tests, cases = _grow_shared(root, rules, classes, pool, threads, progress)
    column, child = tests[:, _COLUMN].copy(), tests[:, _CHILD].copy()
    return Nodes(column, _values(tests, levels), child, cases, rules.categorical)


def _grow_shared(
    root: Cases,
    rules: Rules,
    classes: int,
    pool: ThreadPoolExecutor,
    threads: int,
    progress: Callable[[float], None],
) -> tuple[Ints, Floats]:
    small = max(_LEAST_SHARED_ENTRIES, len(root.entries) // _SUBTREES)
    waiting, running = [_Bud(0, 0, root)], dict[Future[_Piece], int]()
    # Each piece's root takes the place of the bud that it grew from, the first that of node 0.
    grafts: dict[int, int] = {}
    tests: list[Ints] = [np.empty((1, 4), np.int64)]
    cases: list[Floats] = [np.empty((1, classes))]
    count, total, finished = 1, root.weights.sum(), 0.0
    while waiting or running:
        # Taking the newest bud first frees memory soonest.
        while waiting and len(running) < threads:
            bud = waiting.pop()
            whole = bud.cases.starts[-1] <= small
            running[pool.submit(_grow_piece, bud, rules, classes, whole=whole)] = bud.node
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            piece, grafts[running.pop(future)] = future.result(), count
            piece.tests[:, _CHILD] += count
            waiting += [bud._replace(node=bud.node + count) for bud in piece.buds]
            tests.append(piece.tests)
            cases.append(piece.cases)
            count += len(piece.tests)
            finished += 0 if piece.buds else piece.cases[0].sum()
            progress(finished / total)
    source = np.arange(count)
    source[list(grafts)] = list(grafts.values())
    return np.concatenate(tests)[source], np.concatenate(cases)[source]


def _grow_piece(bud: _Bud, rules: Rules, classes: int, *, whole: bool) -> _Piece:
    """The whole subtree, or else one test and its two buds."""
    most_leaves = int(bud.cases.weights.sum() / rules.min_cases) + 2 if whole else 2
    tests, cases = np.zeros((2 * most_leaves, 4), np.int64), np.zeros((2 * most_leaves, classes))
    count, buds = _grow_buds(bud._replace(node=0), rules, tests, cases, whole)
    return _Piece(tests[:count].copy(), cases[:count].copy(), buds)


@cached_kernel
def _grow_buds(
    first: _Bud, rules: Rules, tests: Ints, counts: Floats, whole: bool
) -> tuple[int, list[_Bud]]:
    buds, count = [first], 1
    while len(buds) and (whole or count == 1):
        node, depth, cases = buds.pop()
        for case in range(len(cases.labels)):
            counts[node, cases.labels[case]] += cases.weights[case]
        total = counts[node].sum()
        tests[node, _COLUMN] = LEAF
        if is_final(counts[node], total, depth, rules):
            continue
        column, below, above = best_test(cases, counts[node], total, rules)
        if column == LEAF:
            continue
        tests[node, _COLUMN], tests[node, _CHILD] = column, count
        tests[node, _BELOW], tests[node, _ABOVE] = below, above
        larger, smaller, major = divide(cases, column, below if below == above else 0, below)
        buds.append(_Bud(count + major, depth + 1, larger))
        buds.append(_Bud(count + 1 - major, depth + 1, smaller))
        count += 2
    return count, buds


def _values(tests: Ints, levels: list[Floats]) -> Floats:
    """C4.5's thresholds occur in the data: the largest training value up to the cut's middle."""
    values = np.zeros(len(tests))
    for column in np.unique(tests[:, _COLUMN])[1:]:
        nodes = np.flatnonzero(tests[:, _COLUMN] == column)
        rising = levels[column].astype(np.float64)
        below, above = tests[nodes, _BELOW], tests[nodes, _ABOVE]
        # A shade past the middle, or rounding would decide about a value that lies on it.
        middle = rising[below] + (rising[above] / 2 - rising[below] / 2) * (1 + 1e-6)
        ranks = np.searchsorted(rising, middle, side="right") - 1
        # Between neighbouring floats the middle may round up. For a category, below is above.
        values[nodes] = rising[np.maximum(below, np.minimum(ranks, above - 1))]
    return values
