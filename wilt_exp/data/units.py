"""Units: the sets of rows that a split keeps on one side."""

import numpy as np

from wilt_exp.base.arrays import Array, Floats, Ints

_BLOCK_ROWS = 1 << 13


def twin_labels(x: Floats) -> Ints:
    """(rows,) equal numbers for rows with identical inputs.

    Rows are compared by a 64-bit hash, which is many times faster than sorting them. A collision
    would only keep two more rows together.
    """
    words = x.shape[1] * x.itemsize // 4
    multipliers = np.random.default_rng(0).integers(0, 2**64, words, np.uint64) | np.uint64(1)
    hashes = np.empty(len(x), np.uint64)
    for start in range(0, len(x), _BLOCK_ROWS):
        block = np.add(x[start : start + _BLOCK_ROWS], 0, order="C")  # turns -0.0 into 0.0
        hashes[start : start + _BLOCK_ROWS] = block.view(np.uint32).astype(np.uint64) @ multipliers
    return numbered_by_first_row(hashes)


def block_labels(coordinates: Floats, size: float | None) -> Ints:
    """(rows,) the square block of each point; by default ten fit along the longer side.

    A row without coordinates is a block of its own.
    """
    offsets = coordinates - np.nanmin(coordinates, axis=0)
    edge = size or float(np.nanmax(offsets)) * 0.100001 or 1.0
    own_blocks = -1 - np.arange(len(offsets))[:, None]
    return numbered_by_first_row(np.where(np.isnan(offsets), own_blocks, np.floor(offsets / edge)))


def joined(first: Ints, second: Ints) -> Ints:
    """The finest labels under which rows that share either label stay together."""
    if second.max() + 1 == len(second):
        return first
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = first.max() + 1
    nodes = offset + second.max() + 1
    links = coo_array((np.ones(len(first), bool), (first, second + offset)), (nodes, nodes))
    return numbered_by_first_row(connected_components(links, directed=False)[1][first])


def numbered_by_first_row(labels: Array) -> Ints:
    """0, 1, 2... in order of appearance, so that the numbers do not depend on the values."""
    axis = 0 if labels.ndim > 1 else None
    _, first, inverse = np.unique(labels, axis=axis, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse.ravel()]
