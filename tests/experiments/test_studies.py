import shlex

import numpy as np
import optuna
import pandas as pd
import pytest
from optuna.storages.journal import JournalFileBackend
from scipy import stats

import wilt_exp
from tests.experiments.tables import as_data, plot_data, wilt_frame
from wilt_exp.base.errors import UserError

QUICK = "trainer.max_epochs=30"


def test_a_sweep_ranks_by_mean_validation_within_the_same_rows(train):
    record = train("model.hidden=1,4", "seed=range(3)", "data=wilt_derived,wilt_official", QUICK)
    means = record.trials.groupby(["data", "model.hidden"])["val/loss"].mean()
    leagues = record.summary["ranking"]["leagues"]
    for league, data in zip(leagues, ["wilt_derived", "wilt_official"], strict=True):
        assert [own["val_mean"] for own in league] == pytest.approx(sorted(means[data]))
    winner = record.trials.query("data == 'wilt_derived'").set_index(["model.hidden", "seed"])
    hidden = means["wilt_derived"].idxmin()
    assert record.summary["selected"] == {
        "model.hidden": hidden,
        "seed": winner.loc[hidden, "val/loss"].idxmin(),
        "data": "wilt_derived",
    }
    assert [
        wilt_exp.load_model(record, trial=n).model.classifier.size()["parameters"] for n in (0, 11)
    ] == [8, 29]


def test_unlike_losses_are_ranked_by_a_common_metric(train):
    assert train("loss=weighted_mse,focal", QUICK).summary["ranking"]["metric"] == "macro_f1"
    with pytest.raises(UserError, match="cannot rank"):
        train("loss.weights=none,sqrt", "study.metric=loss")


@pytest.mark.parametrize(
    "overrides",
    [
        ["model.hidden=2,5", "seed=range(3)", "loss.weights={n:1,w:2}"],
        ["study=growing_neurons", "experiment=tutorial", "seed=2"],
        ["study=search", "study.trials=6"],
        ["study=imbalance", "study.repeats=2", "model.max_hidden=2"],
    ],
)
def test_the_winners_printed_command_gives_the_same_model(train, overrides):
    study = train(*overrides)
    alone = train(*shlex.split(study.summary["command"])[2:])
    assert alone.summary["trials"] == 1
    scores = (wilt_exp.load_model(record).predict(wilt_frame()) for record in (study, alone))
    pd.testing.assert_frame_equal(*scores, check_exact=True)


def test_growing_neurons_tests_only_the_lowest_validation_error(train):
    record = train("study=growing_neurons")
    trials = record.trials
    assert trials["model.hidden"].value_counts().to_dict() == dict.fromkeys(range(1, 11), 3)
    assert list(trials["test/accuracy"].dropna().index) == [trials["val/loss"].idxmin()]


def test_an_ensemble_scores_the_mean_of_its_networks(train):
    record, frame = train("model.ensemble=true", QUICK), wilt_frame()
    members = [wilt_exp.load_model(record, trial=n).predict(frame)["score_w"] for n in range(3)]
    np.testing.assert_allclose(
        wilt_exp.load_model(record).predict(frame)["score_w"], np.mean(members, axis=0)
    )


def test_repeated_arms_share_splits_and_get_corrected_paired_intervals(train):
    record = train(
        "study=repeated_validation",
        "study.repeats=12",
        "model=shallow,tree",
        "model.max_hidden=3",
        QUICK,
    )
    table = record.predictions.assign(right=lambda rows: rows["actual"] == rows["predicted"])
    rows = table.groupby(["repeat", "arm"])["row"].agg(tuple).unstack()
    assert rows["model=shallow"].equals(rows["model=tree"])
    assert rows["model=tree"].nunique() == 12
    accuracy = table.groupby(["repeat", "arm"])["right"].mean().unstack()
    gaps = accuracy["model=tree"] - accuracy["model=shallow"]
    expected = stats.t.interval(0.95, 11, gaps.mean(), np.sqrt((1 / 12 + 115 / 459) * gaps.var()))
    paired = record.summary["paired"][0]
    assert (paired["low"], paired["high"]) == pytest.approx(expected, abs=3e-4)
    assert [arm["test"]["accuracy"] for arm in record.summary["arms"]] == pytest.approx(
        list(accuracy.mean())
    )
    assert sum(record.summary["arms"][0]["wins"].values()) == 12
    assert record.summary["selected"]["split.seed"] == 0


