"""A transform as operators."""

import numpy as np

from wilt_exp.data.features import Transform
from wilt_exp.deploy.export.onnx.graph import Graph


def add_transform(graph: Graph, x: str, transform: Transform) -> str:
    parts = (
        [_numeric(graph, graph.columns(x, transform.numeric), transform)]
        if transform.numeric
        else []
    )
    for place in transform.categorical:
        codes = graph.columns(x, [place])
        known = np.arange(len(transform.inputs[place].categories or ()), dtype=float)
        parts.append(graph.as_double(graph("Equal", codes, known)) if transform.dense else codes)
    joined = graph.side_by_side(*parts)
    if not transform.in_place:
        return joined
    return graph.columns(joined, np.argsort(transform.numeric + transform.categorical))


def _numeric(graph: Graph, values: str, transform: Transform) -> str:
    if transform.log:
        values = graph("Mul", graph("Sign", values), _log1p(graph, graph("Abs", values)))
    if transform.floor is not None and transform.ceiling is not None:
        # Runtimes differ in what Min and Max make of NaN.
        values = graph("Where", graph("Less", values, transform.floor), transform.floor, values)
        above = graph("Greater", values, transform.ceiling)
        values = graph("Where", above, transform.ceiling, values)
    if transform.fill is not None:
        values = graph("Where", graph("IsNaN", values), transform.fill, values)
    if transform.centre is not None and transform.scale is not None:
        values = graph("Div", graph("Sub", values, transform.centre), transform.scale)
    if transform.projection is not None:
        values = graph("MatMul", values, transform.projection)
    return values


def _log1p(graph: Graph, values: str) -> str:
    """ONNX has only Log. The second term gives back the digits that the sum rounds away."""
    total = graph("Add", values, 1.0)
    lost = graph("Sub", values, graph("Sub", total, 1.0))
    return graph("Add", graph("Log", total), graph("Div", lost, total))
