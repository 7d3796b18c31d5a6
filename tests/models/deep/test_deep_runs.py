"""Deep and custom models through the runner, the record and the exports."""

import runpy
import signal
import sys

import numpy as np
import pandas as pd
import pytest

import wilt_exp
from wilt_exp.base.errors import Interrupted, UserError
from wilt_exp.data.covertype import Covertype
from wilt_exp.models.general.fitting import Fitting

QUICK = ("model.widths=[32,16]", "trainer.max_epochs=4")


@pytest.fixture(scope="module")
def cells():
    sample = Covertype(source="covertype", sample=True).load()
    return pd.DataFrame(sample.x, sample.source_rows, [column.name for column in sample.inputs])


def test_the_sample_is_learned_and_its_export_agrees(tmp_path, cells):
    overrides = "data=covertype_sample", "model.members=2", "model.frequencies=3", *QUICK
    record = wilt_exp.run(*overrides, out=tmp_path / "r")
    assert [record.summary["data"][side] for side in ("train", "val", "test")] == [
        12800,
        3200,
        4000,
    ]
    assert record.summary["test"]["accuracy"] > 0.68
    assert record.summary["val"]["macro_f1"] == pytest.approx(record.curves["val/macro_f1"].max())

    model, rows = wilt_exp.load_model(record), cells[:40].astype(float)
    names = [f"score_{name}" for name in model.classes]
    expected = model.predict(rows)[names].to_numpy()
    model.export("python", tmp_path / "model.py")
    predict = runpy.run_path(tmp_path / "model.py")["predict"]
    exported = pd.DataFrame(map(predict, rows.to_dict("records")))[names]
    np.testing.assert_allclose(exported, expected, atol=1e-5)


def test_the_write_ups_recipe_has_its_layers(tmp_path):
    overrides = "experiment=covertype_keras", "data=covertype_sample", "trainer.max_epochs=1"
    record = wilt_exp.run(*overrides, out=tmp_path / "r")
    assert record.summary["model"]["parameters"] == 55 * 128 + 129 * 64 + 65 * 7
    assert record.summary["data"]["class_weights"]["Cottonwood/Willow"] == pytest.approx(30, abs=1)


def test_deep_large_is_a_committee_trained_with_adamw(tmp_path):
    record = wilt_exp.run("model=deep_large", *QUICK, out=tmp_path / "r")
    assert record.summary["model"]["members"] == record.config["model"]["members"] > 1
    assert record.config["optimizer"]["kind"] == "adamw"
    assert record.summary["test"]["accuracy"] > 0.7


def test_an_interrupted_run_goes_on_from_its_last_epoch(tmp_path, monkeypatch):
    whole = wilt_exp.run("model=deep", *QUICK, out=tmp_path / "whole")
    judge, judged = Fitting.judge, []

    def interrupting(fitting, *epoch):
        judged.append(fitting.history.epoch + 1)
        if len(judged) == 3:
            raise Interrupted(signal.SIGINT)
        return judge(fitting, *epoch)

    monkeypatch.setattr(Fitting, "judge", interrupting)
    with pytest.raises(Interrupted):
        wilt_exp.run("model=deep", *QUICK, out=tmp_path / "r")
    resumed = wilt_exp.run("model=deep", *QUICK, out=tmp_path / "r")
    assert judged == [1, 2, 3, 3, 4]
    pd.testing.assert_frame_equal(resumed.predictions, whole.predictions)


def test_a_users_module_and_loss_are_trained_saved_and_trusted(tmp_path, monkeypatch):
    (tmp_path / "field_nets.py").write_text(
        "from torch import nn\n"
        "def make(inputs, outputs, width):\n"
        "    steps = nn.Linear(inputs, width), nn.BatchNorm1d(width), nn.Linear(width, outputs)\n"
        "    return nn.Sequential(*steps)\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    own = "model._target_=field_nets.make", "+model.width=3", "trainer.max_epochs=20"
    loss = "loss._target_=torch.nn.CrossEntropyLoss", "+loss.label_smoothing=0.1"
    record = wilt_exp.run(*own, *loss, out="r")
    assert record.summary["model"]["parameters"] == 18 + 6 + 4
    assert record.summary["test"]["accuracy"] > 0.7
    with pytest.raises(UserError, match="--trust-code"):
        wilt_exp.load_model(record)
    model = wilt_exp.load_model(record, trust_code=True)
    rows = pd.DataFrame([[120, 180, 110, 400, 20], [120, 300, 110, 700, 20]], columns=model.inputs)
    assert model.predict(rows)["predicted"].tolist() == ["w", "n"]
