"""The testing analysis as tables and charts."""

import numpy as np

from wilt_exp.base.arrays import Json
from wilt_exp.base.charts import GREY, line, reference, vertical
from wilt_exp.base.elements import Cell, Chart, Element, Table, axes, colour
from wilt_exp.evaluation.metrics import TITLES

SIDES = {"test": "test", "val": "validation", "train": "training"}
_UNIT = {"range": [-0.02, 1.02]}
_MOST_MATRIX_CLASSES = 30


def testing_tables(analysis: Json) -> list[Element]:
    tables = [metric_table(analysis), confusion_table(analysis), class_table(analysis)]
    return [table for table in tables if table]


def metric_table(analysis: Json) -> Table:
    testing, classes = analysis["testing"], analysis["classes"]
    metrics, intervals = testing["metrics"], testing["interval"]
    rows: list[list[Cell]] = [
        [title, metrics[name], *intervals[name]]
        for name, title in TITLES.items()
        if name in metrics
    ]
    rows.insert(
        1,
        [
            f"  baseline: always {testing['baseline']['class']}",
            testing["baseline"]["accuracy"],
            "",
            "",
        ],
    )
    if len(classes) == 2:
        positive = classes[1]
        rows[4:4] = [
            [name, metrics[name][positive], *intervals[name][positive]]
            for name in ("specificity", "precision")
        ]
    units = f"{testing['groups']:,} groups" if testing["groups"] else "rows"
    note = (
        f"The positive class is {classes[1]}. " if len(classes) == 2 else ""
    ) + f"Intervals resample the {units}."
    return Table("Metrics", ["", "value", "95% from", "to"], rows, note)


def confusion_table(analysis: Json) -> Table | None:
    classes, matrix = analysis["classes"], analysis["testing"]["confusion"]
    if len(classes) > _MOST_MATRIX_CLASSES:
        return None
    rows = [[name, *counts] for name, counts in zip(classes, matrix, strict=True)]
    title = "Error matrix" if "scene" in analysis["source"] else "Confusion matrix"
    return Table(title, ["actual \\ predicted", *classes], rows, shaded=True)


def class_table(analysis: Json) -> Table:
    testing, is_map = analysis["testing"], "scene" in analysis["source"]
    metrics, recalls = testing["metrics"], testing["interval"]["recall"]
    rows: list[list[Cell]] = [
        [
            name,
            sum(counts),
            metrics["recall"][name],
            *recalls[name],
            *(metrics[m][name] for m in ("precision", "specificity", "f1")),
        ]
        if sum(counts)
        else [name, 0, "not evaluated", *[""] * 5]
        for name, counts in zip(analysis["classes"], testing["confusion"], strict=True)
    ]
    recall, precision = (
        ("producer's accuracy", "user's accuracy") if is_map else ("recall", "precision")
    )
    return Table(
        "By class",
        ["class", "rows", recall, "95% from", "to", precision, "specificity", "F1"],
        rows,
    )


def score_charts(analysis: Json) -> list[Element]:
    """Each class against the rest; of two classes, the positive one."""
    curves = analysis["testing"]["curves"]
    if not curves:
        return []
    hues = {name: colour(n) for n, name in enumerate(curves)}

    def lines(x: str, y: str, start: tuple[int, ...] = (), markers: bool = False) -> list[Json]:
        return [
            line(name, [*start, *own[x]], [*start, *own[y]], hues[name], markers=markers)
            | {"connectgaps": True}
            for name, own in curves.items()
        ]

    legend = {"showlegend": len(analysis["classes"]) > 2}

    def chart(title: str, traces: list[Json], x: str, y: str, y_range: Json = _UNIT) -> Chart:
        return Chart(title, traces, axes(x, y, xaxis=_UNIT, yaxis=y_range) | legend)

    diagonal, flagged = reference([0, 1], [0, 1]), "share of rows, highest scores first"
    return [
        chart(
            "ROC", [diagonal, *lines("false_alarms", "recall", (0,))], "false alarm rate", "recall"
        ),
        chart("Precision and recall", lines("recall", "precision"), "recall", "precision"),
        chart(
            "Cumulative gain",
            [diagonal, *lines("flagged", "recall", (0,))],
            flagged,
            "share of the class found",
        ),
        chart(
            "Lift",
            [reference([0, 1], [1, 1]), *lines("flagged", "lift")],
            flagged,
            "lift",
            {"rangemode": "tozero"},
        ),
        _histogram(analysis),
        chart(
            "Reliability",
            [diagonal, *lines("mean_score", "observed_share", markers=True)],
            "mean score",
            "observed share",
        ),
    ]


def _histogram(analysis: Json) -> Chart:
    curves, classes = analysis["testing"]["curves"], analysis["classes"]
    binary = len(classes) == 2
    names = {
        "histogram_others": classes[0] if binary else "other classes",
        "histogram_own": classes[1] if binary else "the true class",
    }
    bars = [
        line(
            name,
            np.arange(0.025, 1, 0.05),
            np.sum([own[key] for own in curves.values()], axis=0),
            hue,
        )
        | {"type": "bar", "marker": {"color": hue}}
        for (key, name), hue in zip(names.items(), (GREY, colour(0)), strict=True)
    ]
    layout = axes(
        f"score of {classes[1]}" if binary else "score",
        "rows",
        xaxis=_UNIT,
        yaxis={} if binary else {"type": "log"},
    )
    threshold = (
        {"shapes": [vertical(analysis["testing"]["threshold"], " threshold")]} if binary else {}
    )
    return Chart("Scores", bars, layout | threshold)
