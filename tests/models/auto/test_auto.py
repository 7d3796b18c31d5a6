import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import accuracy_score, log_loss

import wilt_exp
from tests.experiments.tables import as_data, plot_data, plots, settings_of
from wilt_exp.base.errors import UserError
from wilt_exp.config.composer import CONF, Sources
from wilt_exp.data.dataset import Input
from wilt_exp.experiments.design import design
from wilt_exp.experiments.preparation import Preparer
from wilt_exp.models.auto import fitting
from wilt_exp.models.auto.folds import inner_folds
from wilt_exp.models.family import Monitor, Problem
from wilt_exp.models.forest import Forest
from wilt_exp.models.maxlike import MaximumLikelihood

MEMBERS = yaml.safe_load((CONF / "model/auto.yaml").read_text())["model"]["members"]
MEMORY = """
from dataclasses import dataclass
import numpy as np
from wilt_exp.plugin import Classifier, Family, Fit

@dataclass
class Nearest(Classifier):
    x: np.ndarray
    scored: np.ndarray

    def scores(self, x):
        return self.scored[((x[:, None] - self.x) ** 2).sum(axis=2).argmin(axis=1)]

@dataclass(frozen=True, kw_only=True)
class Memory(Family):
    def fit(self, job, monitor):
        problem = job.problem
        scored = np.eye(len(problem.classes))[problem.y_train]
        return Fit(classifier=Nearest(problem.x_train, scored))
"""


def only(*names):
    return [f"model.members.{name}=null" for name in MEMBERS if name not in names]


def weights(record):
    return {own["name"]: own["weight"] for own in record.summary["leaderboard"]["members"]}


def model_bytes(record):
    return (record.path / "model.safetensors").read_bytes()


def scores(record, table):
    return wilt_exp.load_model(record).predict(table).filter(like="score_").to_numpy()


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    folder = tmp_path_factory.mktemp("auto")
    plots(seed=1).to_csv(folder / "test.csv", index=False)
    data = [*as_data(plots(), folder / "plots.csv"), "data.ids=[stand,east,north]"]
    tested = [*data, f"data.test_path={folder / 'test.csv'}"]
    return tested, wilt_exp.run(*tested, "trainer.threads=2", out=folder / "record")


def test_the_default_learns_from_every_row_and_holds_none(default):
    _, record = default
    model, counts = wilt_exp.load_model(record).model, record.summary["data"]
    assert (counts["train"], counts["val"], record.summary["leaderboard"]["rows"]) == (240, 0, 240)
    assert sum(weights(record).values()) == pytest.approx(1)
    assert record.summary["model"]["models"] == 5 * np.count_nonzero([*weights(record).values()])
    assert record.summary["test"]["accuracy"] > 0.75
    assert model.decision.calibrated
    assert model.classifier.disclosure is None


def test_neither_threads_nor_test_rows_change_the_model(default, train, tmp_path):
    overrides, record = default
    other = plots(rows=90, seed=2)
    other.assign(red=other["red"] * 7).to_csv(tmp_path / "other.csv", index=False)
    again = train(*overrides, f"data.test_path={tmp_path / 'other.csv'}", "trainer.threads=1")
    assert weights(again) == weights(record)
    np.testing.assert_array_equal(scores(again, other), scores(record, other))


def test_the_records_config_holds_its_members_and_fits_them_again(default, train):
    _, record = default
    assert record.config["model"]["members"]["forest"]["model"]["trees"] == 30
    assert model_bytes(train(config_dir=record.path)) == model_bytes(record)


def test_a_change_to_a_records_config_reaches_its_member_and_that_ones_command(default):
    keys = ["model.members.forest.model.trees=7", "trainer.threads=5"]
    settings = design(keys, Sources(default[1].path), multirun=False).arms[0].settings
    (job,) = Preparer().prepare(settings).jobs(settings, {0: {}})
    (forest,) = (own for own in settings.model.members if own.name == "forest")
    assert forest.job(job, job.problem, 0).trainer.threads == 5
    assert forest.model.trees == settings_of("data=file", *forest.terms.alone).model.trees == 7


def test_an_idle_key_of_a_member_is_refused(train, tmp_path):
    member = "model.members.tree.overrides=[model=tree,model.class_share=0.1]"
    with pytest.raises(UserError, match=r"members\.tree: model\.class_share has no effect"):
        train(*plot_data(tmp_path / "t.csv"), member)


def test_a_member_that_fails_is_named(tmp_path, monkeypatch):
    def fail(*arguments):
        raise UserError("It cannot.")

    settings = settings_of(*plot_data(tmp_path / "t.csv"), "split.val=0", *only("maxlike"))
    (job,) = Preparer().prepare(settings).jobs(settings, {0: {}})
    monkeypatch.setattr(MaximumLikelihood, "fit", fail)
    with pytest.raises(UserError, match=r"model\.members\.maxlike: It cannot"):
        job.model.fit(job, Monitor())


