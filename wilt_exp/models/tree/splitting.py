"""Choosing a node's test, after Quinlan's C4.5 (1993) and its release 8 (JAIR 4, 1996).

Impurities and gains are totals over the cases, not means.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from wilt_exp.base.arrays import Bools, Floats, Ints
from wilt_exp.models.family import Problem
from wilt_exp.models.tree.cases import MISSING, Cases, case_ahead, case_of, rank_of, varying_range
from wilt_exp.models.tree.kernels import inner, prefetch

GAIN_RATIO, ENTROPY, GINI = 0, 1, 2
CRITERIA = {"gain_ratio": GAIN_RATIO, "entropy": ENTROPY, "gini": GINI}
TIE = 1e-9
"""Closer than this, per case, is equal. The first column and the lowest value then win."""
_NEARLY_AVERAGE = 1e-3
NO_TEST = -1.0


class Rules(NamedTuple):
    criterion: int
    min_cases: float
    purity: float
    max_depth: int
    categorical: Bools
    xlogx: Floats
    """n * log2(n) for whole numbers, which most counts are."""


def rules_for(
    problem: Problem, criterion: str, min_cases: int, max_depth: int | None, purity: float = 1.0
) -> Rules:
    rows = len(problem.y_train)
    counts = np.arange(rows + 1.0)
    return Rules(
        criterion=CRITERIA[criterion],
        min_cases=float(min_cases),
        purity=float(purity),
        max_depth=min(max_depth or rows, rows),
        categorical=np.array([column.categories is not None for column in problem.columns]),
        xlogx=counts * np.log2(np.maximum(counts, 1)),
    )


class Tally(NamedTuple):
    """Weights by class, for the column at hand."""

    present: Ints
    """The classes that have cases at this node. Only their places are used."""
    known: Floats
    """Of the cases whose value is known."""
    side: Floats
    """Of those on one side of a test."""
    terms: Floats
    """Each class's part in the entropy of that test's branches."""
    listed: Floats


@inner
def is_final(counts: Floats, total: float, depth: int, rules: Rules) -> bool:
    """Whether a node with these weights by class is a leaf, whatever its cases' values."""
    most = 0.0
    for weight in counts:
        most = max(most, weight)
    too_few = total < 2 * rules.min_cases * (1 - TIE)
    return too_few or most >= (rules.purity - TIE) * total or depth >= rules.max_depth


@register_jitable
def best_test(cases: Cases, counts: Floats, total: float, rules: Rules) -> tuple[int, int, int]:
    """A column (-1 if no test gains anything), and the ranks on either side of its threshold.

    For a categorical column both ranks are the category's.
    """
    columns = len(rules.categorical)
    gains, merits = np.empty(columns), np.empty(columns)
    below, above = np.empty(columns, np.int64), np.empty(columns, np.int64)
    tally = _new_tally(counts)
    gain_sum, candidates = 0.0, 0
    for column in range(columns):
        found = _best_in_column(cases, column, counts, total, tally, rules)
        gains[column], merits[column], below[column], above[column] = found
        if gains[column] != NO_TEST:
            gain_sum, candidates = gain_sum + gains[column], candidates + 1
    # A lopsided test has a high ratio however little it gains, so C4.5 demands an average gain.
    enough = gain_sum / max(candidates, 1) - _NEARLY_AVERAGE * total
    enough = max(enough, 0.0) if rules.criterion == GAIN_RATIO else 0.0
    best, best_merit = -1, 0.0
    for column in range(columns):
        if gains[column] >= enough and merits[column] > best_merit + TIE:
            best, best_merit = column, merits[column]
    return (best, below[best], above[best]) if best >= 0 else (best, 0, 0)


@register_jitable
def _new_tally(counts: Floats) -> Tally:
    size = len(counts)
    present = np.empty(size, np.uint32)
    found = list_present(counts, present)
    return Tally(present[:found], np.empty(size), np.empty(size), np.empty(size), np.empty(size))


@inner
def list_present(counts: Floats, present: Ints) -> int:
    """Write the classes that have weight into `present`, and return their number."""
    found = 0
    for label in range(len(counts)):
        present[found] = label
        found += counts[label] > 0
    return found


@inner
def _best_in_column(
    cases: Cases, column: int, counts: Floats, total: float, tally: Tally, rules: Rules
) -> tuple[float, float, int, int]:
    start, end = varying_range(cases, column)
    if start == end:
        return NO_TEST, 0.0, 0, 0
    return best_in_list(cases.entries[start:end], cases, column, counts, total, tally, rules)


@inner
def best_in_list(
    entries: Ints,
    cases: Cases,
    column: int,
    counts: Floats,
    total: float,
    tally: Tally,
    rules: Rules,
) -> tuple[float, float, int, int]:
    """The gain (or NO_TEST), the merit and the two ranks of the best test of one column's list."""
    for label in tally.present:
        tally.known[label], tally.side[label], tally.listed[label] = counts[label], 0.0, 0.0
    known, start = total, 0
    while start < len(entries) and rank_of(entries[start]) == MISSING:
        case = case_of(entries[start])
        tally.known[cases.labels[case]] -= cases.weights[case]
        known, start = known - cases.weights[case], start + 1
    if rules.categorical[column]:
        return _best_category(entries[start:], cases, tally, known, total, rules)
    return _best_threshold(entries[start:], cases, tally, known, total, rules)


