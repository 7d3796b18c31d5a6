"""Building an ONNX graph one operator at a time."""

from typing import Any, TypeAlias

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from wilt_exp.base.arrays import Array

ML_DOMAIN = "ai.onnx.ml"

Operand: TypeAlias = str | float | list[int] | Array
"""The name of an earlier result, or a constant."""


class Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *operands: Operand, out: str = "", **attributes: Any) -> str:
        """Add an operator, and return the name of its result."""
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        result = out or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [result], **attributes))
        return result

    def columns(self, matrix: str, places: Operand) -> str:
        return self("Gather", matrix, places, axis=1)

    def side_by_side(self, *matrices: str) -> str:
        return self("Concat", *matrices, axis=1)

    def as_double(self, values: Operand) -> str:
        return self("Cast", values, to=TensorProto.DOUBLE)

    def _constant(self, value: Operand) -> str:
        array, name = np.asarray(value), f"constant_{len(self.constants)}"
        stored = array.astype(np.int64) if array.dtype.kind in "iu" else array
        self.constants.append(numpy_helper.from_array(stored, name))
        # Weights that were trained in float32 take half the room if they are stored so.
        return self.as_double(name) if array.dtype == np.float32 else name
