"""The coefficients of a linear model, as tables for the report."""

import numpy as np

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.base.elements import Cell, Element, Table
from wilt_exp.data.features import Transform

_MOST_INPUTS, _MOST_CLASSES = 30, 12


def coefficient_tables(
    weights: Floats, biases: Floats, transform: Transform, classes: tuple[str, ...]
) -> list[Element]:
    """`weights` is (outputs, transformed columns), with one output for two classes."""
    names, weights = _on_inputs(weights, transform)
    outputs = classes[1:] if len(weights) == 1 else classes[:_MOST_CLASSES]
    # Left in their order unless some must go.
    listed: Ints = np.arange(len(names))
    if len(names) > _MOST_INPUTS:
        listed = np.argsort(-np.abs(weights).max(axis=0), kind="stable")[:_MOST_INPUTS]

    def rows(values: Floats) -> list[list[Cell]]:
        return [[names[place], *values[: len(outputs), place].tolist()] for place in listed]

    def note(step: str) -> str:
        change = f"the log odds of {classes[1]}" if len(weights) == 1 else "each class's logit"
        of = "the signed log1p of an input" if transform.log else "an input"
        sentences = [f"The change in {change} when {of} rises by one {step}."]
        if transform.categorical:
            sentences.append("A category's is for its presence.")
        if len(listed) < len(names):
            sentences.append(f"These are the {len(listed)} largest of {len(names):,}.")
        if len(outputs) < len(weights):
            sentences.append(f"These are the first {len(outputs)} of {len(classes):,} classes.")
        return " ".join(sentences)

    tables: list[Element] = []
    columns = ["input", *outputs]
    if transform.centre is not None and transform.scale is not None:
        title = "Coefficients per standard deviation"
        tables.append(Table(title, columns, rows(weights), note("standard deviation")))
        numeric, weights = slice(len(transform.numeric)), weights.copy()
        weights[:, numeric] /= transform.scale
        biases = biases - weights[:, numeric] @ transform.centre
    intercepts: list[Cell] = ["(intercept)", *biases[: len(outputs)].tolist()]
    per_unit = Table("Coefficients per unit", columns, [*rows(weights), intercepts], note("unit"))
    return [*tables, per_unit]


def _on_inputs(weights: Floats, transform: Transform) -> tuple[list[str], Floats]:
    """The names and weights of the numeric inputs, then of the categories; not of components."""
    names = [column.name for column in transform.outputs]
    if transform.projection is None:
        return names, weights
    count = transform.projection.shape[1]
    return (
        [*(transform.inputs[place].name for place in transform.numeric), *names[count:]],
        np.hstack([weights[:, :count] @ transform.projection.T, weights[:, count:]]),
    )
