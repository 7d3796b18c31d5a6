"""The source of the user's module and loss is part of what a record is."""

import subprocess
import sys
from pathlib import Path

import pytest

import wilt_exp
from tests.experiments.tables import wilt_frame
from wilt_exp.base.errors import UserError
from wilt_exp.base.source_files import definition

NET = """
from torch import nn
from my_parts import ACTIVATION

class Net(nn.Sequential):
    def __init__(self, inputs, outputs):
        super().__init__(nn.Linear(inputs, 4), ACTIVATION(), nn.Linear(4, outputs))

def squared(logits, y):
    return (logits.softmax(1)[:, 1] - y) ** 2
"""
OWN = ["model._target_=my_nets.Net", "trainer.max_epochs=5"]


def activation(name):
    Path("my_parts.py").write_text(f"from torch import nn\nACTIVATION = nn.{name}\n")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    Path("my_nets.py").write_text(NET)
    activation("Tanh")


def scores(record):
    return list(wilt_exp.load_model(record, trust_code=True).predict(wilt_frame())["score_w"])


def test_an_edit_reaches_a_new_record_and_never_an_old_one(train):
    old = train(*OWN, out="old")
    before = scores(old)
    activation("ReLU")
    assert train(*OWN).summary["val"] != old.summary["val"]
    with pytest.raises(UserError, match="code of my_parts has changed"):
        train(*OWN, "seed=0,1", out="old")
    for source in (old, old.path / "model.safetensors"):
        with pytest.raises(UserError, match="its code has changed"):
            scores(source)
    Path("my_parts.py").write_bytes((old.path / "code" / "my_parts.py").read_bytes())
    assert scores(old) == before


def test_a_comment_is_no_change_and_an_edited_loss_is_one(train):
    loss = ["loss._target_=my_nets.squared", "trainer.max_epochs=3"]
    first = train(*loss, out="r").summary
    Path("my_nets.py").write_text(f"# A remark.\n{NET}")
    assert train(*loss, out="r").summary == first
    Path("my_nets.py").write_text(NET.replace("** 2", "** 4"))
    with pytest.raises(UserError, match="code of my_nets has changed"):
        train(*loss, out="r")


def test_scores_that_are_not_numbers_fail_a_trial_and_mended_code_may_go_on(train, tmp_path):
    Path("my_parts.py").write_text(
        "from torch import nn\nACTIVATION = lambda: nn.Threshold(9e9, float('nan'))\n"
    )
    with pytest.raises(UserError, match="1 of 1 trials failed"):
        train(*OWN, "wandb=offline", out="r")
    assert "not numbers" in wilt_exp.open_record(tmp_path / "r").trials.loc[0, "error"]
    activation("Tanh")
    assert train(*OWN, out="r").trials[["trial", "status"]].values.tolist() == [[0, "finished"]]


def test_the_users_commit_is_kept(train):
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add a net"]):
        subprocess.run([*git, *arguments], check=True)
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    assert train(*OWN).manifest["user_git_commit"] == commit


def test_a_class_that_a_notebook_defines_is_known_by_its_definition(train, monkeypatch):
    cell = NET.replace("from my_parts import ACTIVATION", "").replace("ACTIVATION", "nn.{}")
    notebook = type(sys)("__main__")
    monkeypatch.setitem(sys.modules, "__main__", notebook)
    own = ["model._target_=__main__.Net", "trainer.max_epochs=3"]
    exec(cell.format("Tanh"), vars(notebook))
    first = train(*own, out="r").summary
    exec(cell.format("Tanh") + "unrelated = 1", vars(notebook))
    assert train(*own, out="r").summary == first
    exec(cell.format("ReLU"), vars(notebook))
    with pytest.raises(UserError, match=r"code of __main__\.Net has changed"):
        train(*own, out="r")


@pytest.mark.parametrize(
    "cell",
    [
        "class Net:\n    layer = nn.{}",
        "class Net:\n    @property\n    def layer(self):\n        return nn.{}",
        "LAYER = nn.{}\ndef Net():\n    return LAYER",
        "LAYERS = [nn.{}(), object()]\ndef Net():\n    return LAYERS",
        "import my_parts\ndef Net():\n    return my_parts.ACTIVATION",
    ],
)
def test_what_a_notebooks_definition_uses_is_part_of_it(cell, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setitem(sys.modules, "my_parts", type(sys)("my_parts"))

    def digests(layer):
        notebook = type(sys)("__main__")
        activation(layer)
        exec(f"from torch import nn\n{cell.format(layer)}", vars(notebook))
        return [file.digest for file in definition(notebook, "Net")]

    assert digests("Tanh") == digests("Tanh") != digests("ReLU")
