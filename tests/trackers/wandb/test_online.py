"""The online path, against a server on loopback."""

import json
import re
import socket
import time
from pathlib import Path

import pytest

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
from wilt_exp.experiments import experiment
from wilt_exp.trackers.wandb import live


def by_trial(server):
    runs = {run.summary.get("trial", name): run for name, run in server.named().items()}
    assert len(runs) == len(server.runs)
    return runs


def assert_holds(server, record):
    runs = by_trial(server)
    assert runs.keys() == {*record.trials.trial, record.name}
    for row in record.trial_table.rows:
        run = runs[row["trial"]]
        curve = recorded_curve(record, row["trial"], "val/loss")
        assert logged_curve(run.history, "val/loss") == pytest.approx(curve)
        assert [own["epoch"] for own in run.history if "val/loss" in own] == list(curve)
        assert (run.exit_code, run.summary["val/loss"]) == (0, row["val/loss"])
        assert f"{run.fields['groupName']}-trial-{row['trial']}" in server.committed
    assert runs[record.name].summary["trials"] == record.summary["trials"]


def assert_dashboard_fits(server):
    """Each name in a panel is one that some run has logged, in the place where the panel looks."""
    (view,) = server.views.values()
    spec, runs = json.loads(view["spec"])["section"], server.runs.values()
    history = {key for run in runs for row in run.history for key in row}
    summary = {key for run in runs for key in run.summary}
    shown = set()
    for panel in (p for own in spec["panelBankConfig"]["sections"] for p in own["panels"]):
        config = panel["config"]
        if panel["viewType"] == "Run History Line Plot":
            names, known = {config["xAxis"], *config["metrics"]}, history
        elif panel["viewType"] == "Media Browser":
            names, known = set(config["mediaKeys"]), history
        elif panel["viewType"] == "Bar Chart":
            names, known = set(config["metrics"]), summary
        elif panel["viewType"] == "Weave":
            names, known = set(re.findall(r"tables/\w+", json.dumps(config))), summary
        else:
            assert panel["viewType"] == "Markdown Panel"
            continue
        assert names
        assert names <= known
        shown |= names
    assert {key for key in history if not key.startswith("_")} <= shown
    (only,) = spec["runSets"][0]["filters"]["filters"]
    assert {run.fields["groupName"] for run in runs} == {only["value"]}


def test_a_study_is_kept_up_to_date_without_duplicates(tmp_path, server, capfd):
    def run(repeats):
        settings = ("wandb=online", "wandb.max_runs=3")
        return wilt_exp.run(*REPEATED, f"study.repeats={repeats}", *settings, out=tmp_path / "r")

    assert_holds(server, run(2))
    assert_dashboard_fits(server)
    link = rf"W&B \(3 runs\): {server.url}/forester/wilt-exp\?nw=\w+\n"
    assert re.fullmatch(rf"(Compiling .*\n)?{link}", "".join(capfd.readouterr()))

    deleted = by_trial(server)[1].fields["name"]
    server.graphql("DeleteRun", {"id": deleted})
    assert_holds(server, run(3))
    assert "4 runs, 1 unchanged" in capfd.readouterr().err
    assert by_trial(server)["r"].config["study"]["repeats"] == 3

    earlier = set(server.named())
    run(4)
    assert server.named().keys() == earlier | {"all trials (mean of 4)"}
    run(5)
    assert server.named().keys() == earlier | {"all trials (mean of 5)"}
    for name in earlier - {"r"}:
        server.graphql("DeleteRun", {"id": server.named()[name].fields["name"]})
    assert_dashboard_fits(server)


def test_one_trial_is_one_run_and_tells_nothing_of_this_machine(tmp_path, server, command):
    table = own_table(tmp_path / "private-folder" / "plots.csv")
    record = wilt_exp.run(*table, *QUICK, out=tmp_path / "r")
    assert not server.requests
    flags = ("--project", "forests", "--entity", "team", "--tag", "pilot")
    assert "/team/forests?nw=" in command("publish", record.path, *flags).stderr
    (run,) = server.runs.values()
    assert (run.config["data"]["path"], run.fields["tags"][-1]) == ("plots.csv", "pilot")
    assert logged_curve(run.history, "train/loss") == recorded_curve(record, 0, "train/loss")
    assert (record.path / "model.safetensors").read_bytes() in server.files.values()
    assert_dashboard_fits(server)
    everything = b"".join(server.bodies)
    for private in ("private-folder", str(tmp_path), str(Path(wilt_exp.__file__).parent)):
        assert private.encode() not in everything
    assert not any(run.fields.get(name) for name in ("host", "commit", "repo"))
    assert not [name for name in server.files if re.search("metadata|requirements|code|diff", name)]

    server.requests.clear()
    assert "1 unchanged" in command("publish", record.path, *flags).stderr
    assert not {"UpsertBucket", "UpsertView2", "stream", "upload"} & set(server.requests)


