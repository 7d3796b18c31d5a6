"""tanh, exp and log on vectors, and sums over them, to float32 accuracy."""

import math
from typing import Any

from wilt_exp.models.shallow.layout import inlined
from wilt_exp.models.shallow.simd import (
    WIDTH,
    exponent,
    if_less,
    load,
    multiply_add,
    rounded,
    splat,
    store,
    total,
    two_to,
)

# A minimax fit of tanh(x) / x on [0, 9] by a ratio of quartics in x², highest power first.
# Its error is 2e-8.
_TANH_LIMIT = 9.0
_TANH_ABOVE = (1.333791206e-08, 2.059598358e-05, 3.494752470e-03, 1.338031267e-01, 1.0)
_TANH_BELOW = (7.769400065e-07, 3.284294779e-04, 2.587376975e-02, 4.671363009e-01, 1.0)
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(7, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(9, 0, -2))
_EXP_FLOOR = -30.0
"""Smaller results would soon become denormal numbers, which are slow on many CPUs."""
_LN2, _SQRT2 = math.log(2), math.sqrt(2)


@inlined()
def _polynomial(x: Any, coefficients: tuple[float, ...]) -> Any:
    result = splat(coefficients[0])
    for coefficient in coefficients[1:]:
        result = multiply_add(result, x, coefficient)
    return result


@inlined()
def at_least(x: Any, floor: Any) -> Any:
    """NaN stays NaN, so that a broken step is noticed."""
    return if_less(x, floor, floor, x)


@inlined()
def tanh(x: Any) -> Any:
    x = at_least(if_less(_TANH_LIMIT, x, _TANH_LIMIT, x), -_TANH_LIMIT)
    square = x * x
    return x * _polynomial(square, _TANH_ABOVE) / _polynomial(square, _TANH_BELOW)


@inlined()
def exp(x: Any) -> Any:
    """For x <= 0."""
    x = at_least(x, _EXP_FLOOR)
    power = rounded(x * (1 / _LN2))
    return _polynomial(multiply_add(power, -_LN2, x), _EXP_SERIES) * two_to(power)


@inlined()
def log(x: Any) -> Any:
    """For x > 0: x = 2^power * m with m near 1, and log m = 2 atanh((m - 1) / (m + 1))."""
    power = exponent(x * _SQRT2)
    near_one = x * two_to(0.0 - power)
    z = (near_one - 1.0) / (near_one + 1.0)
    return multiply_add(power, _LN2, z * _polynomial(z * z, _ATANH_SERIES))


@inlined()
def dot(a: Any, b: Any, size: int) -> Any:
    sums = splat(0.0)
    for at in range(0, size, WIDTH):
        sums = multiply_add(load(a, at), load(b, at), sums)
    return total(sums)


@inlined()
def add_scaled(result: Any, base: Any, factor: float, other: Any, size: int) -> None:
    for at in range(0, size, WIDTH):
        store(result, at, multiply_add(factor, load(other, at), load(base, at)))


@inlined()
def copy_scaled(result: Any, factor: float, source: Any, size: int) -> None:
    for at in range(0, size, WIDTH):
        store(result, at, load(source, at) * factor)
