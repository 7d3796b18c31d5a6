"""Running an experiment: plan, runner, record."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from wilt_exp.base.atomic import write_text
from wilt_exp.base.console import messages, progress_bar
from wilt_exp.base.errors import Interrupted, UserError
from wilt_exp.config.hydra_job import FOLDER_KEYS
from wilt_exp.config.idle_keys import Case, why_idle
from wilt_exp.config.members import MEMBER_SECTIONS
from wilt_exp.config.overrides import parse
from wilt_exp.config.own_keys import reaches_a_fit
from wilt_exp.config.sweep import stored_sweep
from wilt_exp.experiments.cluster import Cluster
from wilt_exp.experiments.design import Design
from wilt_exp.experiments.failures import SharedFault, remove_outdated_errors
from wilt_exp.experiments.finishing import findings_of
from wilt_exp.experiments.fitter import Fitter
from wilt_exp.experiments.identity import Conflict, OtherSettings, continuing_arms, data_hash
from wilt_exp.experiments.monitoring import Listener
from wilt_exp.experiments.plan import Plan
from wilt_exp.experiments.preparation import Preparer
from wilt_exp.experiments.restating import Restater
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.runner import Executor, Runner
from wilt_exp.experiments.tracker import check_loggers, tracker
from wilt_exp.models.auto.family import Auto
from wilt_exp.models.auto.member import blaming_member
from wilt_exp.record import files
from wilt_exp.record.commands import recorded_config_command, train_command
from wilt_exp.record.findings import Experiment
from wilt_exp.record.folder import claimed, new_folder
from wilt_exp.record.provenance import provenance
from wilt_exp.record.record import Record
from wilt_exp.record.store import Store
from wilt_exp.record.tables import row_table
from wilt_exp.record.tags import Tags
from wilt_exp.views.files import write_opening_files, write_result_files


def run_experiment(design: Design) -> Record:
    """All that can be refused is refused before the folder is touched."""
    plan = Plan(design.arms, Preparer())
    design.study.plan(plan)
    design.study.check(plan)
    _refuse_idle_keys(design, plan)
    check_loggers(design.trackers)
    folder = design.out or new_folder(design.title)
    with claimed(folder):
        store = _continued(folder, design, plan) if files.is_record(folder) else None
        store = _start(design, plan, folder, store)
        try:
            return design.job.run(partial(_complete, design, plan, store), folder)
        except (Interrupted, KeyboardInterrupt) as stop:
            stop.add_note(f"Finished work is kept. To resume: {store.resume_command}")
            raise


def _refuse_idle_keys(design: Design, plan: Plan) -> None:
    """A key counts if an arm uses it, or a selection whose study has not set it anew."""
    examples = design.study.examples(plan)
    for axis in design.new_axes:
        if axis.is_group or axis.removes:
            continue
        key, is_added = axis.key, axis.text.startswith("+")
        arms = {n for n, arm in enumerate(plan.arms) if is_added or arm.template.has(key)}
        of_arms = (plan.arms[number].settings for number in sorted(arms))
        of_study = (
            own.settings
            for own in examples
            if own.entry.arm in arms and (axis.sweeps or key not in own.entry.changes)
        )
        cases = (Case(own, plan.preparer.dataset(own.data)) for own in chain(of_arms, of_study))
        reason = why_idle(key, cases)
        if reason and not any(reaches_a_fit(key, arm.template.raw) for arm in plan.arms):
            raise UserError(f"{key} has no effect {reason}.")
        if key.startswith("model.members."):
            _refuse_idle_keys_of_member(key.split(".")[2], plan)


def _refuse_idle_keys_of_member(name: str, plan: Plan) -> None:
    for settings in (arm.settings for arm in plan.arms):
        members = settings.model.members if isinstance(settings.model, Auto) else ()
        for member in (own for own in members if own.name == name):
            sections = {section: getattr(member, section) for section in MEMBER_SECTIONS}
            case = Case(replace(settings, **sections), plan.preparer.dataset(settings.data))
            for axis in parse(member.terms.alone):
                if reason := why_idle(axis.key, [case]):
                    with blaming_member(name):
                        raise UserError(f"{axis.key} has no effect {reason}.")


def _continued(folder: Path, design: Design, plan: Plan) -> Store:
    store = Record(folder).store
    try:
        return store.upgraded(Restater(plan, continuing_arms(store, plan, design.study)))
    except Conflict as conflict:
        remedy = (
            "A sweep can only grow. Choose another out, or resume that one with "
            f"{store.resume_command}"
        )
        if train_command(_without_out(design.arguments), store.folder) == store.resume_command:
            remedy = "Choose another out."
            if isinstance(conflict, OtherSettings):
                # A default has changed under the same command. The record's config has the old one.
                command = recorded_config_command(design.arguments, folder)
                remedy = f"Choose another out, or resume that one with {command}"
        raise UserError(f"{folder} holds a different experiment: {conflict}. {remedy}") from None


def _without_out(arguments: Sequence[str]) -> list[str]:
    return [text for text in arguments if text.lstrip("+").partition("=")[0] not in FOLDER_KEYS]


def _start(design: Design, plan: Plan, folder: Path, existing: Store | None) -> Store:
    """The experiment is stored first, as it is what makes the folder a record."""
    store, code = existing or Store(folder), design.code
    before = existing.experiment if existing else None
    data, command = data_hash(design.arms, plan.preparer), train_command(design.arguments)
    user_folder = next(
        (f.path.parent for f in code if f.path and not f.is_installed), design.config_dir
    )
    experiment = Experiment(
        provenance=before.provenance if before else provenance(command, data, user_folder),
        arguments=_without_out(design.arguments),
        sweep=stored_sweep(design.arms),
        data_hash=data,
        tags=design.tags,
        planned_trials=design.study.planned_trials(plan),
    )
    store.write_experiment(experiment)
    write_opening_files(store)
    for file in code:
        write_text(folder / files.CODE / file.relative_name, file.text, sync=True)
    for loaded in plan.preparer.loaded.values():
        dataset = loaded.dataset
        store.write_row_table(
            loaded.row_table, row_table(dataset.source_rows, dataset.y, dataset.ids)
        )
    _add_tags(design.tags, before.tags if before else Tags(), folder)
    return store


def _add_tags(typed: Tags, earlier: Tags, folder: Path) -> None:
    """The same command again must not undo what `wilt-exp tag` has done since."""
    added = [tag for tag in typed.tags if tag not in earlier.tags]
    note = typed.note if typed.note and typed.note != earlier.note else None
    if added or note:
        Tags.read(folder).edited(added, (), note).write(folder)


def _complete(design: Design, plan: Plan, store: Store) -> Record:
    folder, batches = store.folder, store.batches
    if kept := sum(len(own.trials) for own in batches.results.values() if own.selected):
        messages.print(f"Resuming {folder}: {kept:,} of its fits are there already.", style="dim")
    with tracker(design.trackers, store) as listener:
        with progress_bar() as bar:
            advance = partial(
                bar.advance, bar.add_task("Fitting", total=store.experiment.planned_trials)
            )
            executor = _executor(design, plan, store, advance, listener)
            runner = Runner(
                folder=folder,
                batches=batches,
                preparer=plan.preparer,
                executor=executor,
                advance=advance,
            )
            try:
                design.study.run(plan, runner)
            except SharedFault as fault:
                messages.print(str(fault), style="red")
        with suppress(OSError):
            (folder / files.CHECKPOINTS).rmdir()
        results = Results(plan, store)
        store.write_findings(findings_of(design, results))
        remove_outdated_errors(folder, results.all)
        write_result_files(Record(folder, store))
    return Record(folder, store)


def _executor(
    design: Design,
    plan: Plan,
    store: Store,
    advance: Callable[[float], None],
    listener: Listener | None,
) -> Executor:
    if design.launcher:
        return Cluster(
            folder=store.folder,
            batches=store.batches,
            preparer=plan.preparer,
            launcher=design.launcher,
            shards=design.shards,
            advance=advance,
        )
    return Fitter(
        folder=store.folder,
        batches=store.batches,
        preparer=plan.preparer,
        advance=advance,
        listener=listener,
    )
