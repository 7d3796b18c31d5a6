import sys

import numpy as np
import pandas as pd
import pytest

import wilt_exp
from tests.models.general.jobs import ADAMW, LBFGS, blobs, cross_entropy, fit, make_job
from wilt_exp.base.errors import UserError
from wilt_exp.base.user_code import notice_edits
from wilt_exp.data.dataset import EMBEDDED
from wilt_exp.models.custom import Custom

SOURCE = """
from torch import nn

class Net(nn.Sequential):
    def __init__(self, inputs, outputs, hidden=2, slope=0.0):
        super().__init__(
            nn.Linear(inputs, hidden), nn.BatchNorm1d(hidden), nn.LeakyReLU(slope),
            nn.Dropout(0.1), nn.Linear(hidden, outputs),
        )

def too_wide(inputs, outputs):
    return nn.Linear(inputs, outputs + 1)

def fixed(inputs, outputs):
    return nn.Linear(inputs, outputs).requires_grad_(False)
"""


@pytest.fixture(autouse=True)
def own_module(tmp_path, monkeypatch):
    (tmp_path / "own_nets.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    notice_edits()
    yield
    sys.modules.pop("own_nets", None)


def custom(name="Net", **arguments):
    inherited = {"hidden": 5, "unrelated": True}
    target = f"own_nets.{name}"
    return Custom(family="custom", target=target, arguments=arguments, inherited=inherited)


@pytest.mark.parametrize(("classes", "optimizer"), [(2, LBFGS), (3, ADAMW)])
def test_the_restored_module_has_the_best_validation_loss(classes, optimizer):
    job = make_job(blobs(classes), custom(slope=0.1), optimizer=optimizer, max_epochs=30)
    fitted, (x, y) = fit(job), (job.problem.x_val, job.problem.y_val)
    restored, curve = fitted.classifier.state().restore(trust_code=True), fitted.curves["val/loss"]
    assert restored.blueprint.arguments == {"hidden": 5, "slope": 0.1}
    assert restored.size() == {"parameters": 35 + 6 * (1 if classes == 2 else 3)}
    assert cross_entropy(job, restored.scores(x), y) == pytest.approx(curve.min(), abs=1e-5)
    assert cross_entropy(job, fitted.last.scores(x), y) == pytest.approx(curve[-1], abs=1e-5)
    assert curve.min() < 0.8 * curve[0]
    assert restored.scores(np.empty((0, 4))).shape == (0, classes)


def test_restoring_imports_nothing_without_trust():
    state = fit(make_job(model=custom())).classifier.state()
    del sys.modules["own_nets"]
    with pytest.raises(UserError, match="--trust-code"):
        state.restore()
    assert "own_nets" not in sys.modules


def test_changed_code_is_explained(tmp_path):
    state = fit(make_job(model=custom())).classifier.state()
    (tmp_path / "own_nets.py").write_text(SOURCE.replace("nn.BatchNorm1d(hidden), ", ""))
    notice_edits()
    with pytest.raises(UserError, match="Restore the code"):
        state.restore(trust_code=True)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("Nett", {}, "Cannot import model._target_=own_nets.Nett"),
        ("Net", {"slop": 1}, "unexpected keyword argument 'slop'"),
        ("Net", {"outputs": 3}, "comes from the data"),
        ("too_wide", {}, r"returned \(3, 4\), not \(3, 3\)"),
        ("fixed", {}, "nothing to learn"),
    ],
)
def test_an_unusable_module_is_explained(name, arguments, message):
    with pytest.raises(UserError, match=message):
        fit(make_job(model=custom(name, **arguments)))


def test_a_module_and_a_loss_from_the_users_config_folder_train_and_predict(train, tmp_path):
    files = {
        "model": "_target_: own_nets.Net\nhidden: 3\n",
        "loss": "_target_: torch.nn.CrossEntropyLoss\nlabel_smoothing: 0.1\n",
    }
    for group, text in files.items():
        (tmp_path / "conf" / group).mkdir(parents=True)
        (tmp_path / "conf" / group / "mine.yaml").write_text(text)
    overrides = ("data=wilt_official", "model=mine", "loss=mine", "trainer.max_epochs=5")
    record = train(*overrides, config_dir=tmp_path / "conf")
    model = wilt_exp.load_model(record, trust_code=True)
    assert model.model.classifier.size() == {"parameters": 18 + 6 + 4}
    scored = model.predict(pd.read_csv(EMBEDDED / "wilt" / "testing.csv.gz"))
    accuracy = (scored["predicted"] == scored["class"]).mean()
    assert accuracy == pytest.approx(record.summary["test"]["accuracy"])