@inner
def _best_threshold(
    entries: Ints, cases: Cases, tally: Tally, known: float, total: float, rules: Rules
) -> tuple[float, float, int, int]:
    """The gain, merit and ranks of the cut of highest gain, moving cases across from the top."""
    least = rules.min_cases
    if rules.criterion == GAIN_RATIO:
        least = max(least, min(25.0, 0.1 * known / len(tally.known)))
    least, tie = least * (1 - TIE), TIE * total
    whole = _impurity(tally, known, rules)
    inside, outside = _squares(tally)
    side, terms, cuts, last_cut = 0.0, 0.0, 0, -2
    lowest, best_side, below, above = np.inf, 0.0, 0, 0
    for place in range(len(entries)):
        prefetch(cases.labels, case_ahead(entries, place))
        prefetch(cases.weights, case_ahead(entries, place))
        case, rank = case_of(entries[place]), rank_of(entries[place])
        label, weight = cases.labels[case], cases.weights[case]
        before = tally.side[label]
        inside += weight * (2 * before + weight)
        outside -= weight * (2 * (tally.known[label] - before) - weight)
        tally.side[label], side = before + weight, side + weight
        next_rank = rank_of(entries[place + 1]) if place + 1 < len(entries) else 0
        if next_rank == rank or side < least:
            continue
        if known - side < least:
            break
        if rules.criterion == GINI:
            impurity = _gini(inside, outside, side, known)
        else:
            if last_cut == place - 1:
                terms -= tally.terms[label]
                terms += _update_term(tally, label, rules.xlogx)
            else:
                terms = _update_terms(tally, rules.xlogx)
            impurity = _xlogx(side, rules.xlogx) + _xlogx(known - side, rules.xlogx) - terms
        cuts, last_cut = cuts + 1, place
        if impurity <= lowest + tie:
            lowest, best_side, below, above = min(lowest, impurity), side, next_rank, rank
    # Release 8 charges a test the bits that it takes to name its threshold.
    gain = whole - lowest - (np.log2(max(cuts, 1)) if rules.criterion == GAIN_RATIO else 0.0)
    if gain <= tie:
        return NO_TEST, 0.0, below, above
    return gain, _merit(gain, best_side, known, total, rules), below, above


@inner
def _best_category(
    entries: Ints, cases: Cases, tally: Tally, known: float, total: float, rules: Rules
) -> tuple[float, float, int, int]:
    """The gain, merit and rank (twice) of the category that is best set against the rest."""
    whole, least = _impurity(tally, known, rules), rules.min_cases * (1 - TIE)
    best_gain, best_merit, best_rank = NO_TEST, -np.inf, 0
    place, rank = 0, MISSING
    while rank > 0:
        rank = rank_of(entries[place]) if place < len(entries) else 0
        while place < len(entries) and rank_of(entries[place]) == rank:
            case = case_of(entries[place])
            tally.side[cases.labels[case]] += cases.weights[case]
            place += 1
        side = 0.0
        for label in tally.present:
            if rank == 0:
                tally.side[label] = tally.known[label] - tally.listed[label]
            side += tally.side[label]
        if min(side, known - side) >= least:
            gain = max(whole - _branch_impurity(tally, side, known, rules), 0.0)
            merit = _merit(gain, side, known, total, rules)
            if merit >= best_merit - TIE:
                best_gain, best_merit, best_rank = gain, max(merit, best_merit), rank
        for label in tally.present:
            tally.listed[label] += tally.side[label]
            tally.side[label] = 0.0
    return best_gain, best_merit, best_rank, best_rank


@inner
def _merit(gain: float, side: float, known: float, total: float, rules: Rules) -> float:
    """What tests are ranked by. In the ratio, missing values count as a third branch."""
    if rules.criterion != GAIN_RATIO:
        return gain / total
    branches = _xlogx(side, rules.xlogx) + _xlogx(known - side, rules.xlogx)
    return gain / (_xlogx(total, rules.xlogx) - branches - _xlogx(total - known, rules.xlogx))


@inner
def _impurity(tally: Tally, known: float, rules: Rules) -> float:
    """Of the known cases, undivided: `tally.side` must still be empty."""
    return _branch_impurity(tally, 0.0, known, rules)


@inner
def _branch_impurity(tally: Tally, side: float, known: float, rules: Rules) -> float:
    if rules.criterion == GINI:
        inside, outside = _squares(tally)
        return _gini(inside, outside, side, known)
    sizes = _xlogx(side, rules.xlogx) + _xlogx(known - side, rules.xlogx)
    return sizes - _update_terms(tally, rules.xlogx)


@inner
def _squares(tally: Tally) -> tuple[float, float]:
    """The sum of the classes' squared weights, on the one side and on the other."""
    inside, outside = 0.0, 0.0
    for label in tally.present:
        inside += tally.side[label] ** 2
        outside += (tally.known[label] - tally.side[label]) ** 2
    return inside, outside


@inner
def _gini(inside: float, outside: float, side: float, known: float) -> float:
    return known - inside / max(side, TIE) - outside / max(known - side, TIE)


@inner
def _update_terms(tally: Tally, table: Floats) -> float:
    terms = 0.0
    for label in tally.present:
        terms += _update_term(tally, label, table)
    return terms


@inner
def _update_term(tally: Tally, label: int, table: Floats) -> float:
    inside = tally.side[label]
    term = _xlogx(inside, table) + _xlogx(tally.known[label] - inside, table)
    tally.terms[label] = term
    return term


@inner
def _xlogx(weight: float, table: Floats) -> float:
    whole = int(weight)
    if whole == weight and 0 <= whole < len(table):
        return float(table[np.uint64(whole)])
    return weight * np.log2(weight) if weight > 0 else 0.0
