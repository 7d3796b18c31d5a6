"""From a problem to a forest."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from wilt_exp.base.arrays import Bools, Floats, Ints
from wilt_exp.base.errors import UserError
from wilt_exp.models.family import Problem
from wilt_exp.models.tree.fitted import LEAF
from wilt_exp.models.tree.kernels import float32_input, kernel_input
from wilt_exp.models.tree.random_growing import GrownTree, grow_trees
from wilt_exp.models.tree.random_tests import Chance
from wilt_exp.models.tree.ranks import ranks_of
from wilt_exp.models.tree.splitting import rules_for
from wilt_exp.models.tree.voting import count_out_of_bag
from wilt_exp.models.tree_ensemble import TreeEnsemble

if TYPE_CHECKING:
    from wilt_exp.models.forest import Forest

MOST_OUT_OF_BAG_ROWS = 20_000
MOST_BYTES = 1.5e9
"""A record keeps a model in one Parquet cell, which holds 2 GB."""
_CALL_WORK = 200_000
"""Rows times tried columns times trees, in one call of the kernel: some milliseconds."""


def grow_forest(
    settings: "Forest",
    problem: Problem,
    class_weights: Floats,
    seed: int,
    threads: int = 1,
    progress: Callable[[float], None] = lambda share: None,
) -> TreeEnsemble:
    """A tree depends only on its own seed, so more trees or threads leave the others alone."""
    x, y = float32_input(problem.x_train), kernel_input(problem.y_train.astype(np.uint16))
    rules = rules_for(problem, settings.criterion, settings.min_cases, settings.max_depth)
    tried = settings.tried_columns(x.shape[1])
    chance = Chance(tried, settings.thresholds == "random", settings.bootstrap)
    # The lightest row weighs 1, so that `min_cases=1` lets every row have a leaf.
    weights = class_weights / class_weights.min()
    seeds = np.random.SeedSequence(seed).generate_state(settings.trees)
    judged = slice(None, None, math.ceil(len(y) / MOST_OUT_OF_BAG_ROWS))
    step = min(math.ceil(_CALL_WORK / (len(y) * tried)), math.ceil(settings.trees / threads))

    def grow_some(first: int) -> tuple[list[GrownTree], Bools]:
        own = seeds[first : first + step]
        in_bag = np.empty((len(own), len(y)), np.bool_)
        return grow_trees(ranks, y, weights, rules, chance, own, in_bag), in_bag[:, judged].copy()

    trees: list[GrownTree] = []
    bags: list[Bools] = []
    with ThreadPoolExecutor(threads) as pool:
        mapper = pool.map if threads > 1 else map
        ranks = ranks_of(x, rules.categorical, len(weights), map if step > 1 else mapper)
        for some, in_bag in mapper(grow_some, range(0, settings.trees, step)):
            if not trees:
                _check_size(some, settings.trees)
            trees += some
            bags.append(in_bag)
            progress(len(trees) / settings.trees)
    forest = _joined(trees, rules.categorical, len(weights))
    trees.clear()
    if not settings.bootstrap:
        return forest
    errors = _out_of_bag_errors(forest, x[judged], y[judged], np.concatenate(bags))
    return replace(forest, out_of_bag_errors=errors)


def _check_size(first: list[GrownTree], trees: int) -> None:
    size = sum(array.nbytes for tree in first for array in tree) / len(first) * trees
    if size > MOST_BYTES:
        raise UserError(
            f"These {trees:,} trees would take {size / 1e9:.1f} GB, and the limit is "
            f"{MOST_BYTES / 1e9} GB. Lower model.trees, or raise model.min_cases."
        )


def _joined(trees: list[GrownTree], categorical: Bools, classes: int) -> TreeEnsemble:
    sizes = [len(tree.column) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
    whole = GrownTree(*map(np.concatenate, zip(*trees, strict=True)))
    return TreeEnsemble(
        link="share",
        roots=roots,
        column=whole.column,
        value=whole.value,
        missing_passes=whole.missing_passes,
        child=whole.child + np.repeat(roots, sizes) * (whole.column != LEAF),
        vote_counts=whole.vote_counts,
        vote_classes=whole.vote_classes,
        vote_values=whole.vote_values,
        categorical=categorical,
        baseline=np.zeros(classes),
    )


def _out_of_bag_errors(forest: TreeEnsemble, x: Floats, y: Ints, in_bag: Bools) -> Floats:
    """NaN while every row is in every tree's bag."""
    x, y = kernel_input(x), kernel_input(y)
    judged, wrong = count_out_of_bag(forest.voters(x), x, y, in_bag, len(forest.baseline))
    return np.divide(wrong, judged, out=np.full(len(judged), np.nan), where=judged > 0)