def test_the_tutorials_protocol_reaches_its_accuracy_over_100_splits(train):
    assert (
        train("experiment=tutorial", "study=repeated_validation").summary["test"]["accuracy"]
        >= 0.905
    )


def test_a_fixed_test_file_gets_a_bootstrap_interval(train):
    record = train(
        "data=wilt_official", "study=repeated_validation", "study.repeats=4", "model=maxlike"
    )
    accuracy, (low, high) = (
        record.summary["test"]["accuracy"],
        record.summary["interval"]["accuracy"],
    )
    assert (high - low) / 2 == pytest.approx(
        1.96 * np.sqrt(accuracy * (1 - accuracy) / 500), rel=0.15
    )
    assert "test rows are fixed" in record.outcome.parts[0].elements[0].note


def test_repeated_folds_keep_groups_whole(train, tmp_path):
    record = train(
        *plot_data(tmp_path / "p.csv"),
        "model=maxlike",
        "study=repeated_validation",
        "study.repeats=2",
        "split.folds=3",
    )
    table = record.predictions
    assert len(table) == 480
    assert table.groupby(["repeat", (table["row"] - 1) // 8])["fold"].nunique().max() == 1


def test_the_cleaning_study_removes_no_test_row(train):
    record = train("study=cleaning", "study.repeats=3", "model.hidden=2", QUICK)
    rows = record.predictions.groupby("arm")["row"].agg(tuple)
    assert (len(rows), rows.nunique()) == (3, 1)
    assert "cannot be told apart" in " ".join(record.analysis["answer"])


def test_overfitting_gains_are_those_of_the_stored_weights(train, tmp_path):
    frame = wilt_frame()
    record = train(
        *as_data(frame, tmp_path / "w.csv"),
        "study=overfitting",
        "study.repeats=3",
        "model.hidden=8",
    )
    gains = []
    for repeat, table in record.predictions.groupby("repeat"):
        last = wilt_exp.load_model(record, trial=repeat, last_epoch=True).predict(
            frame.iloc[table["row"] - 1]
        )
        gains.append(
            (table["actual"] == table["predicted"]).mean()
            - (last["label"] == last["predicted"]).mean()
        )
    (row,) = record.summary["overfitting"]
    assert row["gain"] == pytest.approx(np.mean(gains))
    assert row["best_epoch"] == record.trials["best_epoch"].median()
    assert "tolerance" not in set(record.trials["stop"])


@pytest.mark.parametrize("sampler", ["tpe", "random"])
def test_a_search_keeps_the_best_mean_and_optuna_opens_its_storage(train, sampler):
    space = [
        "optimizer.l2=tag(log,interval(1e-6,1e-1))",
        "model.hidden=range(1,17)",
        "features=standard,log",
    ]
    record = train("study=search", "study.trials=20", f"study.sampler={sampler}", *space, QUICK)
    trials = record.trials
    means = trials.groupby("candidate")["val/loss"].mean()
    assert (len(trials), trials["split.val_seed"].nunique()) == (100, 5)
    assert trials["model.hidden"].between(1, 16).all()
    assert list(trials["test/accuracy"].dropna().index) == record.summary["kept"]["trials"]
    assert record.summary["search"]["best"]["candidate"] == means.idxmin()
    assert len(record.predictions) == record.summary["data"]["test"]
    storage = optuna.storages.JournalStorage(
        JournalFileBackend(str(record.path / "optuna.journal"))
    )
    assert [
        trial.value for trial in optuna.load_study(study_name=None, storage=storage).trials
    ] == pytest.approx(list(means))
    assert sum(record.summary["search"]["importance"].values()) == pytest.approx(1)


def test_a_search_of_a_small_space_tries_each_config_once(train):
    record = train("study=search", "model.hidden=range(1,5)", "study.val_seeds=1", QUICK)
    assert sorted(record.trials["model.hidden"]) == [1, 2, 3, 4]


def test_slow_fits_that_trail_are_pruned(train):
    space = [
        "optimizer.lr=tag(log,interval(1e-6,1e-2))",
        "model.widths=[8]",
        "trainer.max_epochs=9",
        "trainer.batch_size=32",
    ]
    record = train(
        "study=search",
        "model=deep",
        "study.trials=12",
        "study.val_seeds=1",
        "study.sampler=random",
        "study.batch=1",
        *space,
    )
    pruned = record.trials.query("status == 'pruned'")
    assert len(pruned)
    assert pruned["epochs"].between(4, 8).all()
    assert record.summary["search"]["best"]["candidate"] not in set(pruned["candidate"])


@pytest.mark.parametrize(
    "study",
    [
        ["model.hidden=1,3", "seed=0,1"],
        ["study=growing_neurons"],
        ["study=repeated_validation", "study.repeats=2", "model=shallow,tree"],
        ["study=overfitting", "study.repeats=2"],
        ["study=imbalance", "study.repeats=2"],
        ["study=search", "study.trials=14"],
    ],
)
def test_changing_the_test_rows_changes_no_selection(train, tmp_path, study):
    frame = wilt_frame().sample(frac=1, random_state=0)
    data, test = as_data(frame[100:], tmp_path / "train.csv"), frame[:100]
    other = test.assign(label=test["label"].to_numpy()[::-1], Mean_Red=test["Mean_Red"] * 9)
    records = []
    for name, table in {"a.csv": test, "b.csv": other}.items():
        table.to_csv(tmp_path / name, index=False)
        records.append(
            train(*data, f"data.test_path={tmp_path / name}", "cleaning=tukey", QUICK, *study)
        )
    first, second = (record.trials.filter(regex="^(?!test/)") for record in records)
    pd.testing.assert_frame_equal(first, second, check_exact=True)
    assert records[0].summary["selected"] == records[1].summary["selected"]
    assert records[0].summary["test"]["accuracy"] > records[1].summary["test"]["accuracy"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["study=growing_neurons", "model=tree"], "needs model=shallow"),
        (["study=overfitting", "model=maxlike"], "epochs of single networks"),
        (["study=growing_neurons", "split.val=0"], "needs validation rows"),
        (["study=repeated_validation", "split.test=0"], "needs test rows"),
        (["study=search", "split.seed=range(5)"], "cannot search split.seed"),
        (["study=search", "model.hidden=range(0,5)"], "model.hidden must be"),
        (["study=search", "data=wilt_derived,wilt_official"], "different validation rows"),
    ],
)
def test_senseless_studies_are_refused_before_anything_is_written(
    train, tmp_path, overrides, message
):
    with pytest.raises(UserError, match=message):
        train(*overrides)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "sweep", [["split.seed=range(5)"], ["study=repeated_validation", "study.repeats=5"]]
)
def test_other_splits_have_no_say_in_the_kept_model(train, sweep):
    record = train("model.hidden=3,4,6", *sweep, QUICK)
    trials = record.trials
    first = trials[trials["split.seed"] == 0].set_index("model.hidden")["val/loss"]
    assert trials.groupby("model.hidden")["val/loss"].mean().idxmin() != first.idxmin()
    assert record.summary["selected"]["model.hidden"] == first.idxmin()


