"""From a finished plan to the record's findings: all that needs the data or the user's code."""

from dataclasses import replace
from functools import partial

import numpy as np

from wilt_exp.analyses.analysis import Subject
from wilt_exp.base.hydra_text import title
from wilt_exp.base.plugins import import_path
from wilt_exp.base.user_code import blaming
from wilt_exp.config.sweep import stored_sweep
from wilt_exp.evaluation.bootstrap import bootstrap_intervals, resampled_deviations
from wilt_exp.evaluation.curves import curves_by_class
from wilt_exp.evaluation.evidence import Evidence
from wilt_exp.evaluation.metrics import TITLES, confusion_matrix
from wilt_exp.experiments.design import Design
from wilt_exp.experiments.measuring import by_class, stacked_metrics
from wilt_exp.experiments.results import BOOTSTRAPPED_REPEATS, Results, columns
from wilt_exp.experiments.study import Conclusion
from wilt_exp.experiments.validity import validity_notes
from wilt_exp.record.findings import Figures, Findings, Outcome, Part, StoredEvidence, Testing
from wilt_exp.record.results import Predictions, Result, answers_of

_DEVIATION_DIGITS = 6
_IMPLIED = "This command suits only a network, so it means model=shallow and not model=auto."
_AFTER_A_FAULT = "Mend it, or leave it out with ++analyses.NAME=null."


def findings_of(design: Design, results: Results) -> Findings:
    conclusion = design.study.conclude(results) if results.finished else None
    is_complete = len(results.all) == len(results.plan.selections) and conclusion is not None
    has_failures = any(own.status == "failed" for own in results.all)
    return Findings(
        sweep=stored_sweep(design.arms),
        plan=[own.entry for own in results.all],
        status="finished" if is_complete and not has_failures else "failed",
        outcome=_outcome(design, conclusion, results) if conclusion else None,
    )


def _outcome(design: Design, conclusion: Conclusion, results: Results) -> Outcome:
    kept, subject = conclusion.kept, _subject(design, conclusion, results)
    testing, own_evidence = _testing(conclusion, results, subject)
    places = {result: place for place, result in enumerate(results.all)}
    changes = kept.entry.changes | (kept.best_trial.changes if kept.best_trial else {})
    is_pooled, arm = testing.folds > 1, results.arm(kept)
    has_rivals = len(design.arms) > 1 if is_pooled else results.plan.trials > 1
    own_changes = {} if is_pooled else changes
    if conclusion.repeats:
        figures, evidence = results.means(conclusion.repeats), results.evidence(conclusion.repeats)
        tested = [[places[own]] for own in conclusion.repeats[:BOOTSTRAPPED_REPEATS]]
    else:
        figures, evidence = _own_figures(conclusion, testing), own_evidence
        tested = [[places[own] for own in conclusion.assessed]]
    return Outcome(
        study=design.study.kind,
        kept=places[kept],
        listed=[places[own] for own in conclusion.listed or conclusion.assessed],
        selected=arm.labels | changes,
        command=design.alone.command(arm, own_changes, subject.dataset) if has_rivals else None,
        figures=figures,
        repeats=len({own.entry.place.get("repeat", own) for own in conclusion.repeats}) or None,
        found=conclusion.found,
        answer=list(conclusion.answer),
        notes=validity_notes(conclusion, results, testing),
        remarks=[
            *subject.dataset.remarks,
            *([_IMPLIED] if arm.template.implied else []),
            *_settings_from_data(kept, results),
        ],
        flagged=results.prepared(kept).rows.flagged,
        testing=testing,
        evidence=_stored(evidence, tested) if testing.side == "test" else None,
        parts=[Part("The study", list(conclusion.elements), 10, True), *_analysed(design, subject)],
    )


def _settings_from_data(kept: Result, results: Results) -> list[str]:
    """Those that the config left null, unless the study has set them since."""
    defaults = results.plan.data_defaults(results.arm(kept).settings)
    is_used = defaults and defaults.items() <= kept.entry.changes.items()
    return [f"Set to suit the classes and inputs: {title(defaults)}."] if is_used else []


