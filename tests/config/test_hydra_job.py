"""The keys of Hydra's own section: folders, callbacks, logging and the environment."""

import json
import logging
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import wilt_exp
from tests.experiments.tables import designed
from wilt_exp.base.documents import flattened
from wilt_exp.base.errors import UserError
from wilt_exp.config.composer import CONF, Composer, Sources
from wilt_exp.experiments.design import design
from wilt_exp.experiments.experiment import run_experiment
from wilt_exp.models import maxlike

CALLBACK = """
import json, logging, os
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback

class Diary(Callback):
    def __init__(self, file):
        self.file = file

def hook(name):
    def write(self, config, job_return=None, **others):
        status = job_return and [job_return.status.name, job_return.overrides, job_return.cfg.seed]
        starts = name == "on_job_start"
        in_job = starts and [os.environ["SITE"], HydraConfig.get().runtime.output_dir]
        line = [name, config.site, config.hydra.mode.name, sorted(others), status, in_job]
        logging.getLogger("diary").info(name)
        with open(self.file, "a") as file:
            print(json.dumps(line), file=file)
    return write

for name in vars(Callback):
    if name.startswith("on_"):
        setattr(Diary, name, hook(name))
"""
WATCHED = """
site: north
hydra:
  run: {dir: run}
  sweep: {dir: run}
  job: {env_set: {SITE: north}}
  callbacks: {diary: {_target_: diary.Diary, file: diary.jsonl}}
"""
STOCK = f"""
import hydra
hydra.main({str(CONF)!r}, "config", version_base="1.3")(lambda config: None)()
"""


def diary():
    lines = [json.loads(line) for line in Path("diary.jsonl").read_text().splitlines()]
    Path("diary.jsonl").unlink()
    return lines


@pytest.fixture
def watched(overlay):
    folder = overlay(WATCHED)
    Path("diary.py").write_text(CALLBACK)

    def run(*overrides, multirun=False):
        return run_experiment(design(overrides, Sources(folder), multirun=multirun))

    return run


@pytest.mark.parametrize("multirun", [False, True])
def test_callbacks_hear_what_they_hear_from_stock_hydra(watched, multirun):
    typed, handlers = ["experiment=mine", "model=maxlike", "seed=3"], logging.root.handlers[:]
    record = watched(*typed, multirun=multirun)
    ours = diary()
    assert "on_job_end" in (record.path / "wilt-exp.log").read_text()
    assert (logging.root.handlers, os.environ.get("SITE")) == (handlers, None)

    Path("stock.py").write_text(STOCK)
    flags = ["-m", "hydra.sweep.subdir=."] if multirun else []
    subprocess.run([sys.executable, "stock.py", "-cd", "conf", *flags, *typed], check=True)
    assert ours == diary()
    assert len(ours) == 4


def test_a_callback_hears_of_failed_trials(watched, monkeypatch):
    monkeypatch.setattr(maxlike.MaximumLikelihood, "fit", lambda *arguments: 1 / 0)
    watched("experiment=mine", "model=maxlike")
    assert diary()[-1][4][0] == "FAILED"


def test_hydras_own_callback_gets_the_summary(train):
    target = "hydra.experimental.callbacks.PickleJobInfoCallback"
    record = train("model=maxlike", f"+hydra.callbacks.save._target_={target}")
    ended = pickle.loads((record.path / ".hydra" / "job_return.pickle").read_bytes())
    assert ended.return_value == record.summary


FOLDERS = "name: oak\nhydra: {run: {dir: 'runs/${name}_${seed}'}, sweep: {dir: sweeps}}"