def test_each_fold_of_a_sweep_chooses_for_itself(train):
    record = train("model.hidden=range(2,6)", "split.folds=5", QUICK)
    losses = record.trials.dropna(subset="fold").pivot_table("val/loss", "fold", "model.hidden")
    chosen = record.predictions.groupby("fold")["arm"].first()
    assert list(chosen) == [f"model.hidden={size}" for size in losses.idxmin(axis=1)]
    assert record.summary["selected"]["model.hidden"] == losses.mean().idxmin()


def test_thresholds_are_not_ranked_by_a_loss_that_ignores_them(train):
    assert train("decision.threshold=0.99,0.5").summary["selected"] == {"decision.threshold": 0.5}


def test_tables_with_the_same_labels_are_not_the_same_rows(train, tmp_path):
    frame = wilt_frame().drop_duplicates()
    data = as_data(frame, tmp_path / "a.csv")
    as_data(frame.assign(SD_pan=frame["SD_pan"] + 1), tmp_path / "b.csv")
    paths = f"data.path={tmp_path / 'a.csv'},{tmp_path / 'b.csv'}"
    record = train(*data, paths, "data.features=[Mean_Red],[Mean_Green,SD_pan]", "model=maxlike")
    assert [len(league) for league in record.summary["ranking"]["leagues"]] == [2, 2]


def test_too_few_test_groups_give_no_interval(train, tmp_path):
    record = train(*plot_data(tmp_path / "p.csv", rows=48), "model=maxlike")
    assert record.summary["interval"]["accuracy"] == [None, None]
    assert any("too few for an interval" in note for note in record.analysis["notes"])
