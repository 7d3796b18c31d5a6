"""A record stands alone, and survives what happens to folders."""

import json
import os
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

import wilt_exp
from tests.experiments.tables import as_data, plot_data, plots
from wilt_exp.base.errors import UserError
from wilt_exp.models.maxlike import MaximumLikelihood

DERIVED = [
    *("manifest.json", "config.yaml", "summary.json", "analysis.json", "trials.csv", "rows.csv"),
    *("curves.parquet", "predictions.csv", "model.safetensors", "report.html"),
]


@pytest.mark.parametrize(
    "study",
    [
        ["model=tree", "split.folds=3"],
        ["study=search", "study.trials=3", "trainer.max_epochs=5"],
        [
            "study=repeated_validation",
            "study.repeats=2",
            "model=shallow,maxlike",
            "model.ensemble=true",
        ],
    ],
)
def test_every_derived_file_is_rebuilt_with_the_data_gone(train, command, tmp_path, study):
    folder = train(*plot_data(tmp_path / "p.csv"), *study).path
    before = {name: (folder / name).read_bytes() for name in DERIVED}
    for path in (tmp_path / "p.csv", *(folder / name for name in DERIVED)):
        path.unlink()
    command("report", folder)
    assert [name for name in DERIVED if (folder / name).read_bytes() != before[name]] == []


def test_every_row_has_its_role(train):
    record = train("model=maxlike", "study=repeated_validation", "study.repeats=2")
    rows, data = record.rows(), record.summary["data"]
    roles = ("train", "val", "test", "removed")
    assert rows["role"].value_counts().to_dict() == {role: data[role] for role in roles}
    pd.testing.assert_frame_equal(pd.read_csv(record.path / "rows.csv"), rows)
    for repeat, tested in record.predictions.groupby("repeat"):
        own = record.rows(trial=repeat).query("role == 'test'")
        assert (
            own[["row", "file", "actual"]].values.tolist()
            == tested[["row", "file", "actual"]].values.tolist()
        )


def test_labels_come_back_without_the_guard_against_formulas(train, tmp_path):
    record = train(*as_data(plots(classes=("+ve", "-ve")), tmp_path / "p.csv"), "model=maxlike")
    assert set(record.predictions["actual"]) == {"+ve", "-ve"}
    assert "'+ve" in (record.path / "predictions.csv").read_text()


def test_no_file_names_the_installation(train, tmp_path, monkeypatch):
    fit = MaximumLikelihood.fit
    monkeypatch.setattr(
        MaximumLikelihood,
        "fit",
        lambda own, job, monitor: job.seed / job.seed and fit(own, job, monitor),
    )
    with pytest.raises(UserError, match="failed"):
        train("data=nc_landsat", "model=maxlike", "seed=0,1", out="r")
    stored = b"".join(path.read_bytes() for path in (tmp_path / "r").rglob("*") if path.is_file())
    assert b"ZeroDivisionError" in stored
    for folder in (Path(wilt_exp.__file__).parents[1], sys.prefix):
        assert f"{folder}/".encode() not in stored


@pytest.mark.parametrize("name", ["manifest.json", "config.yaml"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("")])
def test_a_lost_manifest_or_config_neither_blocks_nor_frees_a_record(train, name, damage):
    first = train("model=maxlike", out="r")
    manifest, config = first.manifest, first.config
    damage(first.path / name)
    opened = wilt_exp.open_record(first.path)
    assert (opened.manifest, opened.config) == (manifest, config)
    assert wilt_exp.load_model(opened).classes == ["n", "w"]
    with pytest.raises(UserError, match=r"model\.family was maxlike and is now tree"):
        train("model=tree", out="r")
    assert train("model=maxlike", out="r").summary == first.summary
    assert (first.path / name).stat().st_size


