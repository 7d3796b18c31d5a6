"""Keys that nothing reads, keys that are idle beside others, and the hints for wrong ones."""

import shlex
from pathlib import Path

import pytest

import wilt_exp
from tests.experiments.tables import designed, settings_of
from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.config.composer import Sources
from wilt_exp.config.own_keys import OwnKeys
from wilt_exp.experiments import experiment
from wilt_exp.experiments.design import design


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("+lr=0.1", "Nothing reads lr"),
        ("+lr=0.1,0.001 model=deep", r"No fit reads lr.*Did you mean optimizer.lr\?"),
        ("+lr=0.1,0.001 note=${lr}", "No fit reads lr"),
        ("+a=1 +b=${a}", "Nothing reads a"),
        ("+net.width=3 +net.depth=2 model.hidden=${net.width}", "Nothing reads net.depth"),
        ("+net={width:3,depth:2} model.hidden=${net.width}", "Nothing reads net.depth"),
        ("study=search +lr=interval(0,1)", "No fit reads lr"),
        ("study=search study.space=['model.hiden=1,2']", "Did you mean model.hidden"),
        ("study=repeated_validation +study.arms.low=['+lr=0.1']", "Nothing reads lr"),
        ("published.neurons=5 model=tree", "Nothing reads published.neurons"),
        ("study=overfitting study.hidden=2 model.hidden=3", "Nothing reads study.hidden"),
        ("+optimized_metric=val/acc", "Nothing reads optimized_metric"),
        ("shards=2", "without a launcher"),
        ("study.metric=kappa", "no effect on one config"),
    ],
)
def test_a_typed_key_that_nothing_reads_is_refused(typed, message):
    with pytest.raises(UserError, match=message):
        designed(*typed.split())


@pytest.mark.parametrize(
    "typed",
    [
        "+n=2,5 model.hidden=${n}",
        "+n=2,5 +net.width=${..n} model.hidden=${oc.select:net.width,1}",
        "+sizes={s:2,l:5} +size=s,l model.hidden=${sizes.${size}}",
        "published.neurons=2,5",
    ],
)
def test_a_key_that_reaches_a_setting_is_legal(typed):
    assert [arm.settings.model.hidden for arm in designed(*typed.split()).arms] == [2, 5]


def test_a_files_key_is_legal_if_any_file_reads_it(overlay):
    sources = Sources(overlay("paths: {data: tables, work: here}\nlr: 0.1"))
    overlay("data: {path: '${paths.data}/plots.csv'}", "experiment/other")
    with pytest.raises(UserError, match=r"Nothing reads lr, paths\.work of"):
        design(["experiment=mine"], sources, multirun=False)
    assert design(["experiment=mine", "~paths.work", "~lr"], sources, multirun=False).arms


def test_a_key_that_the_users_study_reads_is_legal(overlay):
    overlay("study: {kind: seeded.Seeded}", "study/seeded")
    Path("seeded.py").write_text(
        "from wilt_exp.plugin import Conclusion, Study\n"
        "class Seeded(Study):\n"
        "    def plan(self, plan):\n"
        "        for arm in plan.arms:\n"
        "            plan.add(arm, {'split.seed': arm.config['draw']})\n"
        "    def conclude(self, results):\n"
        "        return Conclusion(kept=results.finished[0])\n"
    )
    record = wilt_exp.run("model=maxlike", "study=seeded", "+draw=4,7", config_dir="conf")
    assert list(record.trials["split.seed"]) == [4, 7]


def test_a_record_from_before_these_rules_resumes_and_runs_again(train, monkeypatch):
    typed = ["model=maxlike", "+remark=a,b", "+author=me", "split.size=5"]
    with monkeypatch.context() as earlier:
        earlier.setattr(OwnKeys, "check_typed", lambda *arguments: None)
        earlier.setattr(experiment, "why_idle", lambda *arguments: None)
        record = train(*typed, out="r")
    assert train(*typed, out="r").summary == record.summary
    assert train(config_dir=record.path).summary["test"] == record.summary["test"]
    with pytest.raises(UserError, match="Nothing reads lr"):
        train(*typed, "+lr=1", out="r")


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("trainer.batch_size=16,64", "L-BFGS.*Add optimizer=adamw"),
        ("study=search model.starts=range(1,9)", "model.starts has no effect"),
        ("model=shallow,tree model.starts=2", "model.starts has no effect"),
        ("split.folds=3 split.test=0.3", "Add split.folds=null"),
        ("data=wilt_official split.test=0.3", "supplied test set"),
        ("model._target_=torch.nn.Identity model.hidden=3", "Identity, which has no"),
    ],
)
def test_an_idle_key_is_refused_before_the_folder_is_made(train, tmp_path, typed, message):
    with pytest.raises(UserError, match=message):
        train(*typed.split())
    assert not list(tmp_path.iterdir())


def test_an_idle_key_that_a_setting_refers_to_is_legal(train):
    record = train("model=maxlike", "split.size=7", "seed=${split.size}")
    assert record.config["seed"] == 7


def test_the_command_for_the_winner_leaves_out_what_served_only_the_study(train):
    sizes = ["study=growing_neurons", "+most=2", "model.max_hidden=${most}", "model.starts=1"]
    record = train(*sizes, "trainer.max_epochs=5", "+name=a", "note=${name}")
    _, _, *alone = shlex.split(record.outcome.command)
    assert train(*alone).summary["test"] == record.summary["test"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("trainer.ribbons=1", "config. With these choices, trainer has max_epochs, patience"),
        ("+trainer.ribbons=1", "key. With these choices, trainer has max_epochs, patience"),
        ("data=raster data.mast=1", "config. With these choices, data has source, images"),
        ("model=deep model.optimizer.lr=1", r"Did you mean optimizer.lr\?"),
        ("optimizer.lr=1", "optimizer has kind, l2"),
        ("telescope=1", "It has out, "),
    ],
)
def test_a_wrong_key_gets_the_sections_keys_unless_another_is_near(typed, message):
    with pytest.raises(UserError, match=message):
        settings_of(*typed.split())


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("sede", "seed"),
        ("Seed", "seed"),
        ("trainer.max-epochs", "trainer.max_epochs"),
        ("trianer.patience", "trainer.patience"),
        ("trainer.batch", "trainer.batch_size"),
        ("trainer.min_epochs", None),
        ("trainer.devices", None),
        ("data.mask", None),
        ("optimizer.lr", None),
    ],
)
def test_only_a_near_spelling_is_suggested(typed, meant):
    known = ["seed", "data.images", "optimizer.l2"]
    known += ["trainer.max_epochs", "trainer.patience", "trainer.batch_size"]
    assert suggestion(typed, known) == (f" Did you mean {meant}?" if meant else "")
