"""Choosing a node's test among randomly drawn columns.

After Breiman's random forests (2001), and the extremely randomised trees of Geurts, Ernst and
Wehenkel (2006), in which the threshold is drawn too. Missing values are tried on either side.
"""

from typing import NamedTuple

import numpy as np

from wilt_exp.base.arrays import Bools, Floats, Ints
from wilt_exp.models.tree.cases import case_of, entry_of, rank_of
from wilt_exp.models.tree.counting import CONSTANT, Counter, Sample, list_column
from wilt_exp.models.tree.fitted import LEAF
from wilt_exp.models.tree.kernels import inner, signed
from wilt_exp.models.tree.ranks import MISSING_RANK, Ranks
from wilt_exp.models.tree.splitting import Rules, Tally, best_in_list

TOP_RANK = 1 << 16
"""Where missing values stand while they are tried on the upper side."""


class Chance(NamedTuple):
    tried_columns: int
    draws_thresholds: bool
    bootstrap: bool


class Node(NamedTuple):
    start: int
    end: int
    """Its range of the sample."""
    counts: Floats
    total: float
    tally: Tally
    is_constant: Bools
    """(columns,) as far as it or the nodes above it have found out."""


class Test(NamedTuple):
    gain: float
    column: int
    below: int
    above: int
    """The ranks on either side of the threshold, or twice the category's."""
    has_missing: bool
    missing_is_below: bool


@inner
def best_random_test(
    node: Node,
    sample: Sample,
    ranks: Ranks,
    counter: Counter,
    order: Ints,
    rules: Rules,
    chance: Chance,
) -> Test:
    """More columns are drawn until one has a test. `order` is any order of them, and is changed."""
    best = Test(0.0, LEAF, 0, 0, False, False)
    for drawn in range(len(order)):
        if drawn >= chance.tried_columns and best.column != LEAF:
            break
        pick = drawn + int(np.random.random() * (len(order) - drawn))
        column = order[pick]
        order[pick], order[drawn] = order[drawn], column
        if node.is_constant[column]:
            continue
        first = list_column(counter, ranks, column, sample, node.start, node.end)
        if first == CONSTANT:
            node.is_constant[column] = True
            continue
        test = _best_of_column(node, column, first, ranks, counter, rules, chance)
        if test.gain > best.gain:
            best = test
    return best


@inner
def _best_of_column(
    node: Node,
    column: int,
    first: int,
    ranks: Ranks,
    counter: Counter,
    rules: Rules,
    chance: Chance,
) -> Test:
    entries, known_end = counter.cases.entries, len(counter.cases.entries)
    while rank_of(entries[known_end - 1]) == MISSING_RANK:
        known_end -= 1
    missing, is_numeric = len(entries) - known_end, not rules.categorical[column]
    if chance.draws_thresholds and is_numeric:
        _leave_one_cut(entries[first:known_end], ranks, column)
    for place in range(missing):
        entries[first - 1 - place] = entry_of(TOP_RANK, signed(case_of(entries[-1 - place])))
    best = Test(0.0, LEAF, 0, 0, False, False)
    for side in range(2 if missing and is_numeric else 1):
        listed = entries[first - side * missing : len(entries) - side * missing]
        gain, _, below, above = best_in_list(
            listed, counter.cases, column, node.counts, node.total, node.tally, rules
        )
        if gain > best.gain:
            best = Test(gain, column, below, above, missing > 0, side == 0)
    return best


@inner
def _leave_one_cut(entries: Ints, ranks: Ranks, column: int) -> None:
    """Draw a value within the list's range, and give each side the rank that is next to it."""
    top, bottom = rank_of(entries[0]), rank_of(entries[-1])
    if top == bottom:
        return
    lowest = ranks.lowest[ranks.starts[column] :]
    drawn = lowest[bottom] + np.random.random() * (np.float64(lowest[top]) - lowest[bottom])
    cut = 1
    while rank_of(entries[cut]) > bottom and lowest[rank_of(entries[cut])] > drawn:
        cut += 1
    while rank_of(entries[cut]) == top:
        cut += 1
    above, below = rank_of(entries[cut - 1]), rank_of(entries[cut])
    for place in range(len(entries)):
        entries[place] = entry_of(above if place < cut else below, signed(case_of(entries[place])))
