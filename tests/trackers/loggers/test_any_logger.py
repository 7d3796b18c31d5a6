"""What holds for every logger, shown on the CSV logger and on one of a user's."""

import shlex
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from pytorch_lightning.utilities import rank_zero_only

import wilt_exp
from tests.experiments.tables import designed
from tests.trackers.loggers.samples import DIARY, NAMES, cli, diary_of, write_diary
from tests.trackers.wandb.samples import recorded_curve
from wilt_exp.base.errors import UserError
from wilt_exp.config.composer import CONF
from wilt_exp.config.sweep import stored_sweep


def runs_in(folder):
    """By name, when each was written."""
    return {own.parent.name: own.stat().st_mtime_ns for own in folder.rglob("hparams.yaml")}


def test_a_logger_changes_no_result_and_resuming_adds_only_what_is_new(record, sweep, capsys):
    logged = wilt_exp.run(*sweep, "logger=many_loggers", out="logged")
    assert [own.entry.key for own in logged.results] == [own.entry.key for own in record.results]
    assert logged.curves.equals(record.curves)
    assert "tensorboard (4 runs): logged/tensorboard" in capsys.readouterr().err
    before = runs_in(logged.path / "csv")
    metrics = pd.read_csv("logged/csv/3_model.hidden=3_seed=1/metrics.csv", index_col="step")
    assert metrics["val/loss"].to_dict() == pytest.approx(recorded_curve(record, 3, "val/loss"))
    assert metrics["test/accuracy"].dropna().item() == pytest.approx(
        record.trials["test/accuracy"][3]
    )

    shutil.rmtree("logged/csv/3_model.hidden=3_seed=1")
    wilt_exp.run(*sweep, "seed=0,1,2", "logger=csv", out="logged")
    after = runs_in(logged.path / "csv")
    assert len(after) == 6
    # Two may have lost or gained the tag `kept`.
    assert sum(after[name] == written for name, written in before.items()) >= 2
    cli("publish", "logged", "--logger", "csv")
    assert runs_in(logged.path / "csv") == after
    assert "csv (6 runs, 6 unchanged)" in capsys.readouterr().err


def test_past_the_limit_a_configuration_is_a_run_and_the_result_has_its_own(record):
    cli("publish", "r", "--logger", "csv")
    cli("publish", "r", "--logger", "csv", "--max-runs", 3)
    means = {f"model.hidden={size}_(mean_of_2)" for size in (2, 3)}
    assert runs_in(record.path / "csv").keys() == {*means, "r"}
    mean = pd.read_csv("r/csv/model.hidden=2_(mean_of_2)/metrics.csv")["val/loss"]
    expected = record.curves[record.curves.trial < 2].groupby("epoch")["val/loss"].mean()
    assert list(mean) == pytest.approx(list(expected))
    result = pd.read_csv("r/csv/r/metrics.csv").iloc[0]
    assert result["test/accuracy"] == pytest.approx(record.summary["test"]["accuracy"])
    assert result["interval/accuracy/low"] == pytest.approx(
        record.summary["interval"]["accuracy"][0]
    )


@pytest.mark.parametrize("name", ["csv", "tensorboard"])
def test_every_key_of_a_file_logger_takes_effect(record, name):
    values = {"save_dir": "all", "name": "oaks", "prefix": "first", "max_runs": 1}
    listed = yaml.safe_load((CONF / "logger" / f"{name}.yaml").read_text())[name]
    assert listed.keys() == {"_target_", *values}
    cli("publish", "r", "--logger", name, *(f"logger.{name}.{k}={v}" for k, v in values.items()))
    (run,) = Path("all/oaks").glob("r-*/*mean_of_2*")
    assert any(b"first-val/loss" in path.read_bytes() for path in run.iterdir())
    assert not (record.path / name).exists()


def test_a_folder_that_is_not_ours_is_never_written_to(record):
    notes = record.path / "csv" / "0_model.hidden=2_seed=0" / "notes.txt"
    notes.parent.mkdir(parents=True)
    notes.write_text("mine")
    with pytest.raises(UserError, match="holds other files"):
        cli("publish", "r", "--logger", "csv")
    assert list(notes.parent.iterdir()) == [notes]


