"""The run that holds a record's page: its answer, tables, charts and kept model."""

from dataclasses import replace

from wilt_exp.base.documents import plain
from wilt_exp.record.files import MODEL
from wilt_exp.trackers.wandb import media
from wilt_exp.trackers.wandb.naming import Naming
from wilt_exp.trackers.wandb.trials import slashed
from wilt_exp.trackers.wandb.views import STUDY, RunView
from wilt_exp.views import page
from wilt_exp.views.report import listed_trials


def study_run(naming: Naming) -> RunView:
    record, study = naming.record, {"study": naming.sweep.first["study"]}
    status, trials = record.findings.status, record.trial_table
    failed = sum(row["status"] == "failed" for row in trials.rows)
    run = RunView(
        key=STUDY,
        name=record.name,
        job_type=STUDY,
        config=naming.config(0, {}) | study,
        tags=[STUDY],
        failed=status != "finished",
        summary={"status": status, "trials": len(trials.rows), "failed": failed},
    )
    if len(trials.rows) > 1:
        listed = listed_trials(trials)
        run.tables["tables/trials"] = plain({key: listed[key] for key in ("columns", "rows")})
    if (outcome := record.findings.outcome) is None:
        return run
    elements = [element for part in page.parts(record) for element in part.elements]
    figures = {
        name: getattr(outcome.figures, name) for name in ("train", "val", "test", "interval")
    }
    return replace(
        run,
        config=naming.config(record.kept.entry.arm, {}) | study,
        notes="\n\n".join([page.headline(record), *page.answer(record), *outcome.notes]),
        summary=run.summary
        | slashed(figures | {"model": record.kept.model.size, "selected": outcome.selected}),
        charts=media.charts(STUDY, elements),
        tables=media.tables(elements) | run.tables,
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
