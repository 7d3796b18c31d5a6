"""How the tree's Numba kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

from wilt_exp.base.arrays import Array, Floats

F = TypeVar("F", bound=Callable[..., Any])

AHEAD = 24
"""How many steps ahead a loop over scattered cases asks for their data."""
_FOR_READING, _INTO_EVERY_CACHE, _AS_DATA = 0, 3, 1


def inner(function: F) -> F:
    """For a helper that allocates nothing, and returns no array.

    Without this, Numba counts references to every array at every call, which takes most of a
    fit's time, and threads fight over the counters.
    """
    register_jitable(_nrt=False, forceinline=True, error_model="numpy")(function)
    return function


@inner
def signed(number: np.uint64) -> int:
    """Numba's `int` leaves it unsigned, and then makes a float of its sum with a signed number."""
    return np.int64(number)  # type: ignore[return-value]


@inner
def prefetch(array: Array, item: int) -> None:
    """Start loading an item, counted flat, so that a later read need not wait for memory."""
    _prefetch_address(array.ctypes.data + np.uint64(item) * np.uint64(array.itemsize))


@intrinsic
def _prefetch_address(typing_context: Any, address: Any = None) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        hints = [flag(hint) for hint in (_FOR_READING, _INTO_EVERY_CACHE, _AS_DATA)]
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [builder.inttoptr(arguments[0], pointer), *hints])
        return context.get_dummy_value()

    return types.void(address), generate


def kernel_input(x: Array) -> Array:
    """In C order and read-only: Numba would compile anew for each layout, and if it is writable."""
    view = np.ascontiguousarray(x).view()
    view.flags.writeable = False
    return view


def float32_input(x: Floats) -> Floats:
    """A value past float32's range becomes infinite, and so stays on its side of any threshold."""
    with np.errstate(over="ignore"):
        return kernel_input(x.astype(np.float32, order="C", copy=False))


@intrinsic
def lowest_bit(typing_context: Any, word: Any = None) -> Any:
    """The place of the lowest bit that is set in a uint64 other than 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.uint64(types.uint64), generate
