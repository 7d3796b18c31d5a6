"""Kernels that send rows down a fitted tree."""

import numpy as np
from numba import njit
from numba.extending import register_jitable

from wilt_exp.arrays import Array, Floats, Ints

_BLOCK_ROWS = 256


def read_only(x: Floats) -> Floats:
    """Numba compiles apart for writable and read-only arrays; this spares it one of the two."""
    view = x.view()
    view.flags.writeable = False
    return view


@njit(cache=True, nogil=True)
def find_stops(steps: Array, x: Floats, stops: Ints) -> None:
    """Move `stops` on from the root, to a leaf or to the test of a missing value.

    A block of rows goes down one level at a time, without branches: the processor overlaps the
    rows' steps and has no turn to mispredict. Unsigned indices skip the test for negative ones.
    """
    if steps[0]["child"] == 0:
        return
    moving = np.empty(_BLOCK_ROWS, np.uint64)
    for start in range(0, len(x), _BLOCK_ROWS):
        count = min(_BLOCK_ROWS, len(x) - start)
        for place in range(count):
            moving[place] = start + place
        while count:
            kept = np.uint64(0)
            for place in range(count):
                row = moving[place]
                step = steps[np.uint64(stops[row])]
                value = x[row, step["column"]]
                if not np.isnan(value):
                    node = step["child"] + _fails(step, value)
                    stops[row] = node
                    moving[kept] = row
                    kept += np.uint64(steps[node]["child"] != 0)
            count = np.int64(kept)


@njit(cache=True, nogil=True)
def blend_scores(
    steps: Array,
    pass_share: Floats,
    x: Floats,
    nodes: Ints,
    shares: Floats,
    node_scores: Floats,
    scores: Floats,
) -> None:
    for row in range(len(x)):
        for place in range(_spread(steps, pass_share, x[row], nodes, shares)):
            for label in range(scores.shape[1]):
                scores[row, label] += shares[place] * node_scores[nodes[place], label]


@njit(cache=True, nogil=True)
def count_arrivals(
    steps: Array,
    pass_share: Floats,
    x: Floats,
    nodes: Ints,
    shares: Floats,
    y: Ints,
    counts: Floats,
) -> None:
    for row in range(len(x)):
        for place in range(_spread(steps, pass_share, x[row], nodes, shares)):
            counts[nodes[place], y[row]] += shares[place]


@register_jitable
def _spread(steps: Array, pass_share: Floats, row: Floats, nodes: Ints, shares: Floats) -> int:
    """Fill in the leaves that a row reaches and its share in each; return their number."""
    nodes[0], shares[0] = 0, 1.0
    place, count = 0, 1
    while place < count:
        node = nodes[place]
        step = steps[node]
        if step["child"] == 0:
            place += 1
        elif np.isnan(row[step["column"]]):
            nodes[count], shares[count] = step["child"] + 1, shares[place] * (1 - pass_share[node])
            nodes[place], shares[place] = step["child"], shares[place] * pass_share[node]
            count += 1
        else:
            nodes[place] = step["child"] + _fails(step, row[step["column"]])
    return count


@register_jitable
def _fails(step: np.void, value: float) -> np.uint32:
    return np.uint32((value < step["low"]) | (value > step["high"]))
