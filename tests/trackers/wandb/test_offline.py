"""Offline runs, read back by W&B's own reader."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score
from wandb.util import get_core_path

import wilt_exp
from tests.trackers.wandb.samples import (
    QUICK,
    REPEATED,
    fragile_sweep,
    logged_curve,
    own_table,
    recorded_curve,
)
from wilt_exp.base.errors import UserError
from wilt_exp.trackers.wandb import live


@dataclass
class OfflineRun:
    folder: Path
    entries: list

    def of(self, kind):
        return [entry[kind] for entry in self.entries if entry["type"] == kind]

    @property
    def head(self):
        return self.of("run")[0]

    @property
    def config(self):
        return self.head["config"]["update"]

    @property
    def history(self):
        return [own["item"] for own in self.of("history")]

    @property
    def summary(self):
        return {k: v for own in self.of("summary") for k, v in own.get("update", {}).items()}

    @property
    def exit_code(self):
        return self.of("exit")[0]["exit_code"]

    @property
    def models(self):
        own = (own for own in self.of("artifact") if own["type"] == "model")
        return [Path(artifact["manifest"]["contents"][0]["local_path"]) for artifact in own]

    def media(self, key):
        path = next(row[f"{key}.path"] for row in self.history if f"{key}.path" in row)
        return json.loads((self.folder / "files" / path).read_bytes())


def read_runs(folder):
    """By trial number, or else by name."""
    runs = {}
    for path in Path(folder).glob("wandb/offline-run-*/*.wandb"):
        reader = [get_core_path(), "leet", "inspect", "--no-observability", "--json"]
        lines = subprocess.check_output([*reader, "--run-file", path, path.parents[1]]).splitlines()
        run = OfflineRun(path.parent, list(map(json.loads, lines)))
        key = run.summary.get("trial", run.head["display_name"])
        assert key not in runs, "a run is there twice"
        runs[key] = run
    return runs


def test_each_trial_has_its_curves_config_figures_and_model(tmp_path, server):
    sizes = ("model.max_hidden=2", "model.starts=2", "trainer.max_epochs=8")
    labels = ("wandb=offline", "wandb.project=forests", "wandb.tags=[pilot,7]")
    record = wilt_exp.run("study=growing_neurons", *sizes, *labels, out=tmp_path / "grown")
    runs = read_runs(record.path)
    study = runs.pop("grown")
    (kept,) = record.summary["kept"]["trials"]
    x = np.random.default_rng(0).normal(200, 80, (20, 5))
    assert sorted(runs) == [0, 1, 2, 3]
    for row in record.trial_table.rows:
        run = runs[row["trial"]]
        for name in ("train/loss", "val/loss"):
            assert logged_curve(run.history, name) == recorded_curve(record, row["trial"], name)
            assert run.summary[name] == row[name]
            assert {"name": name, "step_metric": "epoch"}.items() <= next(
                own for own in run.of("metric") if own["name"] == name
            ).items()
        assert (run.config["model"]["hidden"], run.config["seed"]) == (
            row["model.hidden"],
            row["seed"],
        )
        assert run.config["trainer"]["max_epochs"] == 8
        assert (run.exit_code, run.summary["status"]) == (0, "finished")
        assert run.head["job_type"] == f"model.hidden={row['model.hidden']}"
        assert (run.head["run_group"], run.head["project"]) == (study.head["run_group"], "forests")
        assert {"pilot", "7"} < set(run.head["tags"])
        is_kept = row["trial"] == kept
        assert ("kept" in run.head["tags"]) == ("test/accuracy" in run.summary) == is_kept
        sent, own = (
            wilt_exp.load_model(*run.models),
            wilt_exp.load_model(record, trial=row["trial"]),
        )
        np.testing.assert_array_equal(sent.model.scores(x), own.model.scores(x))
    assert study.summary["test/accuracy"] == record.summary["test"]["accuracy"]
    assert record.analysis["answer"][0] in study.head["notes"]
    assert len(study.media("tables/trials")["data"]) == 4
    assert study.media("study/error_by_size")["data"]
    assert study.models[0].read_bytes() == (record.path / "model.safetensors").read_bytes()
    assert not server.requests


def test_a_repeat_has_its_own_confusion_matrix_and_roc(tmp_path):
    table = own_table(tmp_path / "plots.csv")
    record = wilt_exp.run(*table, *REPEATED, "study.repeats=2", "wandb=offline", out=tmp_path / "r")
    runs, classes = read_runs(record.path), record.analysis["classes"]
    for repeat, own in record.predictions.groupby("repeat"):
        (matrix,) = runs[repeat].media("trial/confusion_matrix")["data"]
        assert (
            matrix["text"] == confusion_matrix(own.actual, own.predicted, labels=classes).tolist()
        )
        assert "&lt;script&gt;" in matrix["x"]
        (oak,) = (t for t in runs[repeat].media("trial/roc")["data"] if t["name"] == "oak")
        area = roc_auc_score(own.actual == "oak", own.score_oak)
        assert np.trapezoid(oak["y"], oak["x"]) == pytest.approx(area)


def test_publishing_again_rewrites_only_what_changed(tmp_path, command):
    out = tmp_path / "r"
    wilt_exp.run(*REPEATED, "study.repeats=2", out=out)
    assert not (out / "wandb").exists()
    first = command("publish", out, "--offline")
    assert (first.stdout, first.stderr) == ("", f"W&B (3 runs): {out / 'wandb'}\n")
    before = read_runs(out)
    shutil.rmtree(before[1].folder)
    wilt_exp.run(*REPEATED, "study.repeats=3", "wandb=offline", out=out)
    after = read_runs(out)
    assert after.keys() == {0, 1, 2, "r"}
    assert after[0] == before[0]
    assert after["r"].summary["trials"] == 3
    assert after["r"].head["run_id"] == before["r"].head["run_id"]


def test_past_the_limit_a_configuration_has_a_mean_and_band(tmp_path):
    sweep = ("model.hidden=1,3", "seed=range(3)", "trainer.max_epochs=8", "optimizer.tolerance=0")
    record = wilt_exp.run(*sweep, "wandb=offline", "wandb.max_runs=5", out=tmp_path / "r")
    runs = read_runs(record.path)
    assert runs.keys() == {"model.hidden=1 (mean of 3)", "model.hidden=3 (mean of 3)", "r"}
    for hidden, own in record.trials.groupby("model.hidden"):
        run = runs[f"model.hidden={hidden} (mean of 3)"]
        losses = record.curves[record.curves.trial.isin(own.trial)].groupby("epoch")["val/loss"]
        expected = {"": losses.mean(), "_p10": losses.quantile(0.1), "_p90": losses.quantile(0.9)}
        for suffix, curve in expected.items():
            assert logged_curve(run.history, f"val/loss{suffix}") == pytest.approx(dict(curve))
        assert run.summary["val/loss"] == pytest.approx(own["val/loss"].mean())
        assert run.config["model"]["hidden"] == hidden


def test_only_the_winner_of_a_search_is_tested_and_it_is_always_sent(tmp_path, command):
    search = ("study=search", "study.trials=4", "study.val_seeds=1", "trainer.max_epochs=8")
    record = wilt_exp.run(*search, "wandb=offline", out=tmp_path / "r")
    runs, (kept,) = read_runs(record.path), record.summary["kept"]["trials"]
    assert {key for key, run in runs.items() if "test/accuracy" in run.summary} == {kept, "r"}
    matrix = runs[kept].media("trial/confusion_matrix")["data"][0]["text"]
    assert matrix == record.analysis["testing"]["confusion"]
    command("publish", record.path, "--offline", "--max-runs", 2)
    tags = [run.head["tags"] for key, run in read_runs(record.path).items() if key != "r"]
    assert sorted(tags) == [["configuration"], ["configuration", "kept"]]


def test_a_failed_fit_shows_as_failed_and_publishing_imports_no_own_module(
    tmp_path, monkeypatch, command
):
    monkeypatch.setattr(live, "LIVE_AFTER", 0)
    out = tmp_path / "r"
    with pytest.raises(UserError, match="1 of 2 trials failed"):
        wilt_exp.run(*fragile_sweep(tmp_path, monkeypatch), "wandb=offline", out=out)
    runs = read_runs(out)
    assert [runs[key].exit_code for key in (0, 1, "r")] == [0, 1, 1]
    assert "the net broke" in runs[1].summary["error"]
    assert not runs[1].models
    assert len(runs[0].models) == 1
    shutil.rmtree(out / "wandb")
    (tmp_path / "fragile_net.py").write_text("raise SystemExit('imported')")
    command("publish", out, "--offline")
    runs = read_runs(out)
    assert (len(runs[0].models), len(runs["r"].models)) == (1, 1)


def test_our_process_never_imports_wandb(tmp_path):
    script = (
        "import sys, wilt_exp; wilt_exp.run('model=maxlike', out='off');"
        "assert 'wilt_exp.trackers.wandb.client' not in sys.modules;"
        "wilt_exp.run('model=maxlike', 'wandb=offline', out='on');"
        "assert 'wandb' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    (run,) = read_runs(tmp_path / "on").values()
    assert (
        run.summary["test/accuracy"]
        == wilt_exp.open_record(tmp_path / "on").summary["test"]["accuracy"]
    )


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("wandb.tags=" + "t" * 65, "1 to 64"),
        ("wandb.project=a/b", "none of"),
        ('wandb.group="Ann\'s"', "may have letters"),
        ("wandb.max_runs=0", "max_runs"),
    ],
)
def test_bad_settings_are_refused_before_any_fit(tmp_path, override, message):
    with pytest.raises(UserError, match=message):
        wilt_exp.run(*QUICK, "wandb=offline", override, out=tmp_path / "r")
    assert not (tmp_path / "r").exists()


def test_an_unfinished_record_is_refused(tmp_path, command):
    record = wilt_exp.run("model=maxlike", out=tmp_path / "r")
    (record.path / "summary.json").write_text('{"status": "interrupted"}')
    assert "To complete it" in command("publish", record.path, succeeds=False).stderr


def test_long_configurations_stay_distinct_and_tags_and_the_note_are_sent(tmp_path):
    first = ["model.pruning=error_based", "model.criterion=gain_ratio", "model.confidence=0.25"]
    sweep = [f"{key}=choice({value})" for key, _, value in (text.partition("=") for text in first)]
    sweep += ["model=tree", "model.min_cases=2,3", "tags=[pilot]", "note='a first try'"]
    runs = read_runs(wilt_exp.run(*sweep, "wandb=offline", out=tmp_path / "r").path)
    job_types = {runs[trial].head["job_type"] for trial in (0, 1)}
    assert [len(text) for text in job_types] == [64, 64]
    for run in runs.values():
        assert "pilot" in run.head["tags"]
        assert run.head["notes"].startswith("a first try")
