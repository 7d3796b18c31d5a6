"""The kept model's training and validation curves."""

from collections.abc import Mapping, Sequence

import numpy as np

from wilt_exp.base.arrays import Floats, Json
from wilt_exp.base.charts import line, vertical
from wilt_exp.base.elements import Cell, Chart, Element, Table, Text, axes, colour
from wilt_exp.record.record import Record

Curves = Mapping[str, Floats]

_SIDES = {"train/loss": "training", "val/loss": "validation"}
_MOST_EPOCHS = 500
_MOST_LOGGED = 24
_MEASURED = (*_SIDES, "val/accuracy", "val/macro_f1")
_STOPS = {
    "max_epochs": "it reached trainer.max_epochs",
    "tolerance": "the loss fell by less than optimizer.tolerance",
    "patience": "no better epoch came within trainer.patience",
    "no_descent": "no step lowered the loss",
    "non_finite": "a step was not finite, so the last good point was kept",
    "max_steps": "it reached trainer.max_steps or trainer.fast_dev_run",
    "max_time": "it reached trainer.max_time",
    "callback": "a callback, such as EarlyStopping, or the module asked for it",
    "pruned": "the search pruned it",
}


def learning_charts(record: Record) -> list[Element]:
    curves, kept = record.trial_curves, record.kept.best_trial
    charts: list[Element] = []
    if kept and kept.number in curves:
        own, best = curves[kept.number], kept.best_epoch or 0
        mark = {"shapes": [vertical(best, f" best epoch, {best}")]} if _has(own, "val/loss") else {}
        title = "Loss by epoch" if len(curves) == 1 else f"The kept model, trial {kept.number}"
        charts.append(
            Chart(title, _losses(own), axes("epoch", "loss", yaxis={"rangemode": "tozero"}) | mark)
        )
        if _has(own, "val/macro_f1"):
            traces = [_trace(own, "val/macro_f1", "validation", colour(1))]
            charts.append(Chart("Macro F1 by epoch", traces, axes("epoch", "macro F1") | mark))
        charts += _logged_charts(own, mark)
    return charts


def epoch_elements(record: Record) -> list[Element]:
    trial = record.kept.best_trial
    if trial is None or not trial.best:
        return []
    names = [name for name in (*_SIDES, "val/macro_f1") if name in trial.best]
    rows: list[list[Cell]] = [
        ["best (kept)", trial.best_epoch, *(trial.best[name] for name in names)],
        ["last", trial.epochs, *(trial.last[name] for name in names)],
    ]
    note = f"It stopped because {_STOPS[trial.stop]}." if trial.stop in _STOPS else ""
    return [Table("The kept model's epochs", ["", "epoch", *names], rows, note)]


def aligned(curves: Sequence[Floats]) -> tuple[Floats, Floats]:
    """(epochs,) and (curves, epochs), thinned if long. An ended curve keeps its last value."""
    longest = max(map(len, curves))
    epochs = np.unique(np.linspace(0, longest - 1, min(longest, _MOST_EPOCHS)).round().astype(int))
    return epochs, np.array([curve.take(epochs, mode="clip") for curve in curves])


def _logged_charts(curves: Curves, mark: Json) -> list[Element]:
    """What a module or a callback logged, at the epochs in which it did."""
    known = {name: np.flatnonzero(~np.isnan(values)) for name, values in curves.items()}
    names = [name for name, epochs in known.items() if len(epochs) and name not in _MEASURED]
    charts: list[Element] = []
    for name in names[:_MOST_LOGGED]:
        epochs = known[name][:: len(known[name]) // _MOST_EPOCHS + 1]
        trace = line(name, epochs, curves[name][epochs], colour(2), markers=len(epochs) == 1)
        charts.append(Chart(f"{name} by epoch", [trace], axes("epoch", name) | mark))
    if left := names[_MOST_LOGGED:]:
        charts.append(Text(f"curves.parquet has {len(left):,} more logged curves."))
    return charts


def _has(curves: Curves, name: str) -> bool:
    return name in curves and not np.isnan(curves[name][-1])


def _trace(curves: Curves, name: str, title: str, hue: str) -> Json:
    epochs, (values,) = aligned([curves[name]])
    return line(title, epochs, values, hue) | {"connectgaps": True}


def _losses(curves: Curves) -> list[Json]:
    sides = enumerate(_SIDES.items())
    return [
        _trace(curves, name, side, colour(n)) for n, (name, side) in sides if _has(curves, name)
    ]
