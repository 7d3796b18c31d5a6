"""A tree while it is being grown and pruned."""

from typing import NamedTuple

import numpy as np

from wilt_exp.base.arrays import Bools, Floats, Ints
from wilt_exp.models.tree.fitted import LEAF, Tree


class Nodes(NamedTuple):
    """As in `Tree`, but in any order in which children follow their parent.

    Making a node a leaf leaves its descendants in the arrays, out of reach.
    """

    column: Ints
    value: Floats
    child: Ints
    cases: Floats
    categorical: Bools

    def to_tree(self, class_weights: Floats) -> Tree:
        levels = [np.zeros(1, np.intp)]
        while len(tests := levels[-1][self.column[levels[-1]] != LEAF]):
            levels.append((self.child[tests, None] + (0, 1)).ravel())
        order = np.concatenate(levels)
        return Tree(
            column=self.column[order],
            value=np.where(self.column[order] == LEAF, 0, self.value[order]),
            cases=self.cases[order],
            categorical=self.categorical,
            class_weights=class_weights,
        )


def editable(tree: Tree) -> Nodes:
    column, value, child = tree.column.copy(), tree.value.copy(), tree.child.copy()
    return Nodes(column, value, child, tree.cases.copy(), tree.categorical)
