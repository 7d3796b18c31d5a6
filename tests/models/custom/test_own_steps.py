"""A LightningModule of the user's."""

import sys

import numpy as np
import pandas as pd
import pytest
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader, TensorDataset

import wilt_exp
from tests.experiments.tables import as_data, designed, plots
from tests.models.general.jobs import Listener, blobs, fit, make_job
from wilt_exp.base.errors import UserError
from wilt_exp.base.user_code import locate, notice_edits
from wilt_exp.models.custom import Custom

SOURCE = """
import random

import pytorch_lightning as pl
import torch
from torch import nn
from torch.nn import functional as F

class Lit(pl.LightningModule):
    def __init__(self, inputs, classes, lr=0.2):
        super().__init__()
        self.save_hyperparameters()
        self.layer = nn.Linear(inputs, classes)
        self.losses = []

    def forward(self, x):
        return self.layer(x)

    def training_step(self, batch, number):
        x, y = batch
        self.losses.append(F.cross_entropy(self(x), y))
        self.log("rows", float(len(y)))
        self.log("in_training_mode", float(self.layer.training))
        return self.losses[-1]

    def validation_step(self, batch, number):
        x, y = batch
        self.log("val/loss", F.cross_entropy(self(x), y))

    def on_train_epoch_end(self):
        self.log("<b>chance</b>", random.random())

    def configure_optimizers(self):
        sgd = torch.optim.SGD(self.parameters(), lr=self.hparams.lr)
        return [sgd], [torch.optim.lr_scheduler.StepLR(sgd, 1, gamma=0.5)]

class AsInTheTemplate(pl.LightningModule):
    def __init__(self, net, optimizer, class_weights):
        super().__init__()
        self.net, self.make_optimizer, self.class_weights = net, optimizer, class_weights
        self.automatic_optimization = False

    def forward(self, x):
        return self.net(x)

    def training_step(self, batch):
        self.optimizers().zero_grad()
        weights = torch.tensor(self.class_weights)
        self.manual_backward(F.cross_entropy(self(batch[0]), batch[1], weights))
        self.optimizers().step()
        self.log("mean_weight", weights[batch[1]].mean(), on_step=False, on_epoch=True)

    def configure_optimizers(self):
        return self.make_optimizer(params=self.parameters())

class OneOutput(Lit):
    def __init__(self, inputs, outputs):
        super().__init__(inputs, outputs)

def factory(inputs, outputs):
    return Lit(inputs, outputs)

class LightningModule(nn.Linear):
    pass

class OfAnotherPackage(LightningModule):
    def training_step(self): ...

class Counter(pl.Callback):
    def on_validation_epoch_end(self, trainer, module):
        self.log("seen", trainer.callback_metrics["val/loss"])
"""
LIT = ("model=shallow", "model._target_=own_lit.Lit")


