"""What a record has to say, in order. The terminal, the report and W&B all draw from here."""

from dataclasses import dataclass

from wilt_exp.base.arrays import Json
from wilt_exp.base.charts import bar_chart
from wilt_exp.base.elements import Cell, Element, Table, Text, restored
from wilt_exp.record.record import Record
from wilt_exp.views.learning import epoch_elements, learning_charts
from wilt_exp.views.paired import interval_text
from wilt_exp.views.testing import SIDES, score_charts, testing_tables

_MOST_BARS = 20
_MOST_COMPONENTS = 8


@dataclass(frozen=True)
class Part:
    heading: str
    elements: list[Element]


def headline(record: Record) -> str:
    data, size = record.summary["data"], record.summary["model"]
    if record.summary["study"] != "grid" or len(record.arm_configs) > 1:
        kind = record.summary["study"].replace("_", " ")
        return f"{data['name']} · {kind} study of {record.summary['trials']:,} fits"
    family = record.arm_configs[record.summary["kept"]["arm"]]["model"]
    counts = ", ".join(
        f"{count:,} {name}" if name.endswith("s") else f"{name} {count:,}"
        for name, count in size.items()
    )
    return f"{data['name']} · {family.get('_target_') or family['family']} ({counts})"


def answer(record: Record) -> list[str]:
    """The study's own sentences, and the kept model's result unless they hold a mean already."""
    testing, sentences = record.analysis["testing"], list(record.analysis["answer"])
    if failed := record.summary["failed"]:
        sentences.append(f"{failed:,} trials failed and are left out.")
    if testing["repeat"] is not None:
        return sentences
    low, high = testing["interval"]["accuracy"]
    rows = f"{testing['rows']:,} {SIDES[testing['side']]} rows"
    pooled = f", pooled over {testing['folds']} folds" if testing["folds"] > 1 else ""
    return [
        *sentences,
        f"{'The selected model has an accuracy of' if sentences else 'Accuracy is'} "
        f"{testing['metrics']['accuracy']:.3f} ({interval_text(low, high)}) on {rows}"
        f"{pooled}; always answering {testing['baseline']['class']} gives "
        f"{testing['baseline']['accuracy']:.3f}.",
    ]


def data_elements(record: Record) -> list[Element]:
    data, analysis = record.summary["data"], record.analysis
    sides = f"{data['train']:,} train, {data['val']:,} validation, {data['test']:,} test"
    if "folds" in data:
        tested = f"{data['test']:,} tested over {data['folds']} folds"
        sides = f"{tested}, then {data['train']:,} to fit the kept model"
    sentences = [f"{data['rows']:,} rows: {sides} ({data['split']} split).", *analysis["remarks"]]
    if analysis["flagged"]:
        counts = list(analysis["flagged"].items())
        listed = (
            counts
            if len(counts) <= _MOST_BARS
            else sorted(counts, key=lambda own: -own[1])[:_MOST_BARS]
        )
        outside = ", ".join(f"{name} {count:,}" for name, count in listed)
        sentences.append(
            f"Cleaning removed {data['removed']:,} rows. Values outside the fences: {outside}."
        )
    if set(data["class_weights"].values()) != {1}:
        weights = ", ".join(
            f"{name} {value:.4f}"
            for name, value in list(data["class_weights"].items())[:_MOST_BARS]
        )
        sentences.append(f"Class weights: {weights}.")
    return [Text(sentence) for sentence in (*sentences, *_decision(record))]


def study_elements(record: Record) -> list[Element]:
    return [restored(element) for element in record.analysis["blocks"]]


def loading_elements(record: Record) -> list[Element]:
    loadings = record.analysis["loadings"]
    if loadings is None:
        return []
    rows: list[list[Cell]] = [
        [name, *weights[:_MOST_COMPONENTS]]
        for name, weights in zip(loadings["inputs"], loadings["weights"], strict=True)
    ]
    inputs = "signed log1p of the inputs" if loadings["log"] else "inputs"
    note = f"A component is the sum of these weights times the standardised {inputs}."
    return [
        Table(
            "Component loadings", ["input", *loadings["components"][:_MOST_COMPONENTS]], rows, note
        )
    ]


def testing_heading(testing: Json) -> str:
    whose = " of the first split" if testing["repeat"] is not None else ""
    return f"On the {testing['rows']:,} {SIDES[testing['side']]} rows{whose}"


def parts(record: Record) -> list[Part]:
    """The whole page below the answer, but for the table of trials."""
    analysis, testing = record.analysis, record.analysis["testing"]
    every = [
        Part("The study", study_elements(record)),
        Part("Training", [*learning_charts(record), *epoch_elements(record)]),
        Part("The scene", _scene(analysis["source"])),
        Part(
            testing_heading(testing),
            [
                *testing_tables(analysis),
                *score_charts(analysis),
                *_importance(analysis),
                *_mistakes(testing),
            ],
        ),
        Part("The model", [*_tree(analysis["model"]), *loading_elements(record)]),
        Part("The data", data_elements(record)),
    ]
    return [part for part in every if part.elements]


def _decision(record: Record) -> list[str]:
    decision, classes = record.summary["decision"], record.analysis["classes"]
    adjusted = (decision["slope"], decision["intercept"]) != (1, 0)
    if not adjusted and decision["threshold"] == 0.5:
        return []
    score = (
        "calibrated probability"
        if decision["calibrated"]
        else "adjusted score"
        if adjusted
        else "score"
    )
    return [f"A row is {classes[1]} when its {score} reaches {decision['threshold']:.4g}."]


def _importance(analysis: Json) -> list[Element]:
    largest = sorted(analysis["importance"].items(), key=lambda own: -own[1])[:_MOST_BARS]
    note = "Correlated inputs stand in for each other, so each can look less needed than it is."
    chart = bar_chart(
        "Permutation importance", dict(largest), "fall in balanced accuracy when shuffled", note
    )
    return [chart] if largest else []


def _mistakes(testing: Json) -> list[Element]:
    mistakes = testing["mistakes"]
    if not mistakes:
        return []
    rows = [
        [own["row"], *own["ids"].values(), own["actual"], own["predicted"], own["score"]]
        for own in mistakes
    ]
    return [
        Table(
            "The worst mistakes",
            ["row", *mistakes[0]["ids"], "actual", "predicted", "score of actual"],
            rows,
        )
    ]


def _scene(source: Json) -> list[Element]:
    if "scene" not in source:
        return []
    from wilt_exp.views.scene_view import scene_elements

    return scene_elements(source)


def _tree(model: Json) -> list[Element]:
    if "tree" not in model:
        return []
    from wilt_exp.base.elements import Html
    from wilt_exp.views.tree_view import tree_html

    return [Html("The tree", tree_html(model["tree"]))]
