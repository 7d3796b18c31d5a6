"""A tree in the user's terms, as the plain data that its views are drawn from."""

import numpy as np

from wilt_exp.base.arrays import Floats
from wilt_exp.base.elements import TreeDiagram
from wilt_exp.data.features import Transform
from wilt_exp.models.tree.fitted import Tree

COMPONENT_DIGITS = 6
_RESCALED_DIGITS = 12


def describe(tree: Tree, transform: Transform, classes: tuple[str, ...]) -> TreeDiagram:
    names, shares = [column.name for column in transform.outputs], importance(tree)
    return TreeDiagram(
        pruning=tree.history["pruning"],
        grown=tree.history["grown"],
        pruned=tree.history["pruned"],
        classes=list(classes),
        weighted=bool(np.ptp(tree.class_weights)),
        columns=names,
        categorical=tree.categorical.tolist(),
        importance={names[c]: shares[c] for c in np.argsort(-shares).tolist() if shares[c] > 0},
        column=tree.column.tolist(),
        value=value_texts(tree, transform),
        label=tree.node_classes.tolist(),
        cases=[_sparse(counts) for counts in (tree.cases / tree.class_weights).tolist()],
    )


def importance(tree: Tree) -> Floats:
    """Each column's share of the impurity that the tests remove, by the tree's own criterion."""
    shares = tree.node_scores
    if tree.history["criterion"] == "gini":
        impurity = (tree.cases * (1 - shares)).sum(axis=1)
    else:
        impurity = -(tree.cases * np.log(np.where(shares > 0, shares, 1))).sum(axis=1)
    tests = np.flatnonzero(~tree.is_leaf)
    removed = impurity[tests] - impurity[tree.child[tests]] - impurity[tree.child[tests] + 1]
    totals = np.bincount(tree.column[tests], removed, len(tree.categorical))
    return totals / (totals.sum() or 1)


def value_texts(tree: Tree, transform: Transform) -> list[str]:
    """Each node's category, or its threshold in the user's units; empty at a leaf."""
    tests = zip(tree.column.tolist(), tree.value.tolist(), strict=True)
    return [_value_text(column, value, transform) if column >= 0 else "" for column, value in tests]


def _value_text(column: int, value: float, transform: Transform) -> str:
    categories = transform.outputs[column].categories
    if categories is not None:
        return categories[int(value)]
    if not transform.in_place:
        return f"{value:.{COMPONENT_DIGITS}g}"
    if transform.log or transform.centre is not None:
        # The threshold is a training value, which undoing the transform has blurred.
        value, centre = transform.in_user_units(column, value), transform.in_user_units(column, 0)
        is_zero = abs(value) < abs(centre) * 10**-_RESCALED_DIGITS
        return "0" if is_zero else f"{value:.{_RESCALED_DIGITS}g}"
    return repr(value).removesuffix(".0")


def _sparse(counts: list[float]) -> list[float]:
    items: list[float] = []
    for label, count in enumerate(counts):
        if rounded := round(count, 2):
            items += label, int(rounded) if rounded.is_integer() else rounded
    return items