def test_an_own_logger_that_fails_gets_the_rest_later_and_once(record, sweep, monkeypatch, capsys):
    write_diary()
    monkeypatch.setattr(rank_zero_only, "rank", 3)
    monkeypatch.setenv("BREAK_AT", "2")
    assert wilt_exp.run(*sweep, DIARY, out="r").status == "finished"
    advice = capsys.readouterr().err.partition("run wilt-exp ")[2]
    assert [run["name"] for run in diary_of(record)] == NAMES[:2]
    monkeypatch.delenv("BREAK_AT")
    for _ in range(2):
        cli(*shlex.split(advice))
    wilt_exp.run(*sweep, DIARY, "tags=[later]", out="r")
    runs = diary_of(record)
    assert [(run["name"], run["status"]) for run in runs] == [(own, "success") for own in NAMES]
    curve = {step: metrics["val/loss"] for step, metrics in runs[3]["steps"]}
    assert curve == recorded_curve(record, 3, "val/loss")
    assert (runs[3]["params"]["seed"], runs[3]["params"]["run.note"]) == (1, "north")
    assert rank_zero_only.rank == 3


def test_publish_takes_a_file_of_the_template(record):
    Path("conf/logger").mkdir(parents=True)
    Path("conf/logger/mine.yaml").write_text(
        "csv:\n  _target_: lightning.pytorch.loggers.csv_logs.CSVLogger\n"
        "  save_dir: ${hydra:runtime.output_dir}\n  name: ${model.family}/\n  prefix: ''\n"
    )
    cli("publish", "r", "--logger", "mine", "--config-dir", "conf")
    assert len(runs_in(record.path / "shallow")) == 4


@pytest.mark.parametrize(
    "typed",
    [
        ["+logger.diary.api_key=hunter2"],
        ["+logger.diary={api_key:hunter2}"],
        ["+logger.diary.url='postgresql://ann:hunter2@127.0.0.1/runs'"],
        ["+logger.diary.url='http://127.0.0.1/?a=1&access_token=hunter2'"],
        ["+logger.diary.login={user:ann,clientSecret:hunter2}"],
        ["+logger.diary.login=${oc.env:LOGIN}"],
        ["+logger.diary.url='http://ann:${oc.env:LOGIN}@127.0.0.1'"],
        ["+logger.diary.api_key=${oc.env:UNSET,hunter2}"],
        ["+vault=hunter2", "+word=${vault}", "+logger.diary.api_key=${word}"],
    ],
    ids=" ".join,
)
def test_credentials_reach_the_logger_and_not_the_record(monkeypatch, typed):
    monkeypatch.setenv("LOGIN", "hunter2")
    design = designed(DIARY, *typed)
    assert "hunter2" in str(design.trackers.loggers[0].arguments)
    assert "hunter2" not in str([design.arguments, stored_sweep(design.arms)])


def test_a_launchers_files_hold_no_credentials(record):
    write_diary()
    Path("conf/logger").mkdir(parents=True)
    Path("conf/logger/diary.yaml").write_text("diary: {_target_: diary.Diary, api_key: hunter2}")
    launched = ("model=maxlike", "hydra/launcher=submitit_local", "shards=1")
    typed = ("logger=diary", "+logger.diary.url='http://ann:hunter2@127.0.0.1'")
    wilt_exp.run(*launched, *typed, config_dir="conf", out="launched")
    jobs = list(Path("launched").rglob("*.pkl"))
    assert jobs
    assert not any(b"hunter2" in path.read_bytes() for path in jobs)