@pytest.mark.parametrize(
    ("text", "typed", "multirun", "out"),
    [
        (FOLDERS, ["seed=4", "name=elm"], False, "runs/elm_4"),
        (FOLDERS, ["seed=1,2"], True, "sweeps"),
        (FOLDERS, ["out=here"], False, "here"),
        (FOLDERS, ["hydra.run.dir=typed"], True, "typed"),
        ("out: there", ["hydra.run.dir=typed"], False, "typed"),
        ("hydra: {run: {dir: only}}", ["seed=1,2"], True, "only"),
        (
            "hydra: {run: {dir: '${hydra.job.override_dirname}'}}",
            ["seed=2"],
            False,
            "experiment=mine,seed=2",
        ),
    ],
)
def test_hydras_folders_name_the_record(overlay, text, typed, multirun, out):
    sources = Sources(overlay(text))
    assert design(["experiment=mine", *typed], sources, multirun=multirun).out == Path(out)


@pytest.mark.parametrize("typed", [[], ["out=here"], ["hydra.sweep.dir=there"]])
def test_the_config_can_refer_to_the_records_folder(typed):
    experiment = designed("note=${hydra:runtime.output_dir}", *typed)
    assert experiment.tags.note == str(experiment.out.absolute())


def test_the_command_to_resume_names_the_folder_that_the_time_gave(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record = wilt_exp.run("model=maxlike", "+name=a", "hydra.run.dir=${name}${now:%f}")
    arguments = [*record.store.experiment.arguments, f"out={record.path}"]
    assert wilt_exp.run(*arguments).path == record.path


def test_the_jobs_name_and_mode_apply():
    assert designed("hydra.job.name=pilot").title == "pilot"
    assert len(design(["hydra.mode=MULTIRUN", "seed=1,2"], Sources(), multirun=False).arms) == 2
    with pytest.raises(UserError, match="add -m"):
        design(["hydra.mode=RUN", "seed=1,2"], Sources(), multirun=False)
    assert designed("hydra.job.chdir=false", "hydra.output_subdir=null").out is None


def test_each_key_of_hydra_is_either_known_to_apply_or_refused():
    applying = ("run", "sweep.dir", "launcher", "sweeper.params", "callbacks", "mode", "verbose")
    applying += ("hydra_logging", "job_logging", "job.name", "job.env_", "job.config.")
    keys = flattened(Composer(Sources()).compose([]).hydra_section["hydra"])
    refused = [key for key in keys if not key.startswith(applying) and keys[key] != {}]
    assert len(refused) > 15
    for key in refused:
        with pytest.raises(UserError, match=r"has no effect here|cannot run here"):
            designed(f"hydra.{key}=1")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("hydra.job.chdir=true", "working folder stays"),
        ("hydra.runtime.cwd=x", "not for you to set"),
        ("+hydra.run.dri=x", r"Did you mean hydra.run.dir\?"),
        ("hydra.run.dri=x", r"Did you mean hydra.run.dir\?"),
        ("+hydra.sweeper.n_trials=5", "add hydra/sweeper=optuna"),
        ("hydra.sweeper.n_trials=5", "add hydra/sweeper=optuna"),
        ("hydra/sweeper=ax", "must be one of basic, optuna"),
        ("hydra.job.env_copy=[NOT_SET_ANYWHERE]", "not in the environment"),
        ("+hydra.callbacks.mine.file=x", "names no class"),
        ("+hydra.callbacks.mine._target_=nowhere.Mine", "Cannot import"),
        ("+hydra.callbacks.mine._target_=fractions.Fraction", "must be a subclass"),
        ("hydra.run.dir=${nowhere}", "nowhere"),
        ("hydra.run.dir=a out=b", "both name the record"),
    ],
)
def test_what_cannot_apply_is_refused(override, message):
    with pytest.raises(UserError, match=message):
        designed(*override.split())


def test_a_files_keys_are_checked_like_typed_ones(overlay):
    overlay("hydra: {run: {dir: elsewhere}}", "experiment/other")
    sources = Sources(overlay("hydra: {sweep: {subdir: '${seed}'}}"))
    with pytest.raises(UserError, match=r"hydra\.sweep\.subdir has no effect"):
        design(["experiment=mine"], sources, multirun=False)
    with pytest.raises(UserError, match="the swept files differ"):
        design(["experiment=tutorial,other"], sources, multirun=True)
