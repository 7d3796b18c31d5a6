"""What the sender makes of a server's refusals, and which runs it deletes."""

import json

import pytest

import wilt_exp
from tests.trackers.wandb.samples import REPEATED


@pytest.fixture
def record(tmp_path):
    return wilt_exp.run("model=tree", out=tmp_path / "r")


@pytest.mark.parametrize("refused", ["upload", "stream", "CreateRunFiles"])
def test_a_refusal_is_reported_in_the_servers_words(record, server, command, refused):
    server.fault = lambda kind, count: 403 if kind == refused else None
    assert "out of order" in command("publish", record.path, succeeds=False).stderr


@pytest.mark.parametrize(
    "fault",
    [
        lambda kind, count: 400 if kind == "ServerFeaturesQuery" else None,
        lambda kind, count: 503 if kind in ("upload", "CreateRunFiles") and count == 1 else None,
    ],
    ids=["no list of features", "a retry succeeds"],
)
def test_a_harmless_failure_does_not_stop_publishing(record, server, command, fault):
    server.fault = fault
    command("publish", record.path)
    assert (record.path / "model.safetensors").read_bytes() in server.files.values()
    assert [run.exit_code for run in server.runs.values()] == [0]


def test_another_sample_of_configurations_deletes_none(tmp_path, server, command):
    record = wilt_exp.run("model=tree", "model.min_cases=range(1,11)", out=tmp_path / "r")
    command("publish", record.path, "--max-runs", 5)
    first = set(server.runs)
    printed = command("publish", record.path, "--max-runs", 6).stderr
    assert "7 runs" in printed
    assert first < server.runs.keys()
    assert len(server.runs) > 7
    assert not server.deleted


def test_a_ledger_without_series_learns_them_and_sends_nothing_again(tmp_path, server, command):
    def run(repeats):
        settings = (f"study.repeats={repeats}", "wandb=online", "wandb.max_runs=1")
        return wilt_exp.run(*REPEATED, *settings, out=tmp_path / "r")

    path = run(2).path / "wandb" / "published.json"
    ledger = json.loads(path.read_text())
    for destination in ledger.values():
        del destination["series"]
    path.write_text(json.dumps(ledger))
    assert "2 unchanged" in command("publish", tmp_path / "r").stderr
    run(3)
    assert server.named().keys() == {"r", "all trials (mean of 3)"}
