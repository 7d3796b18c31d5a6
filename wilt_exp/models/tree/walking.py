"""Kernels that send rows down a fitted tree."""

import numpy as np

from wilt_exp.base.arrays import Array, Floats, Ints
from wilt_exp.models.compiling import cached_kernel
from wilt_exp.models.tree.kernels import inner

_BLOCK_ROWS = 256
_STEPS_BETWEEN_CHECKS = 3


@cached_kernel
def find_stops(steps: Array, x: Floats, stops: Ints) -> None:
    """Each row's leaf, or the first node that tests a value which it lacks.

    A block of rows goes down one level at a time, without branches: the processor overlaps the
    rows' steps and has no turn to mispredict. Unsigned indices skip the test for negative ones.
    """
    rows, nodes = np.empty(_BLOCK_ROWS, np.uint32), np.empty(_BLOCK_ROWS, np.uint32)
    for start in range(0, len(x), _BLOCK_ROWS):
        block = x[start : start + _BLOCK_ROWS]
        # Reading the block in order also fetches it, far sooner than the scattered tests would.
        gaps = False
        for place in range(block.size):
            gaps |= np.isnan(block.flat[place])
        for row in range(len(block)):
            rows[row], nodes[row] = row, 0
        if gaps:
            _walk_block(steps, block, rows, nodes, stops[start:], True)
        else:
            _walk_block(steps, block, rows, nodes, stops[start:], False)


@inner
def _walk_block(steps: Array, x: Floats, rows: Ints, nodes: Ints, stops: Ints, gaps: bool) -> None:
    """Inlined once for each value of `gaps`, so complete rows pay nothing for missing values."""
    moving = len(x)
    while moving:
        for _ in range(_STEPS_BETWEEN_CHECKS):
            for place in range(moving):
                step = steps[nodes[place]]
                value = x[rows[place], step["column"]]
                if not (gaps and np.isnan(value)):
                    nodes[place] = step["child"] + _fails(step, value)
        kept = 0
        for place in range(moving):
            row, node = rows[place], nodes[place]
            stops[row], rows[np.uint64(kept)], nodes[np.uint64(kept)] = node, row, node
            stuck = gaps and np.isnan(x[row, steps[node]["column"]])
            kept += (steps[node]["child"] != node) & (not stuck)
        moving = kept


@cached_kernel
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


@cached_kernel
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


@inner
def _spread(steps: Array, pass_share: Floats, row: Floats, nodes: Ints, shares: Floats) -> int:
    """Fill in the leaves that a row reaches and its share in each; return their number."""
    nodes[0], shares[0] = 0, 1.0
    place, count = 0, 1
    while place < count:
        node = nodes[place]
        step = steps[node]
        if step["child"] == node:
            place += 1
        elif np.isnan(row[step["column"]]):
            nodes[count], shares[count] = step["child"] + 1, shares[place] * (1 - pass_share[node])
            nodes[place], shares[place] = step["child"], shares[place] * pass_share[node]
            count += 1
        else:
            nodes[place] = step["child"] + _fails(step, row[step["column"]])
    return count


@inner
def _fails(step: np.void, value: float) -> np.uint32:
    return np.uint32((value < step["low"]) | (value > step["high"]))
