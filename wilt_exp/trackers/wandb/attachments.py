"""What W&B takes beyond curves and figures: charts, tables and models."""

from dataclasses import replace
from pathlib import Path

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import plain
from wilt_exp.evaluation.curves import curves_by_class
from wilt_exp.evaluation.metrics import confusion_matrix
from wilt_exp.models.saved import save_parts
from wilt_exp.record.files import MODEL
from wilt_exp.record.models import model_parts
from wilt_exp.record.record import Record
from wilt_exp.record.results import Result
from wilt_exp.trackers.trials import PlacedTrial
from wilt_exp.trackers.views import STUDY, RunView
from wilt_exp.trackers.wandb import media
from wilt_exp.views import page
from wilt_exp.views.report import listed_trials
from wilt_exp.views.testing import confusion_table, roc_chart


def with_page(study: RunView, record: Record) -> RunView:
    """With the report's tables and charts, and the kept model."""
    tables = {}
    if len(record.trial_table.rows) > 1:
        listed = listed_trials(record.trial_table)
        tables["tables/trials"] = plain({key: listed[key] for key in ("columns", "rows")})
    if record.findings.outcome is None:
        return replace(study, tables=tables)
    elements = [element for part in page.parts(record) for element in part.elements]
    return replace(
        study,
        charts=media.charts(STUDY, elements),
        tables=media.tables(elements) | tables,
        model=str((record.path / MODEL).absolute()),
    )


def with_model(run: RunView, record: Record, own: PlacedTrial | None, folder: Path) -> RunView:
    """With the trial's model, saved in `folder`, and its test charts. A mean has no trial."""
    if own is None or own.failed:
        return run
    path = folder / f"{own.trial.number}.safetensors"
    save_parts(model_parts(record.store.batches, own.result, own.trial.number), path)
    charts = _test_charts(record, own.result) if own.result.is_model(own.trial) else {}
    return replace(run, charts=charts, model=str(path))


def merged(trial: RunView, study: RunView) -> RunView:
    """An experiment of one trial is one run."""
    return replace(
        trial,
        notes=study.notes,
        summary=study.summary | trial.summary,
        charts=study.charts,
        tables=study.tables,
        model=study.model,
    )


def _test_charts(record: Record, result: Result) -> dict[str, Json]:
    if (test := record.store.batches.predictions(result)) is None:
        return {}
    actual, classes = test.actual.astype(int), result.model.classes
    matrix = confusion_matrix(actual, test.predicted.astype(int), len(classes)).tolist()
    curves = curves_by_class(actual, test.scores, classes)
    roc = [roc_chart(curves)] if curves else []
    return media.charts("trial", [*confusion_table(matrix, classes), *roc])
