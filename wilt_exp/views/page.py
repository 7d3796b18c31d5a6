"""What a record has to say, in order. The terminal, the report and W&B all draw from here."""

from collections.abc import Mapping

from wilt_exp.base.elements import Element, Text
from wilt_exp.record.findings import Part, Testing
from wilt_exp.record.record import Record
from wilt_exp.views.class_colours import coloured_parts
from wilt_exp.views.learning import epoch_elements, learning_charts
from wilt_exp.views.method import method_part
from wilt_exp.views.paired import interval_text
from wilt_exp.views.scene_view import with_scene_details
from wilt_exp.views.testing import SIDES, score_charts, testing_tables
from wilt_exp.views.trial_part import trial_part

_MOST_LISTED = 20


def headline(record: Record) -> str:
    model, configs = record.kept.model, record.findings.sweep.configs
    if record.outcome.study != "grid" or len(configs) > 1:
        kind = record.outcome.study.rpartition(".")[2].replace("_", " ")
        return f"{model.data.name} · {kind} study of {len(record.trial_table.rows):,} fits"
    section = configs[0]["model"]
    family = section.get("_target_") or section["family"]
    return f"{model.data.name} · {family} ({size_text(model.size)})"


def size_text(size: Mapping[str, int]) -> str:
    return ", ".join(
        f"{count:,} {name}" if name.endswith("s") else f"{name} {count:,}"
        for name, count in size.items()
    )


def answer(record: Record) -> list[str]:
    """The study's own sentences, and the kept model's result unless they hold a mean already."""
    testing, sentences = record.outcome.testing, list(record.outcome.answer)
    if failed := sum(len(own.trials) for own in record.results if own.status == "failed"):
        sentences.append(f"{failed:,} trials failed and are left out.")
    if testing.repeat is not None:
        return sentences
    rows = f"{testing.rows:,} {SIDES[testing.side]} rows"
    pooled = f", pooled over {testing.folds} folds" if testing.folds > 1 else ""
    return [
        *sentences,
        f"{'The selected model has an accuracy of' if sentences else 'Accuracy is'} "
        f"{testing.metrics['accuracy']:.3f} ({interval_text(*testing.interval['accuracy'])}) on "
        f"{rows}{pooled}; always answering {testing.baseline_class} gives "
        f"{testing.baseline_accuracy:.3f}.",
    ]


def parts(record: Record) -> list[Part]:
    """The whole page below the answer, but for the table of trials."""
    return [part for part in report_parts(record) if part.elements]


def report_parts(record: Record) -> list[Part]:
    """With the part that has the table of trials, even if it has nothing else."""
    outcome, classes = record.outcome, record.kept.model.classes
    tested = [*testing_tables(outcome, classes), *score_charts(outcome, classes)]
    every = [
        *coloured_parts(outcome),
        Part("Training", [*learning_charts(record), *epoch_elements(record)], 20),
        Part(testing_heading(outcome.testing), tested, 40),
        Part("The data", data_elements(record), 90),
        method_part(record),
    ]
    by_heading: dict[str, Part] = {}
    for part in sorted(every, key=lambda part: part.position):
        if elements := list(with_scene_details(part.elements)):
            joined = by_heading.setdefault(part.heading, Part(part.heading, [], part.position))
            joined.elements.extend(elements)
    return sorted([*by_heading.values(), *trial_part(record)], key=lambda part: part.position)


def testing_heading(testing: Testing) -> str:
    whose = " of the first split" if testing.repeat is not None else ""
    return f"On the {testing.rows:,} {SIDES[testing.side]} rows{whose}"


def data_elements(record: Record) -> list[Element]:
    data, outcome = record.kept.model.data, record.outcome
    sides = f"{data.train:,} train, {data.val:,} validation, {data.test:,} test"
    if outcome.testing.folds > 1:
        tested = f"{outcome.testing.rows:,} tested over {outcome.testing.folds} folds"
        sides = f"{tested}, then {data.train:,} to fit the kept model"
    sentences = [f"{data.rows:,} rows: {sides} ({data.split} split).", *outcome.remarks]
    if counts := list(outcome.flagged.items()):
        if len(counts) > _MOST_LISTED:
            counts = sorted(counts, key=lambda own: -own[1])[:_MOST_LISTED]
        outside = ", ".join(f"{name} {count:,}" for name, count in counts)
        sentences.append(
            f"Cleaning removed {data.removed:,} rows. Values outside the fences: {outside}."
        )
    if set(data.class_weights.values()) != {1}:
        listed = list(data.class_weights.items())[:_MOST_LISTED]
        sentences.append(f"Class weights: {', '.join(f'{c} {value:.4f}' for c, value in listed)}.")
    return [Text(sentence) for sentence in (*sentences, *_decision(record))]


def _decision(record: Record) -> list[str]:
    decision, classes = record.kept.model.decision, record.kept.model.classes
    if not decision.adjusts and decision.threshold == 0.5:
        return []
    score = "adjusted score" if decision.adjusts else "score"
    score = "calibrated probability" if decision.calibrated else score
    return [f"A row is {classes[1]} when its {score} reaches {decision.threshold:.4g}."]
