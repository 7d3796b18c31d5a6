"""Beside the examples of docs/plugins.md, which `test_docs` runs."""

import re
import sys
from pathlib import Path

import pytest

import wilt_exp
from tests.experiments.tables import wilt_frame
from wilt_exp.base.errors import UserError

MANUAL = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text()


@pytest.fixture(autouse=True)
def manuals_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in re.findall(r"^# file: (\S+)\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.fixture
def run(train):
    return lambda *overrides, **options: train(*overrides, config_dir="my_conf", **options)


def test_a_plugins_model_needs_trust_and_its_record_needs_no_code(run, command):
    record = run("model=centroid", "study=weights", "+analyses=margins")
    wilt_frame().to_csv("rows.csv", index=False)
    report = (record.path / "report.html").read_text()
    assert "Close calls" in report
    command("predict", record.path, "rows.csv", "-o", "scored.csv", "--trust-code")
    for module in ("centroid", "weights", "margins"):
        Path(f"{module}.py").write_text("raise SystemExit('imported')")
    refused = command("predict", record.path, "rows.csv", "-o", "scored.csv", succeeds=False)
    assert "--trust-code" in refused.stderr
    assert "different experiment" in command("train", f"out={record.path}", succeeds=False).stderr
    (record.path / "report.html").unlink()
    command("report", record.path)
    assert (record.path / "report.html").read_text() == report


def test_quick_fits_share_their_batches(run):
    record = run("model=centroid", "seed=range(300)")
    assert (record.summary["trials"], len(list(record.path.glob("batches/*")))) == (300, 1)


def test_a_plugin_runs_under_a_launcher(run, command):
    sweep = ["model=centroid", "model.sharpness=0.5,2"]
    command(
        "train",
        "-m",
        "-cd",
        "my_conf",
        *sweep,
        "hydra/launcher=submitit_local",
        "shards=1",
        "out=far",
    )
    assert wilt_exp.open_record("far").trials.equals(run(*sweep).trials)


def test_an_installed_package_names_its_family_by_an_entry_point(run, tmp_path, monkeypatch):
    info = tmp_path / "site" / "centroids-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: centroids\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[wilt_exp.families]\nnearest = packaged:NearestCentroid\n"
    )
    Path("centroid.py").rename(info.parent / "packaged.py")
    monkeypatch.setattr(sys, "path", [*sys.path, str(info.parent)])
    record = run("model=centroid", "model.family=nearest")
    assert (
        wilt_exp.load_model(record, trust_code=True).predict(wilt_frame())["predicted"].nunique()
        == 2
    )
    with pytest.raises(UserError, match=r"neither built in nor installed\. Did you mean nearest"):
        run("model=centroid", "model.family=neerest")


def test_two_sources_of_one_shape_are_not_the_same_rows(run):
    record = run("data=rings", "data.noise=0.1,0.5", "model=tree")
    assert len(record.summary["ranking"]["leagues"]) == 2


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["model.family=centroid.Centroids"], r"subclass of wilt_exp\.plugin\.Family"),
        (["model.family=centroid.Nearest"], r"Cannot import model\.family"),
        (["model.family=wilt_exp.plugin.Family"], "lacks the method fit"),
        (["model.sharpness=blunt"], r"model\.sharpness must be a valid number"),
        (["trainer.max_epochs=3"], "does not apply to model="),
        (["+analyses.margin=null"], "neither built in nor installed"),
    ],
)
def test_mistakes_are_explained(run, overrides, message):
    with pytest.raises(UserError, match=message):
        run("model=centroid", *overrides)


def test_a_built_in_analysis_can_be_left_out(run):
    record = run("model=maxlike", "model.shrinkage=0", "+analyses.importance=null")
    titles = [own.title for part in record.outcome.parts for own in part.elements]
    assert titles == ["The worst mistakes"]
