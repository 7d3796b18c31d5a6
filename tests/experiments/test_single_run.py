import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

import wilt_exp
from tests.experiments.tables import as_data, plot_data, settings_of, wilt_frame
from wilt_exp.base.errors import UserError
from wilt_exp.config.composer import CONF
from wilt_exp.data.splits import partition


def test_the_tutorials_counts_and_weights(train):
    record = train("experiment=tutorial", "model.hidden=4")
    data = record.summary["data"]
    assert [data[key] for key in ("rows", "removed", "train", "val", "test")] == [
        574,
        7,
        341,
        113,
        113,
    ]
    assert data["class_weights"] == pytest.approx({"n": 0.9265, "w": 1.0862}, abs=5e-5)
    assert list(record.analysis["flagged"].values()) == [0, 6, 4, 1, 1]
    assert record.summary["model"] == {"parameters": 29}


@pytest.mark.parametrize("fused", [True, False])
def test_the_reloaded_model_gives_the_minimum_of_the_validation_curve(train, fused):
    record, settings = train(f"optimizer.fused={fused}", "trainer.max_epochs=60"), settings_of()
    dataset = settings.data.load()
    rows = partition(dataset, settings.split, settings.cleaning)
    weights = len(rows.train) / (2 * np.bincount(dataset.y[rows.train]))
    y, curve = dataset.y[rows.val], pd.read_parquet(record.path / "curves.parquet")["val/loss"]

    def val_loss(**which):
        score = wilt_exp.load_model(record, **which).model.scores(dataset.x[rows.val])[:, 1]
        return np.mean(weights[y] * (score - y) ** 2) / 0.25

    assert val_loss() == pytest.approx(curve.min(), abs=1e-5)
    assert (record.summary["val"]["loss"], record.summary["best_epoch"]) == (
        pytest.approx(curve.min()),
        curve.idxmin(),
    )
    assert val_loss(last_epoch=True) == pytest.approx(curve.iloc[-1], abs=1e-5)
    assert curve.iloc[-1] > curve.min() + 0.01


def test_without_validation_rows_the_last_epoch_is_the_model(train):
    record = train("split.val=0")
    assert record.summary["best_epoch"] == record.curves["epoch"].max() > 0


def test_predictions_name_their_source_rows_and_give_the_summary(train):
    record = train("data=wilt_official")
    table = record.predictions
    assert list(table["row"]) == list(range(1, 501))
    assert set(table["file"]) == {"testing.csv"}
    assert record.summary["test"]["accuracy"] == accuracy_score(table["actual"], table["predicted"])
    assert record.summary["test"]["roc_auc"] == pytest.approx(
        roc_auc_score(table["actual"], table["score_w"])
    )


def test_changing_drawn_test_rows_changes_no_weight(train, tmp_path):
    frame = wilt_frame().drop_duplicates(ignore_index=True)
    recipe = ["cleaning=tukey", "features=pca", "decision.calibrate=true", "decision.threshold=f1"]
    first = train(*as_data(frame, tmp_path / "a.csv"), *recipe)
    frame.iloc[first.predictions["row"] - 1, :5] *= 37
    second = train(*as_data(frame, tmp_path / "b.csv"), *recipe)
    scores = (wilt_exp.load_model(record).predict(frame) for record in (first, second))
    pd.testing.assert_frame_equal(*scores, check_exact=True)
    assert first.summary["test"]["accuracy"] != second.summary["test"]["accuracy"]


def test_the_decision_is_saved_with_the_model(train):
    record = train("decision.calibrate=true", "decision.prevalence=0.05", "decision.recall=0.95")
    table, threshold = record.predictions, record.summary["decision"]["threshold"]
    assert record.summary["val"]["recall"]["w"] >= 0.95
    assert threshold < 0.2
    assert list(table["predicted"] == "w") == list(table["score_w"] >= threshold)
    assert vars(wilt_exp.load_model(record).model.decision) == record.summary["decision"]
    assert not any("not calibrated" in note for note in record.analysis["notes"])


