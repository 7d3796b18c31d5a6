import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from filelock import FileLock

import wilt_exp
from tests.experiments.tables import as_data, wilt_frame
from wilt_exp.base.errors import UserError
from wilt_exp.models.shallow import Shallow

SEARCH = ["study=search", "model=tree", "study.trials=60", "study.val_seeds=1", "study.batch=2"]
SWEEP = ["study=repeated_validation", "study.repeats=12", "trainer.max_epochs=4000"]


def trials_text(folder):
    return (folder / "trials.csv").read_text()


def batches(folder):
    return set(folder.glob("batches/[0-9]*"))


def stopped(overrides, folder, number, after_batches, delay=0.0):
    """Run the command until it has that many batches, then send it the signal."""
    command = [sys.executable, "-m", "wilt_exp.train", *overrides, f"out={folder}"]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        while len(batches(folder)) < after_batches and process.poll() is None:
            time.sleep(0.002)
        time.sleep(delay)
        process.send_signal(signal.SIGSTOP)
        assert wilt_exp.open_record(folder).status == "running"
        os.kill(process.pid, number)
        os.kill(process.pid, signal.SIGCONT)
        return process.stderr.read(), process.wait()


def test_kills_at_random_moments_end_in_the_uninterrupted_search(train, tmp_path):
    rng, folder = np.random.default_rng(0), tmp_path / "killed"
    for after in sorted(rng.choice(np.arange(1, 25, 4), 3, replace=False)):
        stopped(SEARCH, folder, signal.SIGKILL, after, rng.random() * 0.01)
        assert wilt_exp.open_record(folder).status == "interrupted"
    kept = batches(folder)
    train(*SEARCH, out="killed")
    assert kept < batches(folder)
    assert trials_text(folder) == trials_text(train(*SEARCH).path)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_in_the_middle_of_a_fit_keeps_finished_work(train, tmp_path, number):
    folder = tmp_path / "stopped"
    message, status = stopped(SWEEP, folder, number, 1, 0.01)
    assert status != 0
    assert "Traceback" not in message
    assert (
        number == signal.SIGKILL
        or f"To resume: wilt-exp train {' '.join(SWEEP)} out={folder}" in message
    )
    assert wilt_exp.open_record(folder).status == "interrupted"
    with pytest.raises(UserError, match="To complete it"):
        wilt_exp.load_model(folder)
    assert trials_text(train(*SWEEP, out="stopped").path) == trials_text(train(*SWEEP).path)


@pytest.mark.parametrize(
    ("study", "total"), [("repeated_validation", "repeats"), ("search", "trials")]
)
def test_totals_and_threads_may_change(train, study, total):
    base = [f"study={study}", "trainer.max_epochs=20"]
    short = train(*base, f"study.{total}=11", out="same")
    short_text, kept = trials_text(short.path), batches(short.path)
    longer = train(*base, f"study.{total}=19", "trainer.threads=1", out="same")
    assert trials_text(longer.path) == trials_text(train(*base, f"study.{total}=19").path)
    done = batches(longer.path)
    assert kept < done
    assert trials_text(train(*base, f"study.{total}=11", out="same").path) == short_text
    assert batches(longer.path) == done


def test_a_different_experiment_is_refused_by_name(train, tmp_path):
    frame = wilt_frame()
    data = [*as_data(frame, tmp_path / "a.csv"), "model=maxlike"]
    before = trials_text(train(*data, "seed=0,1", out="one").path)
    with pytest.raises(UserError, match=r"split\.val was 0.2 and is now 0.3"):
        train(*data, "seed=0,1", "split.val=0.3", out="one")
    with pytest.raises(UserError, match="seed was 0 and is now 1,2"):
        train(*data, "seed=1,2", out="one")
    with pytest.raises(UserError, match="data has other content"):
        train(*as_data(frame[1:], tmp_path / "a.csv"), "model=maxlike", "seed=0,1", out="one")
    moved = train(*as_data(frame, tmp_path / "moved.csv"), "model=maxlike", "seed=0,1", out="one")
    assert trials_text(moved.path) == before


def test_a_second_coordinator_is_refused(train, command):
    record = train("model=maxlike")
    with FileLock(record.path / ".lock"):
        assert (
            "Another wilt-exp"
            in command("train", "model=maxlike", f"out={record.path}", succeeds=False).stderr
        )


def fail_for(monkeypatch, is_doomed):
    fit = Shallow.fit_together

    def failing(jobs, monitor):
        if any(map(is_doomed, jobs)):
            raise MemoryError("no room")
        return fit(jobs, monitor)

    monkeypatch.setattr(Shallow, "fit_together", staticmethod(failing))


def test_a_failed_trial_is_stored_the_others_go_on_and_resume_retries_it(
    train, tmp_path, monkeypatch, capsys
):
    sweep = ["model.hidden=range(1,9)", "trainer.max_epochs=5"]
    with monkeypatch.context() as patch:
        fail_for(patch, lambda job: job.model.hidden == 1)
        with pytest.raises(UserError, match="1 of 8 trials failed"):
            train(*sweep, out="some")
    record = wilt_exp.open_record(tmp_path / "some")
    assert (record.status, list(record.trials["status"])) == (
        "failed",
        ["failed", *["finished"] * 7],
    )
    assert "Trial 0 failed: MemoryError: no room" in capsys.readouterr().err
    assert "Traceback" in (record.path / "errors" / "trial_0.txt").read_text()
    assert wilt_exp.load_model(record).classes == ["n", "w"]
    assert trials_text(train(*sweep, out="some").path) == trials_text(train(*sweep).path)


@pytest.mark.parametrize(
    "overrides",
    [["seed=range(200)"], ["study=search"], ["study=search", "study.batch=1", "study.val_seeds=1"]],
)
def test_a_fault_shared_by_all_trials_stops_early(train, tmp_path, monkeypatch, overrides):
    fail_for(monkeypatch, lambda job: True)
    with pytest.raises(UserError, match="trials failed"):
        train(*overrides, out="all")
    assert wilt_exp.open_record(tmp_path / "all").summary["failed"] <= 6