def test_long_fits_log_live_and_a_mended_fit_keeps_its_run(tmp_path, server, monkeypatch):
    def finish_once_live(*arguments):
        deadline = time.monotonic() + 60
        while len(server.runs) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        early.extend(len(run.history) for run in server.runs.values())
        return finish(*arguments)

    early, finish = [], experiment.findings_of
    sweep = (*fragile_sweep(tmp_path, monkeypatch), "wandb=online")
    monkeypatch.setattr(live, "LIVE_AFTER", 0)
    monkeypatch.setattr(experiment, "findings_of", finish_once_live)
    with pytest.raises(UserError, match="1 of 2 trials failed"):
        wilt_exp.run(*sweep, out=tmp_path / "r")
    assert early[0] == 7
    broken = by_trial(server)[1]
    assert broken.exit_code == 1
    assert "the net broke" in broken.summary["error"]
    assert list(logged_curve(broken.history, "val/loss")) == [0, 1, 2, 3]

    monkeypatch.setenv("MENDED", "1")
    assert_holds(server, wilt_exp.run(*sweep, out=tmp_path / "r"))
    assert "error" not in broken.summary
    assert "failed" not in broken.fields["tags"]


def test_a_fit_resumed_from_a_checkpoint_gets_its_whole_curve(tmp_path, server, monkeypatch):
    sweep = fragile_sweep(tmp_path, monkeypatch)
    with pytest.raises(UserError, match="1 of 2 trials failed"):
        wilt_exp.run(*sweep, out=tmp_path / "r")
    assert list((tmp_path / "r" / "checkpoints").iterdir())
    monkeypatch.setenv("MENDED", "1")
    monkeypatch.setattr(live, "LIVE_AFTER", 0)
    assert_holds(server, wilt_exp.run(*sweep, "wandb=online", out=tmp_path / "r"))


@pytest.mark.parametrize(
    ("kinds", "status"), [(None, 503), (["stream"], 400), (["upload"], 403)], ids=str
)
def test_a_server_that_fails_midway_costs_no_result(
    tmp_path, server, capfd, command, kinds, status
):
    def fault(kind, count):
        begun = server.requests.count("UpsertBucket") >= 2
        return status if begun and kind in (kinds or [kind]) else None

    server.fault = fault
    settings = ("study.repeats=2", "wandb=online", f"wandb.timeout={60 if kinds else 4}")
    record = wilt_exp.run(*REPEATED, *settings, out=tmp_path / "r")
    assert record.status == "finished"
    assert f"To send what is missing: wilt-exp publish {record.path}\n" in capfd.readouterr().err

    server.fault = lambda kind, count: None
    command("publish", record.path, "--timeout", 60)
    assert_holds(server, record)


def test_a_missing_login_is_never_asked_for(tmp_path, server, monkeypatch, command):
    monkeypatch.delenv("WANDB_API_KEY")
    done = command("train", "model=maxlike", "wandb=online", "out=r")
    assert "Accuracy is" in done.stdout
    assert re.fullmatch(r".*`wandb login`.*wilt-exp publish r\n", done.stderr)
    assert not server.requests


def test_a_server_that_never_answers_fails_publish(tmp_path, monkeypatch, command):
    record = wilt_exp.run("model=maxlike", out=tmp_path / "r")
    with socket.create_server(("127.0.0.1", 0)) as mute:
        monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{mute.getsockname()[1]}")
        done = command("publish", record.path, "--timeout", 2, succeeds=False)
    assert "nothing got through for 2 s" in done.stderr


def test_a_name_a_group_and_notes_label_every_run(tmp_path, server):
    labels = ("wandb.name=pilot", 'logger.wandb.group="chênes, a/b: 1-2 + 3"', "wandb.notes=north")
    wilt_exp.run(*QUICK, "seed=0,1", "logger=wandb", *labels, out=tmp_path / "r")
    runs = server.named()
    assert runs.keys() == {"pilot", "pilot 0: seed=0", "pilot 1: seed=1"}
    assert {run.fields["groupName"] for run in runs.values()} == {"chênes, a/b: 1-2 + 3"}
    assert all(run.fields["notes"].startswith("north") for run in runs.values())
    (view,) = server.views.values()
    (shown,) = json.loads(view["spec"])["section"]["runSets"]
    assert [own["value"] for own in shown["filters"]["filters"]] == ["chênes, a/b: 1-2 + 3"]