@pytest.fixture(autouse=True)
def own_module(tmp_path, monkeypatch):
    (tmp_path / "own_lit.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    notice_edits()
    yield
    sys.modules.pop("own_lit", None)


@pytest.fixture
def data(tmp_path):
    return as_data(plots(classes=("ash", "elm")).drop(columns="stand"), tmp_path / "plots.csv")


def custom(name="Lit", **arguments):
    return Custom(family="custom", target=f"own_lit.{name}", arguments=arguments)


def test_it_trains_as_in_plain_lightning():
    job = make_job(model=custom(lr=0.5), seed=3, batch_size=1000, max_epochs=4)
    fitted, problem = fit(job), job.problem

    torch.manual_seed(3)
    module = locate("own_lit.Lit", "")(4, 3, lr=0.5)
    train, val = (
        DataLoader(TensorDataset(torch.tensor(x), torch.tensor(y)), batch_size=1000)
        for x, y in ((problem.x_train, problem.y_train), (problem.x_val, problem.y_val))
    )
    trainer = pl.Trainer(max_epochs=4, logger=False, enable_checkpointing=False, accelerator="cpu")
    trainer.fit(module, train, val)
    torch.testing.assert_close(fitted.last.module.state_dict(), module.state_dict())
    logged = trainer.callback_metrics["val/loss"].item()
    assert fitted.curves["logged/val/loss"][-1] == pytest.approx(logged, rel=1e-5)
    assert fitted.curves["in_training_mode"][1:].tolist() == [1] * 4


def test_its_logs_are_curves_that_repeat_and_reach_a_listener_with_their_epoch():
    heard = []
    listener = Listener()
    listener.epoch = lambda job, epoch, figures: heard.append(figures.get("<b>chance</b>")) or True
    job = make_job(model=custom(), max_epochs=4, check_val_every_n_epoch=2)
    curves = fit(job, listener).curves
    np.testing.assert_equal(fit(job).curves, curves)
    assert heard == [None, *curves["<b>chance</b>"][1:]]
    assert curves["rows"][1:].tolist() == [130 / 4] * 4
    assert np.flatnonzero(~np.isnan(curves["logged/val/loss"])).tolist() == [2, 4]


def test_a_module_as_in_the_template_gets_its_objects_and_optimizes_by_hand():
    model = custom(
        "AsInTheTemplate",
        net={"_target_": "torch.nn.Linear", "_args_": [4, 3]},
        optimizer={"_target_": "torch.optim.Adam", "_partial_": True, "lr": 0.1},
    )
    job = make_job(blobs(val=0), model)
    fitted = fit(job)
    assert fitted.curves["train/loss"][-1] < 0.7 * fitted.curves["train/loss"][0]
    assert fitted.curves["mean_weight"][-1] == pytest.approx(1, abs=1e-5)
    restored, x = fitted.classifier.state().restore(trust_code=True), job.problem.x_train
    np.testing.assert_array_equal(restored.scores(x), fitted.last.scores(x))
    assert model.class_shares(job) == pytest.approx([1 / 3] * 3)
    assert custom().class_shares(job) == pytest.approx(job.problem.class_counts / 130)


def test_it_gets_a_sweep_a_report_checkpoints_and_predict(train, data, tmp_path, capsys):
    keys = ("+model.lr=0.0001,0.3", "trainer.max_epochs=3", "trainer.batch_size=16")
    record = train(*data, *LIT, *keys, "callbacks=default")
    assert capsys.readouterr().err.count("trains by its own steps") == 1
    assert record.summary["selected"]["model.lr"] == 0.3
    rates = record.curves.query("trial == 1")["lr-SGD"]
    np.testing.assert_allclose(rates, [np.nan, 0.3, 0.15, 0.075])
    page = (record.path / "report.html").read_text()
    assert "&lt;b&gt;chance&lt;/b&gt; by epoch" in page
    assert "<b>chance" not in page

    model = wilt_exp.load_model(record, trust_code=True)
    rows = pd.read_csv(tmp_path / "plots.csv").iloc[record.predictions["row"] - 1]
    assert len(rows)
    np.testing.assert_allclose(
        model.predict(rows)["score_elm"], record.predictions["score_elm"], atol=1e-5
    )
    last = record.path / "lightning/trial_1/checkpoints/last.ckpt"
    loaded = locate("own_lit.Lit", "").load_from_checkpoint(last, weights_only=True)
    torch.testing.assert_close(loaded.state_dict(), model.model.classifier.module.state_dict())


def test_a_callback_of_the_users_sees_our_figures_and_is_part_of_the_result(train, data, tmp_path):
    keys = (*data, "model=shallow", "trainer.max_epochs=2", "+callbacks.c._target_=own_lit.Counter")
    curves = train(*keys, out="r").curves
    np.testing.assert_allclose(curves["seen"][1:], curves["val/loss"][1:], rtol=1e-6)
    (tmp_path / "own_lit.py").write_text(SOURCE + "EDITED = True\n")
    with pytest.raises(UserError, match="code of own_lit has changed"):
        train(*keys, out="r")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("OneOutput", "out of bounds.* the argument `classes`"),
        ("factory", "Name its class, Lit"),
        ("OfAnotherPackage", "from pytorch_lightning import"),
    ],
)
def test_an_unusable_module_is_explained(name, message):
    with pytest.raises(UserError, match=message):
        fit(make_job(blobs(2), custom(name)))


@pytest.mark.parametrize("key", ["optimizer=adamw", "optimizer.l2=1", "optimizer._target_=a.B"])
def test_keys_that_it_would_ignore_are_refused(key):
    with pytest.raises(UserError, match="makes its own in configure_optimizers"):
        designed(*LIT, key)


def test_a_key_that_it_reads_by_interpolation_is_kept():
    keys = ("model=deep", LIT[1], "+model.lr=${optimizer.lr}", "optimizer.lr=0.1,0.2")
    assert [arm.settings.model.arguments["lr"] for arm in designed(*keys).arms] == [0.1, 0.2]
