"""How a population lies in memory, for the kernel and for the code that fills it."""

from functools import partial

import numpy as np
from numba import njit

inlined = partial(njit, error_model="numpy", forceinline=True)
compiled = partial(njit, error_model="numpy")

HISTORY = 10
"""The pairs that L-BFGS remembers, as in SciPy."""
BLOCK_TILES = 12
"""Tiles that go forward and back together, so that their activations stay in the L1 cache."""

LOSSES = ("weighted_mse", "cross_entropy", "focal")
SQUARED_ERROR, CROSS_ENTROPY, FOCAL = range(3)
STOPS = (None, "max_epochs", "tolerance", "patience", "no_descent", "non_finite")
RUNNING, MAX_EPOCHS, TOLERANCE, PATIENCE, NO_DESCENT, NON_FINITE = range(6)

# A member's state is this many vectors of `size` floats. A vector of weights holds the hidden
# weights (hidden, inputs), the output weights (outputs, hidden), both biases, then zeros.
WEIGHTS, BEST, GRADIENT, PAIRS = range(4)
STATE_VECTORS = PAIRS + 2 * HISTORY

# A tile holds WIDTH rows: a vector for each input, then the class, then the row's weight divided
# by the number of rows. Rows that only fill the last tile weigh 0.
TILE_EXTRAS = 2

SETTINGS = {
    "inputs": np.int64,
    "hidden": np.int64,
    "outputs": np.int64,
    "size": np.int64,
    "train_at": np.int64,
    "train_tiles": np.int64,
    "val_at": np.int64,
    "val_tiles": np.int64,
    "loss": np.int64,
    "max_epochs": np.int64,
    "patience": np.int64,
    "gamma": np.float64,
    "l2": np.float64,
    "tolerance": np.float64,
}
MEMBER = np.dtype(
    [
        *SETTINGS.items(),
        ("state_at", np.int64),
        ("curves_at", np.int64),
        ("epoch", np.int64),
        ("best_epoch", np.int64),
        ("stop", np.int64),
        ("pairs", np.int64),
        ("objective", np.float64),
        ("hessian_scale", np.float32),
        ("rho", np.float32, (HISTORY,)),
    ],
    align=True,
)
