"""Running an experiment: plan, runner, record."""

from pathlib import Path

from wilt_exp.base.console import messages
from wilt_exp.base.errors import Interrupted
from wilt_exp.config.sweep import recorded_config
from wilt_exp.experiments.design import Design
from wilt_exp.experiments.finishing import finish
from wilt_exp.experiments.identity import check_same_experiment, data_hash, is_complete
from wilt_exp.experiments.plan import Plan
from wilt_exp.experiments.preparation import Preparer
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.runner import Runner, SharedFault
from wilt_exp.experiments.tracker import tracker
from wilt_exp.record import provenance
from wilt_exp.record.record import INTERRUPTED, MANIFEST, Record
from wilt_exp.record.writer import claimed, new_folder, write_json, write_yaml


def run_experiment(design: Design) -> Record:
    """All that can be refused is refused before the folder is touched."""
    plan, preparer = design.study.plan(design.arms), Preparer()
    design.study.check(plan, design.arms, preparer)
    data = data_hash(design.arms, preparer)
    folder = design.out or new_folder(design.title)
    with claimed(folder) as existing:
        if existing:
            check_same_experiment(existing, design.arms, data)
        try:
            _start(design, folder, data, existing)
            _complete(design, plan, folder, preparer)
        except (Interrupted, KeyboardInterrupt) as interruption:
            interruption.add_note(f"Finished work is kept. To resume: {design.command(folder)}")
            raise
    return Record(folder)


def _start(design: Design, folder: Path, data: str, existing: Record | None) -> None:
    """The manifest comes first, as it is what makes the folder a record."""
    resume = design.command(folder)
    manifest = existing.manifest if existing else provenance.manifest(design.command(), data)
    write_json(folder / MANIFEST, manifest | {"resume": resume})
    config = recorded_config(design.arms)
    if not (existing and is_complete(existing, config)):
        # Written now, because a killed process cannot say so afterwards.
        write_json(folder / "summary.json", {"status": INTERRUPTED})
    write_yaml(folder / "config.yaml", config)


def _complete(design: Design, plan: Plan, folder: Path, preparer: Preparer) -> None:
    runner = _runner(design, folder, preparer)
    if kept := len(runner.batches.refresh().outcomes):
        messages.print(
            f"Resuming {folder}: {kept:,} of its results are there already.", style="dim"
        )
    with tracker(design, folder) as runner.listener:
        try:
            with runner.progress:
                design.study.run(plan, design.arms, runner)
        except SharedFault as fault:
            messages.print(str(fault), style="red")
        runner.tidy()
        finish(design, Results(folder, design.arms, plan, preparer, runner.batches))


def _runner(design: Design, folder: Path, preparer: Preparer) -> Runner:
    if not design.has_launcher:
        return Runner(folder, preparer)
    from wilt_exp.experiments.cluster import ClusterRunner

    return ClusterRunner(folder, preparer, design.composer, design.hydra, design.shards)
