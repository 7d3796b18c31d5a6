"""Each class's covariance, shrunk by a given share or by as much as the training rows ask for.

The estimate has the two steps of Friedman's regularised discriminant analysis (1989). Both are
chosen by the likelihood of rows that are left out one at a time (Hoffbeck and Landgrebe, 1996).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wilt_exp.base.arrays import Floats, Ints

# Both are shares of the variance of all rows, or of the pooled one, in the same direction.
_NO_VARIANCE = 1e-10
_LEAST_VARIANCE = 1e-6
_DIAGONAL_SHARES = np.append(np.outer(10.0 ** np.arange(-8, 0), [1, 2, 5]).round(8), 1)
_POOLED_ROWS = 2.0 ** np.arange(-2, 15)
_BLOCK_ROWS = 2048


class Covariance(NamedTuple):
    variances: Floats
    """(directions,)"""
    axes: Floats
    """(directions, directions): the values of `x @ axes` are uncorrelated, with those variances.
    All classes' axes have the same determinant."""


@dataclass(frozen=True)
class Scatter:
    """Rows as their distances from their class's mean."""

    residuals: Floats
    """(rows, directions), sorted by class."""
    counts: Ints

    @classmethod
    def of(cls, x: Floats, y: Ints) -> Self:
        scatter = cls(x[np.argsort(y, kind="stable")], np.bincount(y))
        for rows in scatter.by_class():
            rows -= rows.mean(axis=0)
        return scatter

    def by_class(self) -> list[Floats]:
        return np.split(self.residuals, np.cumsum(self.counts)[:-1])

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.residuals) - len(self.counts)


def shrunk_by(share: float, scatter: Scatter) -> Iterator[Covariance]:
    """Towards the pooled covariance. The rows must be whitened."""
    pooled = scatter.residuals.T @ scatter.residuals / len(scatter.residuals)
    for residuals in scatter.by_class():
        rows, directions = residuals.shape
        own = residuals.T @ residuals / rows
        if np.linalg.eigvalsh(own)[0] > _NO_VARIANCE:
            yield Covariance(*np.linalg.eigh(own + share * (pooled - own)))
        else:
            # As if the class had one more row for each direction, spread like the other classes.
            least = directions / (rows + directions)
            variances, axes = np.linalg.eigh(own + max(share, least) * (pooled - own))
            # An input may be constant within every class.
            yield Covariance(np.maximum(variances, _LEAST_VARIANCE), axes)


@dataclass(frozen=True)
class Shrinkage:
    """For standardised rows, which may be rotated."""

    diagonal_share: float
    """How far the pooled covariance moves towards the identity."""
    pooled_rows: float
    """Each class counts as having this many more rows, spread like that matrix. So a small class
    is shrunk more than a large one, and all less as their rows grow."""

    @classmethod
    def estimated(cls, scatter: Scatter, unseen: int) -> Self:
        """`unseen` directions are missing from the rows only because the rows are too few."""
        diagonal = float(_DIAGONAL_SHARES[_diagonal_costs(scatter, unseen).argmin()])
        whitening = _pooled_whitening(scatter, diagonal)
        pooled_part = (1 - diagonal) / max(scatter.degrees_of_freedom, 1)
        costs = [_class_costs(own @ whitening, pooled_part, unseen) for own in scatter.by_class()]
        return cls(diagonal, float(_POOLED_ROWS[np.sum(costs, axis=0).argmin()]))

    def covariances(self, scatter: Scatter) -> Iterator[Covariance]:
        whitening = _pooled_whitening(scatter, self.diagonal_share)
        for residuals in scatter.by_class():
            squares, axes = _sums_of_squares(residuals @ whitening)
            added = max(self.pooled_rows, _fewest_added_rows(squares))
            yield Covariance((squares + added) / (len(residuals) - 1 + added), whitening @ axes)


def _sums_of_squares(residuals: Floats) -> tuple[Floats, Floats]:
    """Along the principal axes, rising; and those axes."""
    squares, axes = np.linalg.eigh(residuals.T @ residuals)
    return np.maximum(squares, 0), axes


def _fewest_added_rows(squares: Floats) -> int:
    """Where a class has no variance, its likelihood would grow without bound as fewer are added."""
    return len(squares) if squares[0] <= _NO_VARIANCE * max(squares[-1], 1) else 0


def _pooled_whitening(scatter: Scatter, diagonal: float) -> Floats:
    squares, axes = _sums_of_squares(scatter.residuals)
    return axes / np.sqrt((1 - diagonal) * squares / max(scatter.degrees_of_freedom, 1) + diagonal)


def _diagonal_costs(scatter: Scatter, unseen: int) -> Floats:
    """The cost of each of `_DIAGONAL_SHARES`, if all classes had the pooled covariance."""
    if scatter.degrees_of_freedom < 2:
        return -_DIAGONAL_SHARES  # No spread is left once a row is out, so the most is best.
    squares, axes = _sums_of_squares(scatter.residuals)
    weights = (1 - _DIAGONAL_SHARES) / (scatter.degrees_of_freedom - 1)
    variances = np.outer(weights, squares) + _DIAGONAL_SHARES[:, None]
    counts = np.repeat(scatter.counts, scatter.counts)
    # A class's only row has no mean to be compared with. The others are scaled to the variance
    # of a new row around the true mean, which allows for the error of a small class's mean.
    kept = counts > 1
    residuals = scatter.residuals[kept] @ axes * np.sqrt(counts / (counts - kept))[kept, None]
    costs = _left_out_costs(residuals, variances, weights)
    return costs + len(residuals) * unseen * np.log(_DIAGONAL_SHARES)


def _class_costs(residuals: Floats, pooled_part: float, unseen: int) -> Floats:
    """The cost of each of `_POOLED_ROWS` for one class, where the pooled covariance is the
    identity. `pooled_part` is the weight of one row in that covariance.
    """
    rows = len(residuals)
    if rows < 3:
        return np.zeros(len(_POOLED_ROWS))
    squares, axes = _sums_of_squares(residuals)
    added = np.maximum(_POOLED_ROWS, _fewest_added_rows(squares))
    divisors = rows - 2 + added
    costs = _left_out_costs(
        residuals @ axes * np.sqrt(rows / (rows - 1)),
        (squares + added[:, None]) / divisors[:, None],
        (1 + added * pooled_part) / divisors,
    )
    return costs + rows * unseen * np.log(added / divisors)


def _left_out_costs(residuals: Floats, variances: Floats, weights: Floats) -> Floats:
    """Minus twice the log likelihood, less a constant, for each of some candidates.

    Candidate k scores a row r under the covariance diag(variances[k]) - weights[k] r r', from
    which r is left out. The Sherman-Morrison formula and the matrix determinant lemma give its
    distance and determinant without a new decomposition.
    """
    costs, precisions = len(residuals) * np.log(variances).sum(axis=1), 1 / variances
    for start in range(0, len(residuals), _BLOCK_ROWS):
        distances = precisions @ np.square(residuals[start : start + _BLOCK_ROWS]).T
        # Only rounding can make it 0 or less.
        remaining = np.maximum(1 - weights[:, None] * distances, 1e-12)
        costs += (np.log(remaining) + distances / remaining).sum(axis=1)
    return costs
