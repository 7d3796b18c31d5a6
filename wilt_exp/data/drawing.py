"""Drawing a share, or folds, of whole units at random."""

import numpy as np

from wilt_exp.base.arrays import Bools, Ints

NO_FOLD = -1
_FEW_UNITS = 5


class Pool:
    """Rows to draw from, given each one's unit and class."""

    def __init__(self, units: Ints, y: Ints, *, stratified: bool, grouped: bool) -> None:
        _, self._units, self._sizes = np.unique(units, return_inverse=True, return_counts=True)
        classes = int(y.max()) + 1
        pairs, counts = np.unique(self._units * classes + y, return_counts=True)
        self._pair_units, self._pair_classes = np.divmod(pairs, classes)
        self._grouped = grouped
        self._strata = np.zeros(len(self._sizes), np.intp)
        if stratified:
            # A mixed unit counts for the class of which it holds the largest share.
            order = np.argsort(counts / np.bincount(y)[self._pair_classes], kind="stable")
            self._strata[self._pair_units[order]] = self._pair_classes[order]

    def __len__(self) -> int:
        return len(self._sizes)

    def share(self, rows: int, rng: np.random.Generator) -> Bools:
        """Mark whole units that hold about this many rows, and at least one unit."""
        order = self._shuffled_by_stratum(rng)
        strata = self._strata[order]
        counts = np.bincount(strata)
        rank = np.arange(len(order)) - (np.cumsum(counts) - counts)[strata]
        # Each stratum is spread evenly over [0, 1), so that every prefix is stratified.
        position = (rank + rng.random(len(counts))[strata]) / counts[strata]
        order = self._without_last_of_rare_classes(order[np.argsort(position, kind="stable")])
        drawn = np.zeros(len(self), bool)
        if len(order):
            drawn[order[: np.abs(np.cumsum(self._sizes[order]) - rows).argmin() + 1]] = True
        return drawn[self._units]

    def folds(self, count: int, rng: np.random.Generator) -> Ints:
        """Each row's fold. A class that lies in one unit gets NO_FOLD: it is never held out."""
        units_per_class = np.bincount(self._pair_classes)
        alone = self._pair_units[units_per_class[self._pair_classes] == 1]
        order = self._shuffled_by_stratum(rng)
        order = order[~np.isin(order, alone)]
        folds = np.full(len(self), NO_FOLD)
        folds[order] = np.arange(len(order)) % count
        for label in np.flatnonzero(units_per_class > 1):
            holders = self._pair_units[self._pair_classes == label]
            if folds[holders[0]] != NO_FOLD and np.ptp(folds[holders]) == 0:
                folds[holders[0]] = (folds[holders[0]] + 1) % count
        return folds[self._units]

    def _shuffled_by_stratum(self, rng: np.random.Generator) -> Ints:
        order = rng.permutation(len(self))
        return order[np.argsort(self._strata[order], kind="stable")]

    def _without_last_of_rare_classes(self, order: Ints) -> Ints:
        """Keep a unit of each scarce class for training, so that luck cannot fail a split."""
        units_per_class = np.bincount(self._pair_classes)
        last = np.zeros(len(units_per_class), np.intp)
        np.maximum.at(last, self._pair_classes, np.argsort(order)[self._pair_units])
        scarce = (units_per_class > 0) & (self._grouped | (units_per_class < _FEW_UNITS))
        return np.delete(order, last[scarce])
