"""From a problem to a pruned tree."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wilt_exp.base.arrays import Floats
from wilt_exp.models.family import Problem
from wilt_exp.models.tree import pruning
from wilt_exp.models.tree.family import TreeFamily
from wilt_exp.models.tree.fitted import Tree
from wilt_exp.models.tree.growing import grow
from wilt_exp.models.tree.splitting import rules_for

_GROWING_SHARE_OF_WORK = 0.8


def learn(
    settings: TreeFamily,
    problem: Problem,
    class_weights: Floats,
    threads: int = 1,
    progress: Callable[[float], None] = lambda share: None,
) -> Tree:
    x, y = problem.x_train, problem.y_train
    # With a mean weight of 1, `min_cases` and `confidence` mean the same on any scale of weights.
    weights = class_weights / class_weights.max()
    weights /= weights[y].mean()
    rules = rules_for(
        problem, settings.criterion, settings.min_cases, settings.max_depth, settings.purity
    )
    nodes = grow(x, y, weights, rules, threads, lambda s: progress(s * _GROWING_SHARE_OF_WORK))
    pruning.collapse(nodes)
    grown = nodes.to_tree(weights)
    pruned = _pruned(grown, settings, problem)
    history = {
        "criterion": settings.criterion,
        "pruning": settings.pruning,
        "grown": _figures(grown, problem),
        "pruned": _figures(pruned, problem),
    }
    return replace(pruned, history=history)


def _pruned(tree: Tree, settings: TreeFamily, problem: Problem) -> Tree:
    x, y = problem.x_train, problem.y_train
    match settings.pruning:
        case "error_based":
            return pruning.prune_error_based(tree, x, y, settings.confidence)
        case "class_share":
            return pruning.prune_class_share(tree, x, y, settings.class_share)
        case "reduced_error":
            return pruning.prune_reduced_error(tree, problem.x_val, problem.y_val)
    return tree


def _figures(tree: Tree, problem: Problem) -> dict[str, float]:
    """The size, and the share of rows that are misclassified."""
    parts = {"train": (problem.x_train, problem.y_train), "val": (problem.x_val, problem.y_val)}
    errors = {
        f"{name}_error": float(np.mean(tree.classify(x) != y))
        for name, (x, y) in parts.items()
        if len(y)
    }
    return {**tree.size(), **errors}