def _subject(design: Design, conclusion: Conclusion, results: Results) -> Subject:
    first, model = conclusion.assessed[0], results.model(conclusion.kept)
    prepared, predictions = results.prepared(first), results.predictions(conclusion.assessed)
    dataset, split = prepared.dataset, prepared.rows
    held_out = split.test if predictions else split.val if len(split.val) else split.train
    if predictions is None:
        scores = model.scores(dataset.x[held_out])
        predicted = model.decision.classify(scores)
        predictions = Predictions(held_out, dataset.y[held_out], predicted, scores)
    return Subject(
        dataset=dataset,
        model=model,
        training_rows=results.prepared(conclusion.kept).rows.train,
        tested_model=model if first is conclusion.kept else results.model(first),
        held_out_rows=held_out,
        predictions=predictions,
        folder=results.folder,
        leaderboard=conclusion.kept.model.leaderboard,
        command_with=partial(design.alone.with_model, results.arm(conclusion.kept)),
    )


def _testing(
    conclusion: Conclusion, results: Results, subject: Subject
) -> tuple[Testing, Evidence]:
    first, test, classes = conclusion.assessed[0], subject.predictions, subject.dataset.classes
    prepared, y = results.prepared(first), test.actual
    groups = None if prepared.rows.groups is None else prepared.rows.groups[test.rows]
    answers, counts = answers_of([test], groups), np.bincount(y)
    (metrics,) = stacked_metrics(y, answers.predicted, answers.scores, classes)
    deviations = resampled_deviations(y, answers.predicted, answers.scores, groups)
    intervals = bootstrap_intervals(y, test.predicted, test.scores, groups, deviations)
    ends = by_class({name: own.T for name, own in intervals.items()}, classes)
    testing = Testing(
        side="test"
        if "test" in first.model.metrics
        else "val"
        if first.model.data.val
        else "train",
        rows=len(y),
        groups=None if groups is None else len(np.unique(groups)),
        folds=len(conclusion.assessed),
        repeat=first.entry.place.get("repeat", 0) if conclusion.repeats else None,
        threshold=first.model.decision.threshold,
        confusion=confusion_matrix(y, test.predicted, len(classes)).tolist(),
        metrics=metrics,
        interval={name: (low, high) for name, (low, high) in ends.items()},
        baseline_class=classes[counts.argmax()],
        baseline_accuracy=counts.max() / len(y),
        curves=curves_by_class(y, test.scores, classes),
    )
    return testing, Evidence(
        (prepared.row_key(test.rows),), columns([metrics]), 0, deviations, answers
    )


def _own_figures(conclusion: Conclusion, testing: Testing) -> Figures:
    metrics = conclusion.kept.model.metrics
    figures = Figures(train=metrics.get("train", {}), val=metrics.get("val", {}))
    if testing.side != "test":
        return figures
    return replace(figures, test=testing.metrics, interval=testing.interval)


def _stored(evidence: Evidence, tested: list[list[int]]) -> StoredEvidence:
    names, answers = [name for name in TITLES if name in evidence.values], evidence.answers
    deviations = evidence.deviations
    return StoredEvidence(
        splits=list(evidence.splits),
        values={name: evidence.values[name].tolist() for name in names},
        test_to_rest=evidence.test_to_rest,
        deviations={n: deviations[n].round(_DEVIATION_DIGITS).tolist() for n in names}
        if deviations
        else None,
        tested=tested if answers else [],
        groups=None if answers is None or answers.groups is None else answers.groups.tolist(),
    )


def _analysed(design: Design, subject: Subject) -> list[Part]:
    parts = []
    for analysis in design.analyses:
        with blaming(import_path(type(analysis)), _AFTER_A_FAULT):
            parts += analysis.parts(subject)
    return parts
