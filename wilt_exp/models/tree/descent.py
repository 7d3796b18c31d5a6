"""Taking training cases down a tree, depth first, in place and without recursion.

A node's cases are a range of `rows`. They are arranged as passing, missing, failing, so each
branch is a range too, and the two overlap in the missing ones.
"""

from typing import NamedTuple

import numpy as np

from wilt_exp.base.arrays import Array, Floats, Ints
from wilt_exp.models.tree.kernels import AHEAD, inner, prefetch
from wilt_exp.models.tree.nodes import Nodes

FRAME = np.dtype(
    [
        *((name, "i8") for name in ("node", "start", "end", "stage", "passed", "failing")),
        ("share", "f8"),
    ],
    align=True,
)
"""A node on the current path. Its missing cases lie from `passed` up to `failing`."""


class Descent(NamedTuple):
    x: Floats
    y: Ints
    rows: Ints
    weights: Floats
    """Arranged along with `rows`."""
    path: Array
    """A FRAME for each level."""


@inner
def enter(frame: np.void, node: int, start: int, end: int) -> None:
    frame["node"], frame["start"], frame["end"], frame["stage"] = node, start, end, 0


@inner
def enter_next_branch(nodes: Nodes, descent: Descent, level: int) -> bool:
    """Fill in the frame below `level`. False once both branches are done."""
    frame = descent.path[level]
    node, stage = frame["node"], frame["stage"]
    frame["stage"] += 1
    if stage == 0 or frame["passed"] < frame["failing"]:
        # A branch's descent has mixed the missing cases among its own.
        start = frame["passed"] if stage == 2 else frame["start"]
        end = frame["failing"] if stage == 1 else frame["end"]
        frame["passed"], frame["failing"] = _arrange(nodes, node, descent, start, end)
        if frame["passed"] < frame["failing"]:
            _reweigh_missing(frame, stage, descent.weights)
    if stage == 0:
        enter(descent.path[level + 1], nodes.child[node], frame["start"], frame["failing"])
    elif stage == 1:
        enter(descent.path[level + 1], nodes.child[node] + 1, frame["passed"], frame["end"])
    return bool(stage < 2)


@inner
def add_cases(descent: Descent, frame: np.void, counts: Floats) -> None:
    for place in range(frame["start"], frame["end"]):
        counts[descent.y[descent.rows[place]]] += descent.weights[place]


@inner
def _reweigh_missing(frame: np.void, stage: int, weights: Floats) -> None:
    """To the first branch's share, from that to the second's, and back to the whole."""
    if stage == 0:
        passing, failing = 0.0, 0.0
        for place in range(frame["start"], frame["passed"]):
            passing += weights[place]
        for place in range(frame["failing"], frame["end"]):
            failing += weights[place]
        frame["share"] = passing / (passing + failing)
    share = frame["share"]
    factor = share if stage == 0 else (1 - share) / share if stage == 1 else 1 / (1 - share)
    for place in range(frame["passed"], frame["failing"]):
        weights[place] *= factor


@inner
def _arrange(nodes: Nodes, node: int, descent: Descent, start: int, end: int) -> tuple[int, int]:
    """Order a range as passing, missing, failing; return where the last two begin."""
    column, high = nodes.column[node], nodes.value[node]
    low = high if nodes.categorical[column] else -np.inf
    failing, missing = start, 0
    for place in range(start, end):
        row_ahead = descent.rows[np.uint64(min(place + AHEAD, end - 1))]
        prefetch(descent.x, row_ahead * descent.x.shape[1] + column)
        value = descent.x[descent.rows[place], np.uint64(column)]
        _swap(descent, place, failing)
        failing += 1 - ((value < low) | (value > high))
        missing += np.isnan(value)
    if missing:
        passed = start
        for place in range(start, failing):
            value = descent.x[descent.rows[place], np.uint64(column)]
            _swap(descent, place, passed)
            passed += 1 - np.isnan(value)
    return failing - missing, failing


@inner
def _swap(descent: Descent, first: int, second: int) -> None:
    """Swapping always, and moving the cursor or not, leaves no branch to mispredict."""
    rows, weights, one, other = descent.rows, descent.weights, np.uint64(first), np.uint64(second)
    rows[one], rows[other] = rows[other], rows[one]
    weights[one], weights[other] = weights[other], weights[one]
