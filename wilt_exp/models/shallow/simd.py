"""A vector of float32 for Numba, with raw pointers and a lock.

Numba's own loops leave vectorising, and so the order of sums, to LLVM's judgement, and count
references on every array. With explicit vectors the kernel is several times faster, and each sum
has one order. LLVM splits the vector to fit the CPU's registers.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 32
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(ir.IntType(32), WIDTH)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


_LANES = _LanesType()


def _lanewise(emit: Callable[..., Any], result: Any = _LANES) -> Callable[..., Any]:
    """The typing and code of an operation on vectors; a number stands for a vector of it."""

    def typed(*kinds: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def vector(value: Any, kind: Any) -> Any:
                if kind == _LANES:
                    return value
                number = context.cast(builder, value, kind, types.float32)
                first = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
                return builder.shuffle_vector(first, first, _INTS(None))

            return emit(builder, *map(vector, values, kinds))

        return result(*kinds), generate

    return typed


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
        return builder.call(function, vectors)

    return emit


def _emit_total(builder: Any, vector: Any) -> Any:
    width = WIDTH
    while width > 1:
        width //= 2
        index = ir.VectorType(ir.IntType(32), width)
        halves = (index(list(range(start, start + width))) for start in (0, width))
        vector = builder.fadd(*(builder.shuffle_vector(vector, vector, half) for half in halves))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _emit_two_to(builder: Any, power: Any) -> Any:
    biased = builder.add(builder.fptosi(power, _INTS), _INTS([_EXPONENT_BIAS] * WIDTH))
    return builder.bitcast(builder.shl(biased, _INTS([_MANTISSA_BITS] * WIDTH)), _FLOATS)


def _emit_exponent(builder: Any, vector: Any) -> Any:
    biased = builder.lshr(builder.bitcast(vector, _INTS), _INTS([_MANTISSA_BITS] * WIDTH))
    return builder.sitofp(builder.sub(biased, _INTS([_EXPONENT_BIAS] * WIDTH)), _FLOATS)


def _emit_if_less(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)


def _unary(emit: Callable[..., Any], result: Any = _LANES) -> Any:
    return intrinsic(lambda typing, a: _lanewise(emit, result)(a))


splat = _unary(lambda builder, vector: vector)
total = _unary(_emit_total, types.float32)
rounded = _unary(_llvm("rint"))
magnitude = _unary(_llvm("fabs"))
two_to = _unary(_emit_two_to)
exponent = _unary(_emit_exponent)
multiply_add = intrinsic(lambda typing, a, b, c: _lanewise(_llvm("fmuladd"))(a, b, c))
if_less = intrinsic(lambda typing, a, b, c, d: _lanewise(_emit_if_less)(a, b, c, d))


def _define_operator(function: Any, instruction: str) -> None:
    typed = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b))
    operation = intrinsic(lambda typing, a, b: typed(a, b))
    overload(function)(lambda a, b: (lambda a, b: operation(a, b)) if _LANES in (a, b) else None)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@intrinsic
def address(typing: Any, array: Any) -> Any:
    """A pointer to an array's first item. The caller keeps the array alive."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), generate


@intrinsic
def shifted(typing: Any, pointer: Any, items: Any) -> Any:
    return pointer(pointer, types.intp), lambda context, builder, _, v: builder.gep(v[0], [v[1]])


def _vector_at(builder: Any, pointer: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), _FLOATS.as_pointer())


@intrinsic
def load(typing: Any, pointer: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_vector_at(builder, *values), align=4, typ=_FLOATS)

    return _LANES(pointer, types.intp), generate


@intrinsic
def store(typing: Any, pointer: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _vector_at(builder, *values[:2]), align=4)

    return types.void(pointer, types.intp, _LANES), generate


@intrinsic
def exchange(typing: Any, pointer: Any, value: Any) -> Any:
    """Atomically store a value and return the one that was there."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("xchg", values[0], values[1], "acq_rel")

    return pointer.dtype(pointer, pointer.dtype), generate
