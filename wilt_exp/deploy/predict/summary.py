"""What `predict` prints."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rich import box
from rich.table import Table

from wilt_exp.base.arrays import Floats
from wilt_exp.base.console import output
from wilt_exp.data.tables.matching import fills_remark
from wilt_exp.data.tables.spelling import counted, listing, printable
from wilt_exp.deploy.predict.counts import RowCounts
from wilt_exp.evaluation.metrics import TITLES
from wilt_exp.models.saved import Model

_COUNTED = ("accuracy", "balanced_accuracy", "macro_f1", "weighted_f1", "mcc", "kappa")
_RANKED = ("roc_auc", "average_precision", "brier")
_PER_CLASS = {"recall": "recall", "precision": "precision", "f1": "F1"}
_MAX_MATRIX_CLASSES = 8


def print_summary(model: Model, tally: RowCounts, path: Path) -> None:
    for line in (*tally.remarks, *_counts(model, tally, path)):
        output.print(line, soft_wrap=True)
    if tally.confusion.any():
        metrics = tally.metrics()
        for line in _overall(model, tally, metrics):
            output.print(line, soft_wrap=True)
        output.print(_by_class(model, tally, metrics))


def _counts(model: Model, tally: RowCounts, path: Path) -> Iterator[str]:
    rows = tally.rows
    shares = [f"{c} {n:,}" for c, n in zip(model.classes, tally.predicted, strict=True) if n]
    yield f"Wrote {counted(rows, 'row')} to {path}. Predicted: {listing(shares) or 'none'}."
    if blank := rows - int(tally.predicted.sum()):
        yield f"Given no class, for lack of any input: {counted(blank, 'row')}."
    if tally.fills_by_input.any():
        yield fills_remark(model.inputs, tally.fills_by_input)
    if tally.outside_rows:
        counts = tally.outside_by_input
        worst = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        names = listing([f"{model.inputs[index].name} ({counts[index]:,})" for index in worst], 5)
        yield (
            f"Outside the training range: {counted(tally.outside_rows, 'row')} "
            f"({tally.outside_rows / rows:.1%}), in {names}. See the column outside_range."
        )
    if tally.incomplete_rows:
        yield (
            f"With a missing value or unseen category: {counted(tally.incomplete_rows, 'row')}. "
            "See the column missing_inputs."
        )
    if tally.unknown_labels:
        yield (
            f"Left out of the metrics: {counted(tally.unknown_labels, 'row')} with a label other "
            f"than {listing(model.classes)}."
        )


def _overall(model: Model, tally: RowCounts, metrics: dict[str, Floats]) -> Iterator[str]:
    def figures(keys: tuple[str, ...]) -> str:
        return ", ".join(f"{TITLES[key]} {_figure(metrics[key])}" for key in keys)

    labelled, sampled = int(tally.confusion.sum()), len(tally.sample.y)
    yield f"\nAgainst {printable(model.frame.target)}, on {counted(labelled, 'labelled row')}:"
    yield f"  {figures(_COUNTED)}"
    yield f"  {figures(_RANKED)}" + (f" (a sample of {sampled:,})" if sampled < labelled else "")


def _by_class(model: Model, tally: RowCounts, metrics: dict[str, Floats]) -> Table:
    shown = model.classes if len(model.classes) <= _MAX_MATRIX_CLASSES else ()
    table = Table("class", box=box.SIMPLE_HEAD)
    for title in ("rows", *_PER_CLASS.values(), *(f"as {printable(label)}" for label in shown)):
        table.add_column(title, justify="right", overflow="fold")
    for index, (label, row) in enumerate(zip(model.classes, tally.confusion, strict=True)):
        figures = (_figure(metrics[key][index]) for key in _PER_CLASS)
        counts = (f"{count:,}" for count in row[: len(shown)])
        table.add_row(printable(label), f"{row.sum():,}", *figures, *counts)
    return table


def _figure(value: Floats) -> str:
    return "n/a" if np.isnan(value) else f"{value:.3f}"
