"""Runs, read back from a real TensorBoard."""

import time

import pytest
import requests

import wilt_exp
from tests.trackers.loggers.samples import cli, served
from tests.trackers.wandb.samples import fragile_sweep, recorded_curve
from wilt_exp.base.errors import UserError


def test_tensorboard_shows_curves_settings_results_and_failures(record, tmp_path, monkeypatch):
    shared = f"logger.tensorboard.save_dir={tmp_path / 'board'}"
    cli("tag", record.path, "--note", "<b>*north* [a](b)")
    for _ in range(2):
        cli("publish", record.path, "--logger", "tensorboard", shared)
    with pytest.raises(UserError, match="1 of 2 trials failed"):
        wilt_exp.run(*fragile_sweep(tmp_path, monkeypatch), "logger=tensorboard", shared, out="f")

    arguments = ("--logdir", tmp_path / "board", "--load_fast", "false")
    with served("tensorboard.main", *arguments, log=tmp_path / "log", ready="/data/runs") as url:
        query = {
            "experimentName": "",
            "allowedStatuses": ["STATUS_SUCCESS", "STATUS_FAILURE"],
            "sliceSize": 99,
        }
        for _ in range(300):
            table = requests.post(f"{url}/data/plugin/hparams/session_groups", json=query).json()
            if len(table["sessionGroups"]) == 6:
                break
            time.sleep(0.1)
        rows = {own["hparams"]["run.name"]: own for own in table["sessionGroups"]}
        assert len(requests.get(f"{url}/data/runs").json()) == len(rows) == 6
        for trial in record.trial_table.rows:
            hidden, seed = trial["model.hidden"], trial["seed"]
            row = rows[f"{trial['trial']}: model.hidden={hidden} seed={seed}"]
            (session,), settings = row["sessions"], row["hparams"]
            assert (settings["model.hidden"], settings["seed"]) == (hidden, seed)
            assert "pilot" in settings["run.tags"]
            asked = {"run": session["name"], "tag": "note/text_summary"}
            (note,) = requests.get(f"{url}/data/plugin/text/text", asked).json()
            assert "<p>&lt;b&gt;*north* [a](b)</p>" in note["text"]
            assert session["status"] == "STATUS_SUCCESS"
            final = {own["name"]["tag"]: own["value"] for own in row["metricValues"]}
            assert final["test/accuracy"] == pytest.approx(trial["test/accuracy"])
            assert final["best/val/loss"] == pytest.approx(trial["val/loss"])
            asked = {"run": session["name"], "tag": "val/loss"}
            points = requests.get(f"{url}/data/plugin/scalars/scalars", asked).json()
            expected = recorded_curve(record, trial["trial"], "val/loss")
            assert [(step, value) for _, step, value in points] == list(expected.items())
        failed = rows["1: model.fragile=True"]
        assert failed["sessions"][0]["status"] == "STATUS_FAILURE"
        assert "the net broke" in failed["hparams"]["run.error"]
        columns = requests.post(f"{url}/data/plugin/hparams/experiment", json={}).json()
        assert {"model.hidden", "model.fragile"} < {own["name"] for own in columns["hparamInfos"]}
