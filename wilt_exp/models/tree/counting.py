"""One column's sorted list for a node of a forest, made when the node asks for it.

A single tree keeps every column sorted as it divides its cases. A forest's node tries few columns,
so it is quicker to count the node's weight in each cell, which is a rank and a class. Each cell
with weight then stands as one case. Two levels of bits mark those cells, and give them in order.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.models.tree.cases import Cases, entry_of
from wilt_exp.models.tree.kernels import inner, lowest_bit, signed
from wilt_exp.models.tree.ranks import Ranks

CONSTANT = -1
_ONE, _WORD_BITS, _IN_WORD = np.uint64(1), np.uint64(6), np.uint64(63)


class Sample(NamedTuple):
    """A tree's rows. Each node has a range of them."""

    rows: Ints
    labels: Ints
    weights: Floats


class Counter(NamedTuple):
    ranks: Ints
    """Of the sample's rows, in the column at hand."""
    weights: Floats
    """By cell. Like the bits, they are all 0 between two lists."""
    cell_bits: Ints
    word_bits: Ints
    cases: Cases


@register_jitable
def new_counter(ranks: Ranks) -> Counter:
    cells, words = ranks.cells, (ranks.cells >> 6) + 1
    # The list is filled from its end, and the cases of missing values may be repeated at its front.
    entries = np.empty(cells + (1 << ranks.label_bits), np.int64)
    cases = Cases(np.empty(cells, np.uint32), np.empty(cells), entries, np.empty(0, np.int64))
    cell_bits, word_bits = np.zeros(words, np.uint64), np.zeros((words >> 6) + 1, np.uint64)
    own_ranks = np.empty(ranks.ranks.shape[1], np.uint16)
    return Counter(own_ranks, np.zeros(cells), cell_bits, word_bits, cases)


@inner
def list_column(
    counter: Counter, ranks: Ranks, column: int, sample: Sample, start: int, end: int
) -> int:
    """Returns the place from which on `counter.cases.entries` holds the list, or CONSTANT."""
    own, shift = ranks.ranks[column], np.uint64(ranks.label_bits)
    cells = np.uint64(ranks.starts[column + 1] - ranks.starts[column]) << shift
    marks_cases = end - start < signed(cells)
    # In a loop of their own, the scattered reads need not wait for each other.
    differences, first = 0, own[sample.rows[start]]
    for place in range(np.uint64(start), np.uint64(end)):
        counter.ranks[place] = own[sample.rows[place]]
        differences |= counter.ranks[place] ^ first
    if not differences:
        return CONSTANT
    for place in range(np.uint64(start), np.uint64(end)):
        cell = np.uint64(counter.ranks[place]) << shift | np.uint64(sample.labels[place])
        counter.weights[cell] += sample.weights[place]
        if marks_cases:
            _mark(counter, cell, _ONE)
    if not marks_cases:
        for number in range(cells):
            _mark(counter, np.uint64(number), np.uint64(counter.weights[number] > 0))
    return _empty_into_list(counter, cells, shift)


@inner
def _mark(counter: Counter, cell: np.uint64, bit: np.uint64) -> None:
    word = cell >> _WORD_BITS
    counter.cell_bits[word] |= bit << (cell & _IN_WORD)
    counter.word_bits[word >> _WORD_BITS] |= bit << (word & _IN_WORD)


@inner
def _empty_into_list(counter: Counter, cells: np.uint64, shift: np.uint64) -> int:
    cases, case = counter.cases, np.uint64(0)
    last = np.uint64(len(cases.entries) - 1)
    for group in range((cells >> _WORD_BITS >> _WORD_BITS) + _ONE):
        words, counter.word_bits[group] = counter.word_bits[group], 0
        # One loop for both levels: a loop for each word would be mispredicted at nearly every cell.
        while words:
            word = group << _WORD_BITS | lowest_bit(words)
            bits = counter.cell_bits[word]
            cell, bits = word << _WORD_BITS | lowest_bit(bits), bits & (bits - _ONE)
            counter.cell_bits[word], words = bits, words & (words - np.uint64(bits == 0))
            cases.labels[case] = cell & ((_ONE << shift) - _ONE)
            cases.weights[case], counter.weights[cell] = counter.weights[cell], 0.0
            cases.entries[last - case] = entry_of(signed(cell >> shift), signed(case))
            case += _ONE
    return len(cases.entries) - signed(case)
