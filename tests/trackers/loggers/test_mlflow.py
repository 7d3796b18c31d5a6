"""Runs, read back from a real MLflow server. It serves the database of a record."""

import os
import shutil
import sqlite3
from contextlib import chdir

import pytest
import requests

import wilt_exp
from tests.trackers.loggers.samples import NAMES, cli, free_port, served
from tests.trackers.wandb.samples import fragile_sweep, recorded_curve
from wilt_exp.base.errors import UserError


@pytest.fixture(scope="module")
def database_folder(original, tmp_path_factory):
    folder = tmp_path_factory.mktemp("home") / "my runs"
    shutil.copytree(original.path, folder / "r")
    with chdir(folder):
        cli("publish", "r", "--logger", "mlflow")
    assert [path.name for path in folder.iterdir()] == ["r"]
    return folder / "r" / "mlflow"


@pytest.fixture(scope="module")
def server(database_folder, tmp_path_factory):
    store = ("--backend-store-uri", f"sqlite:///{database_folder}/mlflow.db", "--workers", 1)
    log = tmp_path_factory.mktemp("server") / "log"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
        with served("mlflow", "server", *store, log=log, ready="/health") as url:
            yield url


def api(server, path, **asked):
    return requests.get(f"{server}/api/2.0/mlflow/{path}", asked).json()


def runs_in(server, experiment):
    """By name, through MLflow's REST API."""
    found = api(server, "experiments/get-by-name", experiment_name=experiment)["experiment"]
    asked = {"experiment_ids": [found["experiment_id"]]}
    listed = requests.post(f"{server}/api/2.0/mlflow/runs/search", json=asked).json()["runs"]
    runs = {run["info"]["run_name"]: run["info"] for run in listed}
    assert len(runs) == len(listed), "a run is there twice"
    for run, own in zip(runs.values(), listed, strict=True):
        for part, pairs in own["data"].items():
            run[part] = {pair["key"]: pair.get("value") for pair in pairs}
    return runs


def to(server, experiment):
    return f"logger.mlflow.tracking_uri={server}", f"logger.mlflow.experiment_name={experiment}"


@pytest.mark.parametrize("experiment", ["wilt-exp", "sent"])
def test_each_trial_is_a_run_in_the_records_database_or_on_a_server(server, record, experiment):
    if experiment == "sent":
        cli("publish", record.path, "--logger", "mlflow", *to(server, experiment))
        assert not (record.path / "mlflow").exists()
    runs = runs_in(server, experiment)
    assert sorted(runs) == NAMES
    for name, trial in zip(NAMES, record.trial_table.rows, strict=True):
        run = runs[name]
        history = api(
            server,
            "metrics/get-history",
            run_id=run["run_id"],
            metric_key="val/loss",
            max_results=99,
        )
        curve = [(own["step"], own["value"]) for own in history["metrics"]]
        assert sorted(curve) == list(recorded_curve(record, trial["trial"], "val/loss").items())
        assert run["metrics"]["test/accuracy"] == trial["test/accuracy"]
        assert run["metrics"]["best/val/loss"] == trial["val/loss"]
        recalls = [key for key in run["metrics"] if key.startswith("test/recall/")]
        assert (len(recalls), "test/recall/ель" in recalls) == (3, True)
        assert run["params"]["model.hidden"] == str(trial["model.hidden"])
        assert run["params"]["data.path"] == "plots.csv"
        assert (run["status"], run["tags"]["mlflow.note.content"]) == ("FINISHED", "north")
        assert "pilot" in run["tags"]["tags"]


def test_growing_and_tagging_keep_the_runs_and_a_deleted_one_returns(server, record, sweep):
    cli("publish", record.path, "--logger", "mlflow", *to(server, "grown"))
    before = runs_in(server, "grown")
    requests.post(
        f"{server}/api/2.0/mlflow/runs/delete", json={"run_id": before[NAMES[0]]["run_id"]}
    )
    cli("tag", record.path, "final")
    wilt_exp.run(*sweep, "model.hidden=2,3,4", "logger=mlflow", *to(server, "grown"), out="r")
    cli("publish", record.path, "--logger", "mlflow")
    after = runs_in(server, "grown")
    assert len(after) == 6
    assert [after[own]["run_id"] == before[own]["run_id"] for own in NAMES] == [0, 1, 1, 1]
    assert all("final" in run["tags"]["tags"] for run in after.values())
    assert sum("kept" in run["tags"]["tags"] for run in after.values()) == 1


def test_a_failed_trial_is_a_failed_run_until_it_is_redone(server, tmp_path, monkeypatch):
    overrides = (*fragile_sweep(tmp_path, monkeypatch), "logger=mlflow", *to(server, "mended"))
    with pytest.raises(UserError, match="trials failed"):
        wilt_exp.run(*overrides, out=tmp_path / "r")
    failed = runs_in(server, "mended")["1: model.fragile=True"]
    assert (failed["status"], "the net broke" in failed["params"]["run.error"]) == ("FAILED", True)
    monkeypatch.setenv("MENDED", "1")
    wilt_exp.run(*overrides, out=tmp_path / "r")
    assert [run["status"] for run in runs_in(server, "mended").values()] == ["FINISHED"] * 2


def test_its_other_keys_and_variable_apply_and_nothing_global_changes(server, record, monkeypatch):
    import mlflow

    monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
    keys = ("experiment_name=keys", "prefix=a", "tags={site:7}", "max_runs=2")
    environment = dict(os.environ)
    cli("publish", record.path, "--logger", "mlflow", *(f"logger.mlflow.{key}" for key in keys))
    run = runs_in(server, "keys")["model.hidden=2 (mean of 2)"]
    assert (run["tags"]["site"], "a-val/loss" in run["metrics"]) == ("7", True)
    assert (mlflow.get_tracking_uri(), dict(os.environ)) == (server, environment)
    mlflow.set_tracking_uri(None)


def test_a_replaced_database_is_opened_anew(database_folder, record, tmp_path):
    keys = (f"logger.mlflow.save_dir={tmp_path / 'own'}", "logger.mlflow.experiment_name=anew")
    for _ in range(2):
        shutil.rmtree(tmp_path / "own", ignore_errors=True)
        shutil.copytree(database_folder, tmp_path / "own")
        cli("publish", record.path, "--logger", "mlflow", *keys, "--max-runs", 1)
        database = sqlite3.connect(tmp_path / "own" / "mlflow.db")
        assert ("anew",) in database.execute("select name from experiments").fetchall()
        database.close()


def test_a_dead_server_loses_no_result_and_no_password(sweep, record, monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    address = f"logger.mlflow.tracking_uri='http://ann:hunter2@127.0.0.1:{free_port()}'"
    assert wilt_exp.run(*sweep, "logger=[mlflow,csv]", address, out="r").status == "finished"
    printed = capsys.readouterr().err
    assert "publish r --logger mlflow logger.mlflow.tracking_uri=..." in printed
    assert ("csv (4 runs)" in printed, "hunter2" in printed) == (True, False)
