"""Principal and canonical discriminant axes of standardised columns."""

import numpy as np

from wilt_exp.base.arrays import Floats, Ints

_NEGLIGIBLE_VARIANCE = 1e-10


def principal_components(x: Floats, *, whiten: bool) -> Floats:
    """(columns, components), by falling variance. Directions without variance are left out."""
    variances, axes = _spectrum(x)
    kept = max(1, int(np.sum(variances > _NEGLIGIBLE_VARIANCE * variances[0])))
    variances, axes = variances[:kept], _oriented(axes[:, :kept])
    return axes / np.sqrt(np.maximum(variances, _NEGLIGIBLE_VARIANCE)) if whiten else axes


def canonical_components(x: Floats, y: Ints) -> Floats:
    """(columns, at most classes - 1): the axes with most variance between the classes.

    After whitening, the total covariance is the identity, so the leading directions of the class
    means are Fisher's. This needs no inverse of the within-class covariance, which may be singular.
    """
    whitening = principal_components(x, whiten=True)
    present = np.unique(y)
    means = np.stack([x[y == c].sum(axis=0) / np.sqrt(np.sum(y == c)) for c in present])
    _, _, directions = np.linalg.svd(means @ whitening, full_matrices=False)
    return _oriented(whitening @ directions[: max(1, len(present) - 1)].T)


def _spectrum(x: Floats) -> tuple[Floats, Floats]:
    """Variances, falling, and their axes. The cost is cubic in the shorter side of `x`."""
    rows, columns = x.shape
    if columns > rows:
        axes, singular_values, _ = np.linalg.svd(x.T, full_matrices=False)
        return singular_values**2 / rows, axes
    variances, axes = np.linalg.eigh(x.T @ x / rows)
    return variances[::-1], axes[:, ::-1]


def _oriented(axes: Floats) -> Floats:
    """Make each axis's largest loading positive: the solver's own signs are arbitrary."""
    largest = axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])]
    return axes * np.where(largest < 0, -1, 1)
