"""The testing analysis as tables and charts."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from wilt_exp.base.arrays import Json
from wilt_exp.base.charts import GREY, line, reference, vertical
from wilt_exp.base.elements import Cell, Chart, Element, Table, axes
from wilt_exp.evaluation.curves import ScoreCurves
from wilt_exp.evaluation.metrics import TITLES
from wilt_exp.record.findings import Outcome, Testing
from wilt_exp.views.class_colours import colours_by_class, plain_colours

SIDES = {"test": "test", "val": "validation", "train": "training"}
_UNIT = {"range": [-0.02, 1.02]}
_DIAGONAL = reference([0, 1], [0, 1])
_MOST_MATRIX_CLASSES = 30
_POOLED = {"other classes": GREY, "the true class": "#1d2733"}
"""These bars hold several classes, so they take the colour of none."""


def testing_tables(outcome: Outcome, classes: Sequence[str]) -> list[Table]:
    testing, is_map = outcome.testing, outcome.is_of_a_scene
    matrix = confusion_table(testing.confusion, classes, is_map=is_map)
    return [metric_table(testing, classes), *matrix, class_table(testing, classes, is_map=is_map)]


def metric_table(testing: Testing, classes: Sequence[str]) -> Table:
    titles = {}
    for name, title in TITLES.items():
        if name in testing.metrics:
            titles[name] = title
        if name == "sensitivity" and len(classes) == 2:
            titles |= {f"{own}.{classes[1]}": own for own in ("specificity", "precision")}
    rows: list[list[Cell]] = [
        [title, testing.metrics[name], *testing.interval[name]] for name, title in titles.items()
    ]
    rows.insert(
        1, [f"  baseline: always {testing.baseline_class}", testing.baseline_accuracy, "", ""]
    )
    units = f"{testing.groups:,} groups" if testing.groups else "rows"
    positive = f"The positive class is {classes[1]}. " if len(classes) == 2 else ""
    note = f"{positive}Intervals resample the {units}."
    return Table("Metrics", ["", "value", "95% from", "to"], rows, note)


def confusion_table(
    matrix: Sequence[Sequence[int]], classes: Sequence[str], *, is_map: bool = False
) -> list[Table]:
    """None for so many classes that nobody could read it."""
    if len(classes) > _MOST_MATRIX_CLASSES:
        return []
    rows: list[list[Cell]] = [[name, *counts] for name, counts in zip(classes, matrix, strict=True)]
    title = "Error matrix" if is_map else "Confusion matrix"
    return [Table(title, ["actual \\ predicted", *classes], rows, shaded=True)]


def class_table(testing: Testing, classes: Sequence[str], *, is_map: bool) -> Table:
    rows: list[list[Cell]] = [
        [
            name,
            sum(counts),
            testing.metrics[f"recall.{name}"],
            *testing.interval[f"recall.{name}"],
            *(testing.metrics[f"{own}.{name}"] for own in ("precision", "specificity", "f1")),
        ]
        if sum(counts)
        else [name, 0, "not evaluated", *[""] * 5]
        for name, counts in zip(classes, testing.confusion, strict=True)
    ]
    recall, precision = (
        ("producer's accuracy", "user's accuracy") if is_map else ("recall", "precision")
    )
    columns = ["class", "rows", recall, "95% from", "to", precision, "specificity", "F1"]
    return Table("By class", columns, rows)


def score_charts(outcome: Outcome, classes: Sequence[str]) -> list[Element]:
    """Each class against the rest; of two classes, the positive one."""
    curves, colours = outcome.testing.curves, colours_by_class(outcome, classes)
    if not curves:
        return []
    flagged = "share of rows, highest scores first"
    precision = _lines(curves, colours, lambda own: (own.recall, own.precision))
    gain = _lines(curves, colours, lambda own: ([0, *own.flagged], [0, *own.recall]))
    lift = _lines(curves, colours, lambda own: (own.flagged, own.lift))
    reliability = _lines(
        curves, colours, lambda own: (own.mean_score, own.observed_share), markers=True
    )
    level = reference([0, 1], [1, 1])
    return [
        roc_chart(curves, colours),
        _chart("Precision and recall", precision, "recall", "precision"),
        _chart("Cumulative gain", [_DIAGONAL, *gain], flagged, "share of the class found"),
        _chart("Lift", [level, *lift], flagged, "lift", {"rangemode": "tozero"}),
        _histogram(outcome.testing, classes, colours),
        _chart("Reliability", [_DIAGONAL, *reliability], "mean score", "observed share"),
    ]


def roc_chart(curves: Mapping[str, ScoreCurves], colours: Mapping[str, str] | None = None) -> Chart:
    colours = colours or dict(zip(curves, plain_colours(len(curves)), strict=True))
    traces = _lines(curves, colours, lambda own: ([0, *own.false_alarms], [0, *own.recall]))
    return _chart("ROC", [_DIAGONAL, *traces], "false alarm rate", "recall")


def _lines(
    curves: Mapping[str, ScoreCurves],
    colours: Mapping[str, str],
    points: Callable[[ScoreCurves], tuple[object, object]],
    *,
    markers: bool = False,
) -> list[Json]:
    return [
        line(name, *points(own), colours[name], markers=markers) | {"connectgaps": True}
        for name, own in curves.items()
    ]


def _chart(title: str, traces: list[Json], x: str, y: str, y_range: Json = _UNIT) -> Chart:
    names_classes = sum(bool(trace["name"]) for trace in traces) > 1
    return Chart(
        title, traces, axes(x, y, xaxis=_UNIT, yaxis=y_range) | {"showlegend": names_classes}
    )


def _histogram(testing: Testing, classes: Sequence[str], colours: Mapping[str, str]) -> Chart:
    curves, binary = testing.curves.values(), len(classes) == 2
    sides = {name: colours[name] for name in classes} if binary else _POOLED
    histograms = [c.histogram_others for c in curves], [c.histogram_own for c in curves]
    bars = [
        line(name, np.arange(0.025, 1, 0.05), np.sum(counts, axis=0), hue)
        | {"type": "bar", "marker": {"color": hue}}
        for (name, hue), counts in zip(sides.items(), histograms, strict=True)
    ]
    layout = axes(
        f"score of {classes[1]}" if binary else "score",
        "rows",
        xaxis=_UNIT,
        yaxis={} if binary else {"type": "log"},
    )
    threshold = {"shapes": [vertical(testing.threshold, " threshold")]} if binary else {}
    return Chart("Scores", bars, layout | threshold)