def test_folds_are_pooled_and_the_kept_model_learns_from_every_row(train, tmp_path):
    record = train(
        *plot_data(tmp_path / "p.csv"), "model=maxlike", "split.folds=4", "split.val=null"
    )
    table = record.predictions
    assert sorted(table["row"]) == list(range(1, 241))
    assert table.groupby((table["row"] - 1) // 8)["fold"].nunique().max() == 1
    assert record.summary["test"]["accuracy"] == accuracy_score(table["actual"], table["predicted"])
    assert (record.summary["data"]["train"], record.analysis["testing"]["groups"]) == (240, 30)


@pytest.mark.parametrize(
    ("overrides", "shown", "hidden"),
    [
        (
            [],
            ["derived and rebalanced", "Validation loss rose", "no groups", "not calibrated"],
            ["shift", "before the split", "same inputs"],
        ),
        (["experiment=tutorial"], ["before the split and removed 7"], ["shift"]),
        (
            ["data=wilt_official"],
            ["Class shares shift: w is 1.8%", "Inputs shift", "2 of 500 test rows"],
            ["derived"],
        ),
        (["model=tree", "model.purity=0.51"], ["Never predicted: w"], ["Validation loss"]),
    ],
)
def test_validity_notes_are_shown_only_when_they_apply(train, overrides, shown, hidden):
    notes = " ".join(train(*overrides).analysis["notes"])
    assert [text for text in shown if text not in notes] == []
    assert [text for text in hidden if text in notes] == []


@pytest.mark.parametrize(
    "overlay", sorted(path.stem for path in (CONF / "experiment").glob("*.yaml"))
)
def test_every_overlay_runs(train, overlay):
    sample = (
        ["data=covertype_sample", "trainer.max_epochs=2"] if overlay.startswith("covertype") else []
    )
    assert train(f"experiment={overlay}", *sample).summary["test"]["balanced_accuracy"] > 0.5


@pytest.mark.parametrize(
    "sweep",
    [
        ["model.hidden=2"],
        ["model=tree,shallow", "seed=1,2"],
        ["study=search", "study.trials=3"],
        ["study=cleaning", "study.repeats=2", "model=maxlike"],
    ],
)
def test_a_records_config_runs_it_again(train, sweep):
    first = train(*sweep)
    pd.testing.assert_frame_equal(train(config_dir=first.path).trials, first.trials)


def test_a_folder_with_other_content_is_left_alone(train, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "summary.json").write_text("precious")
    with pytest.raises(UserError, match="not a wilt-exp record"):
        train(out="mine")
    assert [path.read_text() for path in (tmp_path / "mine").iterdir()] == ["precious"]


def test_damaged_and_newer_records_are_named(train):
    record = train("model=maxlike")
    saved = (record.path / "model.safetensors").read_bytes()
    (record.path / "model.safetensors").write_bytes(
        saved[:-9] + bytes([saved[-9] ^ 1]) + saved[-8:]
    )
    with pytest.raises(UserError, match="damaged"):
        wilt_exp.load_model(record)
    (record.path / "manifest.json").write_text(json.dumps(record.manifest | {"format": 3}))
    with pytest.raises(UserError, match=r"format 3.*Upgrade"):
        wilt_exp.open_record(record.path)


def test_the_command_is_quiet_and_writes_only_its_record(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "wilt_exp.train", "model.hidden=4"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    )
    assert [line for line in done.stderr.splitlines() if not line.startswith("Compiling")] == []
    assert all(
        text in done.stdout
        for text in ("29 parameters", "Confusion matrix", "best (kept)", "Mean_Green")
    )
    assert [path.name for path in tmp_path.iterdir()] == ["outputs"]
    (folder,) = (tmp_path / "outputs").iterdir()
    names = {
        "manifest.json",
        "config.yaml",
        "summary.json",
        "trials.csv",
        "curves.parquet",
        "predictions.csv",
        "report.html",
    }
    assert names <= {path.name for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("arguments", "succeeds"),
    [
        (["train", "--help"], True),
        (["train", "model=tree,maxlike", "-m"], True),
        (["list", "."], True),
        (["train", "model.hidden=0"], False),
        (["train", "model.hidden=1,2"], False),
        (["train", "data=wilt_official", "split.val=0.9995"], False),
    ],
)
def test_torch_stays_unloaded(command, arguments, succeeds):
    done = command(*arguments, succeeds=succeeds, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imports = [
        line.split("|")[-1].strip() for line in done.stderr.splitlines() if "import time:" in line
    ]
    assert "wilt_exp.cli" in imports
    assert "torch" not in imports
    if not succeeds:
        assert len(done.stderr.splitlines()) == len(imports) + 1
