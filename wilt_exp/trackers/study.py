"""The run that holds a record's answer, and the labels that all of its runs share."""

from dataclasses import replace

from wilt_exp.record.tags import Tags
from wilt_exp.trackers.naming import Naming
from wilt_exp.trackers.trials import slashed
from wilt_exp.trackers.views import STUDY, RunView
from wilt_exp.views import page


def study_run(naming: Naming) -> RunView:
    record, study = naming.record, {"study": naming.sweep.first["study"]}
    status, trials = record.findings.status, record.trial_table
    failed = sum(row["status"] == "failed" for row in trials.rows)
    run = RunView(
        key=STUDY,
        name=naming.name,
        job_type=STUDY,
        config=naming.config(0, {}) | study,
        tags=[STUDY],
        failed=status != "finished",
        summary={"status": status, "trials": len(trials.rows), "failed": failed},
    )
    if (outcome := record.findings.outcome) is None:
        return run
    figures = {
        name: getattr(outcome.figures, name) for name in ("train", "val", "test", "interval")
    }
    return replace(
        run,
        config=naming.config(record.kept.entry.arm, {}) | study,
        notes="\n\n".join([page.headline(record), *page.answer(record), *outcome.notes]),
        summary=run.summary
        | slashed(figures | {"model": record.kept.model.size, "selected": outcome.selected}),
    )


def tagged(run: RunView, tags: Tags) -> RunView:
    notes = "\n\n".join(filter(None, [tags.note, run.notes]))
    return replace(run, tags=list(dict.fromkeys([*run.tags, *tags.tags])), notes=notes)
