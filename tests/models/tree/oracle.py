"""C4.5 the slow and obvious way: every test is tried by dividing the cases and counting anew."""

import math
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist

import numpy as np

TIE = 1e-9


@dataclass
class Node:
    counts: np.ndarray
    test: tuple[int, float] | None = None
    branches: tuple["Node", ...] = ()

    def leaves(self):
        return [leaf for branch in self.branches for leaf in branch.leaves()] or [self]


class Oracle:
    """A set of cases is a weight for every training row, which is 0 for the rows not in it."""

    def __init__(self, x, y, categorical, class_weights, settings):
        self.x, self.y, self.categorical, self.settings = x, y, categorical, settings
        self.classes = len(class_weights)
        self.everything = class_weights[y] / class_weights[y].mean()

    def counts(self, cases):
        return np.bincount(self.y, cases, self.classes)

    def impurity(self, cases):
        shares = [count / cases.sum() for count in self.counts(cases) if count > 0]
        if self.settings.criterion == "gini":
            return cases.sum() * (1 - sum(share**2 for share in shares))
        return -cases.sum() * sum(share * math.log2(share) for share in shares)

    def sides(self, cases, column, value):
        values = self.x[:, column]
        passes = values == value if self.categorical[column] else values <= value
        missing = np.isnan(values)
        return cases * passes, cases * (~passes & ~missing), cases * missing

    def divide(self, cases, test):
        passing, failing, missing = self.sides(cases, *test)
        share = passing.sum() / (passing + failing).sum()
        return passing + share * missing, failing + (1 - share) * missing

    def candidate(self, cases, column):
        """(gain, merit, test) per case for the column's best test, or None."""
        by_ratio, total = self.settings.criterion == "gain_ratio", cases.sum()
        known = cases * ~np.isnan(self.x[:, column])
        values, least = np.unique(self.x[known > 0, column]), self.settings.min_cases
        if not self.categorical[column]:
            everywhere = self.x[:, column]
            values = [everywhere[everywhere <= (a + b) / 2].max() for a, b in pairwise(values)]
            if by_ratio:
                least = max(least, min(25, 0.1 * known.sum() / self.classes))
        tried = []
        for value in values:
            passing, failing, _ = sides = self.sides(cases, column, value)
            if min(passing.sum(), failing.sum()) >= least * (1 - TIE):
                gain = self.impurity(known) - self.impurity(passing) - self.impurity(failing)
                shares = [side.sum() / total for side in sides if side.any()]
                split = -sum(share * math.log2(share) for share in shares) if by_ratio else 1
                tried.append((gain / total, split, (column, value)))
        if not tried:
            return None
        if self.categorical[column]:
            gain, split, test = first_best(tried, lambda gain, split, _: gain / split)
            return gain, gain / split, test
        gain, split, test = first_best(tried, lambda gain, *_: gain)
        gain -= math.log2(len(tried)) / total if by_ratio else 0
        return (gain, gain / split, test) if gain > TIE else None

    def grow(self, cases, depth=0):
        node = Node(self.counts(cases))
        pure = node.counts.max() >= (self.settings.purity - TIE) * cases.sum()
        if pure or depth == self.settings.max_depth:
            return node
        found = [c for column in range(self.x.shape[1]) if (c := self.candidate(cases, column))]
        if found and self.settings.criterion == "gain_ratio":
            average = np.mean([gain for gain, *_ in found])
            found = [c for c in found if c[0] >= average - 1e-3]
        if not any(merit > TIE for _, merit, _ in found):
            return node
        test = first_best(found, lambda _, merit, test: merit)[2]
        branches = tuple(self.grow(part, depth + 1) for part in self.divide(cases, test))
        grown = Node(node.counts, test, branches)
        right = sum(leaf.counts.max() for leaf in grown.leaves())
        return grown if right > node.counts.max() + 1e-3 else node

    def prune(self, node, cases):
        leaf = Node(self.counts(cases))
        if node.test is None:
            return leaf
        branches = tuple(map(self.prune, node.branches, self.divide(cases, node.test)))
        kept = Node(leaf.counts, node.test, branches)
        larger = branches[int(branches[0].counts.sum() <= branches[1].counts.sum() + TIE)]
        as_leaf, as_kept, as_raised = (self.errors(tree, cases) for tree in (leaf, kept, larger))
        if as_leaf <= min(as_kept, as_raised) + 0.1:
            return leaf
        return self.prune(larger, cases) if as_raised <= as_kept + 0.1 else kept

    def errors(self, node, cases):
        if node.test is not None:
            return sum(map(self.errors, node.branches, self.divide(cases, node.test)))
        total = cases.sum()
        return total * self.upper_limit(total - self.counts(cases).max(), total)

    def upper_limit(self, wrong, n):
        confidence = self.settings.confidence
        if wrong < 1:
            return (1 - wrong) * (1 - confidence ** (1 / n)) + wrong * self.upper_limit(1, n)
        if wrong + 0.5 >= n:
            return 1
        f, z = (wrong + 0.5) / n, NormalDist().inv_cdf(1 - confidence)
        root = math.sqrt(f / n - f * f / n + z * z / (4 * n * n))
        return (f + z * z / (2 * n) + z * root) / (1 + z * z / n)

    def scores(self, node, row):
        if node.test is None:
            return node.counts / node.counts.sum()
        column, value = node.test
        if np.isnan(row[column]):
            parts = (branch.counts.sum() * self.scores(branch, row) for branch in node.branches)
            return sum(parts) / node.counts.sum()
        passes = row[column] == value if self.categorical[column] else row[column] <= value
        return self.scores(node.branches[0 if passes else 1], row)


def first_best(items, key):
    best = max(key(*item) for item in items)
    return next(item for item in items if key(*item) >= best - TIE)
