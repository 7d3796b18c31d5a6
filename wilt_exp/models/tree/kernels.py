"""How the tree's Numba kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba.extending import register_jitable

from wilt_exp.arrays import Floats

F = TypeVar("F", bound=Callable[..., Any])


def inner(function: F) -> F:
    """For a helper that allocates nothing.

    Without this, Numba counts references to every array at every call, which takes most of a
    fit's time, and threads fight over the counters.
    """
    register_jitable(_nrt=False, forceinline=True, error_model="numpy")(function)
    return function


def kernel_input(x: Floats) -> Floats:
    """In C order and read-only: Numba would compile anew for each layout, and if it is writable."""
    view = np.ascontiguousarray(x).view()
    view.flags.writeable = False
    return view
