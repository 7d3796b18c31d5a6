"""Hydra's flags, against a stock program on the same configs."""

import json
import os
import subprocess
import sys

import pytest
import yaml
from hydra._internal.utils import get_args_parser

from wilt_exp.base.errors import UserError
from wilt_exp.cli import COMMANDS
from wilt_exp.commands import train
from wilt_exp.commands.completion import complete
from wilt_exp.commands.parser import Parser
from wilt_exp.config.composer import CONF

STOCK = f"""
import contextlib, io, json, logging, os, sys
import hydra

@hydra.main({str(CONF)!r}, "config", version_base="1.3")
def main(config):
    raise AssertionError("a flag must not run the program")

printed = []
for line, arguments in json.loads(sys.argv[1]):
    sys.argv, os.environ["COMP_LINE"] = ["wilt-exp", *arguments], line
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        main()
    logging.getLogger().handlers.clear()
    printed.append(text.getvalue())
print(json.dumps(printed))
"""
FLAGS = [
    "--cfg job",
    "--cfg job --resolve model=deep ++seed=4 split.seed=${seed} ~split.test",
    "-c job -p model --resolve study=growing_neurons",
    "--cfg job --package split.val",
    "--cfg hydra hydra/launcher=joblib hydra.run.dir=runs/${seed} seed=2",
    "--cfg all data=raster",
    "--cfg job --config-dir conf experiment=mine",
    "--info",
    "--info defaults model=tree",
    "-i defaults-tree --config-dir conf experiment=mine",
    "--hydra-help",
    "--version",
    "-sc install=bash",
]
LINES = ["mod", "model=", "model=tree model.", "hydra/sw", "-m seed=1,2 split.v", "data.path=./"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flags")
    (folder / "conf" / "experiment").mkdir(parents=True)
    (folder / "conf" / "experiment" / "mine.yaml").write_text(
        "# @package _global_\ndefaults: [{override /model: forest}]\nseed: ${split.seed}"
    )
    (folder / "wilt-exp.py").write_text(STOCK)
    return folder


@pytest.fixture(scope="module")
def stock(folder):
    """What it prints, by flags or by the line to complete."""
    calls = [("", flags.split()) for flags in FLAGS]
    calls += [(f"wilt-exp {line}", ["-sc", "query=bash"]) for line in LINES]
    program = [sys.executable, "wilt-exp.py", json.dumps(calls)]
    done = subprocess.run(program, cwd=folder, capture_output=True, text=True, check=True)
    return dict(zip([*FLAGS, *LINES], json.loads(done.stdout), strict=True))


@pytest.fixture
def ours(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)

    def printed(flags, line=""):
        monkeypatch.setenv("COMP_LINE", f"wilt-exp {line}")
        parser = Parser(add_help=False)
        train.add_arguments(parser)
        if flags.startswith("-sc"):
            complete(flags.split()[1:], COMMANDS)
        elif flags == "--version":
            with pytest.raises(SystemExit, match="0"):
                parser.parse_args([flags])
        else:
            train.run(parser.parse_intermixed_args(flags.split()))
        return capsys.readouterr().out

    return printed


@pytest.mark.parametrize("flags", FLAGS)
def test_a_flag_prints_what_stock_hydra_prints(flags, stock, ours):
    # Once a test has given a --config-dir, this process has our reader for it among its plugins.
    assert ours(flags).replace("\t\tCheckedFiles\n", "") == stock[flags] != ""


@pytest.mark.parametrize("line", LINES)
def test_a_line_is_completed_as_by_stock_hydra(line, stock, ours):
    assert ours("-sc query=bash", f"train {line}") == stock[line] != "\n"


def test_completion_knows_the_commands_and_the_users_folder(ours):
    assert ours("-sc query=bash", "p").split() == ["predict", "publish"]
    assert ours("-sc query=fish", "train -cd conf experiment=m") == "experiment=mine\n"
    assert ours("-sc query=bash", "train -cd co") == ours("-sc query=bash", "predict mod") == ""


def test_bash_completes_a_line(tmp_path):
    program = tmp_path / "wilt-exp"
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m wilt_exp "$@"\n')
    program.chmod(0o755)
    script = """eval "$(wilt-exp train -sc install=bash)"
    COMP_LINE="wilt-exp train model=fo" COMP_CWORD=2 hydra_bash_completion; echo $COMPREPLY"""
    env = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], env=env, capture_output=True, text=True)
    assert done.stdout == "model=forest\n", done.stderr


def test_no_flag_of_hydra_is_unknown():
    parser = Parser(add_help=False)
    train.add_arguments(parser)
    missing = get_args_parser()._option_string_actions.keys() - parser._option_string_actions.keys()
    assert missing == {"-sc", "--shell-completion"}


def test_cfg_shows_a_sweep_as_its_record_would_and_a_sweeper_as_its_search(ours):
    assert len(yaml.safe_load(ours("-m seed=1,2 --cfg job"))["sweep"]) == 2
    study = ours("hydra/sweeper=optuna hydra.sweeper.n_trials=7 --cfg job -p study")
    assert yaml.safe_load(study)["trials"] == 7


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--resolve", "Add --cfg job"),
        ("--package model", "Add --cfg job"),
        ("--run -m", "exclude each other"),
        ("--cfg job --info", "only one of"),
        ("--experimental-rerun config.pickle", "--config-dir RECORD"),
        ("-cd conf -cp other", "one folder"),
        ("--cfg job model.hiden=3", "Did you mean model.hidden"),
        ("--cfg hydra seed=1,2", "only --cfg job"),
        ("--cfg job -p modle", "modle is not a key.*Did you mean model"),
        ("--cfg job --resolve seed=${nowhere}", "nowhere"),
        ("-sc install=tcsh", "bash, zsh, fish"),
    ],
)
def test_flags_that_cannot_work_are_refused(flags, message, ours):
    with pytest.raises(UserError, match=message):
        ours(flags)
