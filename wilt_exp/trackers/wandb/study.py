"""The run that holds a record's page: its answer, tables, charts and kept model."""

from dataclasses import replace

from wilt_exp.base.documents import plain
from wilt_exp.record.batches import FINISHED
from wilt_exp.record.record import MODEL
from wilt_exp.trackers.wandb import media
from wilt_exp.trackers.wandb.naming import Naming
from wilt_exp.trackers.wandb.trials import slashed
from wilt_exp.trackers.wandb.views import STUDY, RunView
from wilt_exp.views import page
from wilt_exp.views.report import trial_table


def study_run(naming: Naming) -> RunView:
    record = naming.record
    summary = record.summary
    run = RunView(
        key=STUDY,
        name=record.name,
        job_type=STUDY,
        config=naming.config(0, {}) | {"study": record.config["study"]},
        tags=[STUDY],
        failed=summary["status"] != FINISHED,
        summary={key: summary[key] for key in ("status", "trials", "failed")},
    )
    if summary["trials"] > 1:
        listed = trial_table(record.trial_rows)
        run.tables["tables/trials"] = {key: listed[key] for key in ("columns", "rows")}
    if "kept" not in summary:
        return run
    elements = [element for part in page.parts(record) for element in part.elements]
    figures = {side: summary[side] for side in ("train", "val", "test", "interval", "model")}
    return replace(
        run,
        config=naming.config(summary["kept"]["arm"], {}) | {"study": record.config["study"]},
        notes="\n\n".join([page.headline(record), *page.answer(record), *record.analysis["notes"]]),
        summary=run.summary | slashed(figures | {"selected": summary["selected"]}),
        charts=media.charts(STUDY, elements),
        tables=media.tables(elements) | plain(run.tables),
        model=str((record.path / MODEL).absolute()),
    )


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