def test_what_cannot_be_rebuilt_is_synced_and_a_resume_leaves_it_alone(train, monkeypatch):
    synced, sync = set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: synced.add(os.fstat(fd).st_ino) or sync(fd))
    folder = train("model=maxlike", "tags=a", out="r").path
    truth = [*folder.glob("store/*"), *folder.glob("batches/*/*"), folder / "tags.json"]
    assert [path.name for path in truth if path.stat().st_ino not in synced] == []
    watched = [*truth, folder / "manifest.json", folder / "config.yaml"]
    before = [path.stat().st_mtime_ns for path in watched]
    train("model=maxlike", "tags=a", out="r")
    assert [path.stat().st_mtime_ns for path in watched] == before


def test_a_moved_records_remedy_names_its_new_folder(train, tmp_path):
    folder = train("model=maxlike", out="before").path
    for name in ("model.safetensors", "summary.json", "store/findings.json"):
        (folder / name).unlink()
    shutil.move(folder, tmp_path / "after")
    with pytest.raises(UserError, match=f"train model=maxlike out={tmp_path}/after$"):
        wilt_exp.load_model(tmp_path / "after")


def test_an_unwritable_out_is_explained(command, tmp_path):
    (tmp_path / "file").touch()
    done = command("train", "model=maxlike", "out=file/record", succeeds=False)
    assert "Cannot write file/record: Not a directory. Choose another place" in done.stderr


def test_a_damaged_batch_is_named_and_can_be_redone(train):
    record = train("model=maxlike", out="r")
    (batch,) = (record.path / "batches").iterdir()
    (batch / "results.parquet").write_bytes(b"PAR1")
    with pytest.raises(UserError, match=f"Delete the folder {batch}"):
        train("model=maxlike", out="r")
    shutil.rmtree(batch)
    with pytest.raises(UserError, match="lacks batches"):
        wilt_exp.open_record(record.path).trials  # noqa: B018
    assert train("model=maxlike", out="r").summary["test"] == record.summary["test"]


def test_tags_and_notes_are_shown_and_change_no_result(train, command, open_page):
    typed = ["model=maxlike", "tags=[pilot,7]", "note='first <b>try</b>'"]
    record = train(*typed, out="outputs/r")
    assert (record.tags, record.note) == (["pilot", "7"], "first <b>try</b>")
    batches = list(record.path.glob("batches/*"))
    assert "7, paper" in command("tag", record.path, "paper", "--remove", "pilot").stdout
    page = open_page(record.path / "report.html")
    assert page.locator(".tag").all_inner_texts() == ["7", "paper"]
    assert page.locator(".tags .note").inner_text() == "first <b>try</b>"
    assert command("list").stdout.rstrip().endswith("7 paper")

    command("tag", record.path, "--note", "kept")
    assert (train(*typed, out="outputs/r").tags, record.note) == (["7", "paper"], "kept")
    assert train("model=maxlike", "tags=new", out="outputs/r").tags == ["7", "paper", "new"]
    assert list(record.path.glob("batches/*")) == batches
    assert (
        "Did you mean paper"
        in command("tag", record.path, "--remove", "papr", succeeds=False).stderr
    )
    with pytest.raises(UserError, match="1 to 64"):
        train(f"tags={'t' * 65}")


def test_a_running_record_shows_its_progress(train, command, tmp_path, monkeypatch):
    seen, fit = [], MaximumLikelihood.fit

    def watched(own, job, monitor):
        if job.seed == 3:
            record = wilt_exp.open_record(tmp_path / "outputs/r")
            seen.extend([record.status, record.progress, record.trials, command("list").stdout])
        return fit(own, job, monitor)

    monkeypatch.setattr(MaximumLikelihood, "fit", watched)
    monkeypatch.setattr("wilt_exp.experiments.fitter._BATCH_SELECTIONS", 1)
    train("model=maxlike", "seed=range(5)", out="outputs/r")
    status, progress, trials, listed = seen
    assert (status, progress.done, progress.planned) == ("running", 3, 5)
    assert list(trials["seed"]) == [0, 1, 2]
    assert listed.splitlines()[1].split()[1:] == ["running", "3", "of", "5"]


def test_the_summary_is_strict_json(train):
    def refuse(constant):
        raise AssertionError(constant)

    record = train("model=tree", "model.purity=0.51")
    assert json.loads((record.path / "summary.json").read_text(), parse_constant=refuse)