def test_the_report_gives_a_command_that_fits_a_member(default, train, open_page):
    _, record = default
    page = open_page(record.path / "report.html")
    assert "tree alone" in page.inner_text("body")
    line = page.locator("tr", has_text="model=extra_trees model.trees=30 features=pca")
    alone = train(*shlex.split(line.locator("td").last.inner_text())[2:])
    assert alone.summary["model"]["trees"] == 30


def test_the_leaderboard_is_that_of_plain_cross_validation(tmp_path):
    settings = settings_of(*plot_data(tmp_path / "plots.csv"), "split.val=0", *only("maxlike"))
    (job,) = Preparer().prepare(settings).jobs(settings, {0: {}})
    fit, (member,) = job.model.fit(job, Monitor()), job.model.members
    actual, raw = [], []
    for fold in inner_folds(job.problem, "medium", job.seed):
        own = member.job(job, fold.prepared_for(member)[1], 0)
        raw += list(own.model.fit(own, Monitor()).classifier.scores(own.problem.x_val))
        actual += list(own.problem.y_val)
    metrics = fit.leaderboard.members[0].metrics
    assert metrics["accuracy"] == pytest.approx(accuracy_score(actual, np.argmax(raw, axis=1)))
    assert metrics["log_loss"] == pytest.approx(log_loss(actual, raw), abs=0.02)


def test_a_plugin_that_memorises_groups_wins_no_weight(train, tmp_path, monkeypatch):
    """Its neighbours lie in the same stand, so folds that parted stands would make it perfect."""
    monkeypatch.chdir(tmp_path)
    Path("memory.py").write_text(MEMORY)
    Path("conf/model").mkdir(parents=True)
    Path("conf/model/memory.yaml").write_text("family: memory.Memory\n")
    random, stand = np.random.default_rng(0), np.arange(600) // 6
    label = random.integers(0, 2, 100)[stand]
    inputs = random.normal(size=(100, 8))[stand] + random.normal(0, 0.01, (600, 8))
    inputs[:, 0] += 1.5 * label
    table = pd.DataFrame(inputs).add_prefix("b").assign(label=label, stand=stand)
    keys = [*as_data(table, tmp_path / "t.csv"), *only("linear"), "+model.members.memory={}"]
    grouped = train(*keys, "data.group=stand", config_dir="conf")
    assert weights(grouped)["memory"] < 0.4
    parted = train(*keys, "data.ids=stand", config_dir="conf")
    assert weights(parted)["memory"] > 0.9
    assert (parted.path / "code" / "memory.py").exists()
    with pytest.raises(UserError, match="trust"):
        wilt_exp.load_model(parted)


def test_a_threshold_is_chosen_on_the_held_out_scores(train, tmp_path):
    table = plots(rows=2000, classes=("ash", "elm"))
    data = [*as_data(table, tmp_path / "t.csv"), "data.features=[red]", "split=stratified"]
    record = train(*data, "split.test=0.5", *only("extra_trees"), "decision.recall=0.95")
    assert record.summary["data"]["val"] == 0
    # The trees know their training rows by heart, and those would ask for a threshold near 1.
    assert record.summary["test"]["sensitivity"] == pytest.approx(0.95, abs=0.035)


def test_class_weights_reach_the_members(train, tmp_path):
    table = plots(rows=900, classes=("ash", "elm"))
    rare = table[(table["label"] == "ash") | (table.index % 8 == 0)]
    keys = [*as_data(rare, tmp_path / "t.csv"), "data.features=[red]", *only("linear", "maxlike")]
    plain, balanced = (train(*keys, f"loss.weights={own}") for own in ("none", "balanced"))
    assert scores(balanced, rare)[:, 1].mean() > 2 * scores(plain, rare)[:, 1].mean()
    assert not balanced.summary["decision"]["calibrated"]
    own = "model.members.linear.overrides=[model=linear,loss.weights=balanced]"
    assert plain.summary["decision"]["calibrated"]
    assert not train(*keys, own, "model.members.maxlike=null").summary["decision"]["calibrated"]


@pytest.mark.parametrize(("stands", "folds"), [("aabbcc", 0), ("adbbcc", 0), ("adbecf", 5)])
def test_very_few_groups_still_give_a_model(train, tmp_path, stands, folds):
    table = plots(rows=60).sort_values("label")
    place = table.groupby("label").ngroup() * 2 + np.arange(60) % 2
    table = table.assign(stand=np.array(list(stands))[place])
    data = [*as_data(table, tmp_path / "t.csv"), "data.group=stand", "data.features=[red,nir]"]
    record = train(*data, "split.test=0")
    assert record.summary["leaderboard"]["folds"] == folds
    assert record.summary["train"]["accuracy"] > 0.6
    assert not record.summary["decision"]["calibrated"]