def test_a_record_runs_again_with_a_variable_and_asks_for_a_typed_key(record, sweep, monkeypatch):
    write_diary()
    monkeypatch.setenv("LOGIN", "hunter2")
    secrets = ("+logger.diary.login=${oc.env:LOGIN}", "+logger.diary.api_key=hunter2")
    wilt_exp.run(*sweep, DIARY, *secrets, out="r")
    files = [path for path in record.path.rglob("*") if path.is_file()]
    assert [path.name for path in files if b"hunter2" in path.read_bytes()] == []
    with pytest.raises(UserError, match=r"keeps no credentials, so give logger\.diary\.api_key="):
        wilt_exp.run(config_dir="r", out="again")
    again = wilt_exp.run("logger.diary.api_key=other", config_dir="r", out="again")
    assert again.config["logger"]["diary"]["login"] == "${oc.env:LOGIN}"
    monkeypatch.setenv("BREAK_AT", "0")
    shutil.rmtree("r/diary")
    with pytest.raises(UserError, match=r"\?\?\? was refused"):
        cli("publish", "r", "--logger", "diary", "--trust-code", "logger.diary.api_key=hunter2")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("_target_", "diary.Diary", "runs code"),
        ("tags", {"_target_": "diary.Diary"}, "runs code"),
        ("experiment_name", "${oc.env:HOME}", "may read your environment"),
        ("tracking_uri", "unknown://127.0.0.1", "names a server"),
    ],
)
def test_publish_follows_a_records_risky_settings_only_on_trust(record, key, value, message):
    experiment = record.store.experiment
    logger = {"_target_": "pytorch_lightning.loggers.MLFlowLogger", key: value}
    experiment.sweep.first["logger"] = {"mlflow": logger}
    record.store.write_experiment(experiment)
    with pytest.raises(UserError, match=f"{message}.*--trust-code"):
        cli("publish", "r", "--logger", "mlflow")


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("logger=tensorbord", "Did you mean tensorboard"),
        ("logger.csv.name=oaks", "Choose a logger first"),
        ("logger=csv,tensorboard", r"logger='\[csv,tensorboard\]'"),
        ("logger=csv logger.csv.max_runs=0", "logger.csv.max_runs must be greater"),
        ("logger=csv +logger.csv.version=3", "version has no effect"),
        ("logger=csv +logger.csv.prefx=a", "no argument of CSVLogger. Did you mean prefix"),
        ("+logger.save_dir=logs", "logger.save_dir is not a logger"),
        ("+logger.store._target_=diary.Diary", "cannot name a folder"),
        ("+logger.own._target_=absent_package.Logger", "No module named 'absent_package'"),
        ("+logger.own._target_=torch.nn.ReLU", "must be a subclass"),
        ("logger=mlflow", "needs mlflow, which is not installed. Run pip install mlflow-skinny$"),
        ("logger=wandb +logger.wandb.id=7", "logger.wandb.id has no effect"),
        ("logger=wandb wandb=disabled", "contradicts"),
    ],
)
def test_a_mistake_is_refused_before_any_fit(tmp_path, monkeypatch, typed, message):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    with pytest.raises(UserError, match=message):
        wilt_exp.run("model=maxlike", *typed.split(), out=tmp_path / "r")
    assert not (tmp_path / "r").exists()


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("--logger cvs", "Did you mean csv"),
        ("--logger none", "names no logger"),
        ("--logger csv --project oaks", "--project applies only to W&B"),
        ("--logger csv seed=1", "only keys of a logger"),
        ("--logger csv logger.csv.prefx=a", "Did you mean logger.csv.prefix"),
    ],
)
def test_publish_refuses_a_mistake(record, typed, message):
    with pytest.raises(UserError, match=message):
        cli("publish", "r", *typed.split())


def test_logger_wandb_sets_our_own_tracker(monkeypatch):
    values = {"project": "p", "entity": "e", "name": "n", "group": "g", "notes": "t", "max_runs": 5}
    values["timeout"] = 9
    listed = yaml.safe_load((CONF / "logger" / "wandb.yaml").read_text())["wandb"]
    assert listed.keys() == {"_target_", "offline", "tags", *values}
    keys = [f"logger.wandb.{key}={value}" for key, value in values.items()]
    trackers = designed("logger=[wandb,csv]", *keys, "logger.wandb.tags=[a]").trackers
    assert vars(trackers.wandb) == values | {"mode": "online", "tags": ("a",)}
    assert [own.name for own in trackers.loggers] == ["csv"]
    for offline in ("wandb=offline", "logger.wandb.offline=true"):
        assert designed("logger=wandb", offline).trackers.wandb.mode == "offline"
    monkeypatch.setenv("WANDB_MODE", "disabled")
    assert designed("logger=wandb").trackers.wandb.mode == "disabled"