def test_a_class_of_one_row_and_a_table_of_categories_work(train, tmp_path):
    table = plots(rows=40)[["soil", "label"]].assign(
        aspect=list("nesw") * 10, slope=list("abcde") * 8
    )
    table.loc[0, "label"] = "yew"
    record = train(*as_data(table, tmp_path / "t.csv"), "split.keep_twins=false")
    assert "yew" in wilt_exp.load_model(record).classes
    assert "needs a numeric input" in record.summary["leaderboard"]["left_out"]["rotated_trees"]


@pytest.mark.parametrize(
    ("rows", "val", "effort", "held_out"),
    [
        (10_000, 0, "medium", [2000] * 5),
        (9000, 0, "low", [3000] * 3),
        (30_000, 50, "medium", [10_000] * 3),
        (80_000, 0, "medium", [10_000]),
        (80_000, 50, "medium", [50]),
        (80_000, 50, "high", [16_000] * 5),
    ],
)
def test_the_folds_follow_the_rows_and_the_effort(rows, val, effort, held_out):
    assert held_out_rows(np.arange(rows) % 2, val=val, effort=effort) == held_out


def held_out_rows(y, units=None, val=0, effort="medium", seed=0):
    x = np.zeros((len(y), 1))
    problem = Problem(
        columns=(Input("x"),),
        classes=("a", "b"),
        x_train=x,
        y_train=y,
        x_val=x[:val],
        y_val=y[:val],
        train_units=units,
    )
    return [len(fold.y) for fold in inner_folds(problem, effort, seed)]


@pytest.mark.parametrize(("rows", "huge"), [(200, 190), (80_000, 50_000)])
def test_one_huge_group_is_always_learned_from(rows, huge):
    units = np.maximum(np.arange(rows), huge - 1)
    for seed in range(12):
        assert 0 < max(held_out_rows(np.arange(rows) % 2, units, seed=seed)) < huge


@pytest.mark.parametrize("val", [0, 20])
def test_rows_of_one_class_choose_nothing(val):
    assert held_out_rows((np.arange(100) == 99).astype(int), val=val) == [0]


def test_each_outer_fold_chooses_for_itself(train, tmp_path):
    keys = [*plot_data(tmp_path / "t.csv"), *only("linear", "tree", "maxlike")]
    record = train(*keys, "study=repeated_validation", "study.repeats=1", "split.folds=3")
    boards = [(own.model.leaderboard, own.model.data) for own in record.results]
    assert [board.rows for board, _ in boards] == [240 - data.test for _, data in boards]
    assert len({board.whole.metrics["log_loss"] for board, _ in boards}) == 3


def test_an_interrupted_run_keeps_its_pieces(train, tmp_path, monkeypatch):
    keys = [*plot_data(tmp_path / "t.csv"), *only("maxlike", "extra_trees")]
    monkeypatch.setattr(fitting, "_QUICK_SECONDS", 0)
    whole = train(*keys)

    def stop(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Forest, "fit", stop)
        train(*keys, out="stopped")
    monkeypatch.setattr(MaximumLikelihood, "fit", stop)
    assert model_bytes(train(*keys, out="stopped")) == model_bytes(whole)
    assert not (tmp_path / "stopped" / "checkpoints").exists()


def test_a_launchers_jobs_share_one_fit(train, command, tmp_path):
    keys = [*plot_data(tmp_path / "t.csv"), *only("maxlike", "extra_trees")]
    shown = command("train", *keys, "hydra/launcher=joblib", "shards=2", "out=shared").stdout
    assert model_bytes(wilt_exp.open_record(tmp_path / "shared")) == model_bytes(train(*keys))
    assert "Leaderboard" in shown
    assert sorted(path.name for path in tmp_path.glob("shared/launcher/[0-9]")) == ["0", "1"]


@pytest.mark.parametrize(
    ("key", "reason"),
    [
        ("least_rows=300", "fewer than 300 rows"),
        ("most_rows=100", "over 100 rows"),
        ("most_columns=4", "over 4 columns"),
        ("most_classes=2", "over 2 classes"),
        ("efforts=[high]", None),
    ],
)
def test_a_member_sits_out_the_tables_beyond_its_limits(train, tmp_path, key, reason):
    keys = [*plot_data(tmp_path / "t.csv"), *only("tree", "maxlike")]
    record = train(*keys, f"++model.members.maxlike.{key}")
    assert weights(record) == {"tree": 1}
    assert record.summary["leaderboard"]["left_out"].get("maxlike") == reason


def test_members_clip_extreme_values_unless_that_is_switched_off(train, tmp_path):
    table = plots()[["red", "label"]]
    table.loc[::40, "red"] *= 1e6
    keys = [*as_data(table, tmp_path / "t.csv"), *only("linear")]
    clipped, kept = (train(*keys, f"features.clip={own}") for own in ("auto", "false"))
    assert clipped.summary["test"]["accuracy"] > kept.summary["test"]["accuracy"] + 0.15
