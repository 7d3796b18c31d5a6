"""Built-in networks in Lightning's own loop."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import pytorch_lightning as pl
import torch
from torch import nn
from torch.nn import functional

import wilt_exp
from tests.experiments.tables import as_data, plots
from tests.models.general.jobs import (
    ADAMW,
    LBFGS,
    Listener,
    blobs,
    cross_entropy,
    deep,
    fit,
    make_job,
    random_network,
)
from wilt_exp.base.errors import UserError
from wilt_exp.models.family import Monitor
from wilt_exp.models.general.fit import fit_network
from wilt_exp.models.general.module import NetworkModule
from wilt_exp.models.network import scores_of
from wilt_exp.models.training import Loss, Optimizer

IDLE = {"idle": {"_target_": "pytorch_lightning.Callback"}}
DEEP = ("model=deep", "model.widths=[8]", "model.frequencies=1")


def callback(name, **arguments):
    return {"own": {"_target_": f"lightning.pytorch.callbacks.{name}", **arguments}}


@pytest.fixture
def data(tmp_path):
    return as_data(plots().drop(columns=["stand", "soil"]).fillna(0), tmp_path / "plots.csv")


@pytest.mark.parametrize(
    ("optimizer", "model"),
    [(ADAMW, deep(dropout=(0.2,), smoothing=0.1)), (Optimizer(kind="lbfgs", l2=0.01), deep())],
)
def test_a_callback_that_does_nothing_changes_no_curve(optimizer, model):
    fast, looped = (
        fit(make_job(model=model, optimizer=optimizer, callbacks=own)) for own in ({}, IDLE)
    )
    assert (looped.best_epoch, looped.stop) == (fast.best_epoch, "max_epochs")
    assert looped.curves.keys() == fast.curves.keys()
    for name, curve in fast.curves.items():
        np.testing.assert_allclose(looped.curves[name], curve, rtol=1e-5)


def test_a_torch_optimizer_with_clipping_and_accumulation_equals_a_loop_by_hand():
    problem, start = blobs(train=128), random_network(4, 5, 3)
    sgd = Optimizer(target="torch.optim.SGD", arguments={"lr": 0.3, "momentum": 0.9})
    keys = {"batch_size": 32, "accumulate_grad_batches": 4, "gradient_clip_val": 0.1}
    loss = Loss(kind="cross_entropy", weights="none")
    fitted = fit_network(make_job(problem, None, loss, sgd, **keys), start, 5, Monitor())

    network = nn.Sequential(nn.Linear(4, 5), nn.Tanh(), nn.Linear(5, 3))
    arrays = [torch.tensor(values).float() for layer in start.layers for values in layer]
    network.load_state_dict(dict(zip(network.state_dict(), arrays, strict=True)))
    optimizer = torch.optim.SGD(network.parameters(), lr=0.3, momentum=0.9)
    for _ in range(5):
        optimizer.zero_grad()
        logits = network(torch.tensor(problem.x_train))
        functional.cross_entropy(logits, torch.tensor(problem.y_train)).backward()
        assert nn.utils.clip_grad_norm_(network.parameters(), 0.1) > 0.1
        optimizer.step()
    np.testing.assert_allclose(fitted.last.layers[0][0], network[0].weight.detach(), atol=1e-5)


@pytest.mark.parametrize(
    ("keys", "epochs", "stop"),
    [
        ({"fast_dev_run": 1}, 1, "max_steps"),
        ({"max_steps": 6}, 2, "max_steps"),
        ({"max_steps": 33, "limit_train_batches": 1, "max_epochs": None}, 33, "max_steps"),
        ({"max_time": {"seconds": 1e-6}}, 1, "max_time"),
        ({"callbacks": callback("EarlyStopping", monitor="val/loss", min_delta=9)}, 4, "callback"),
        ({"callbacks": callback("EarlyStopping", monitor="val/accuracy", mode="max",
                                stopping_threshold=0), "min_epochs": 3}, 3, "callback"),
    ],
)  # fmt: skip
def test_lightnings_limits_end_a_fit(keys, epochs, stop):
    listener = Listener()
    fitted = fit(make_job(**keys), listener)
    assert (len(fitted.curves["val/loss"]) - 1, fitted.stop) == (epochs, stop)
    assert listener.epochs == list(range(epochs + 1))


def test_patience_waits_for_min_epochs_and_pruning_does_not():
    still = Optimizer(target="torch.optim.SGD", arguments={"lr": 0})
    job = make_job(model=deep(batch_norm=False), optimizer=still, patience=1, min_epochs=4)
    waited, pruned = fit(job), fit(job, Listener(on_epoch=lambda epoch: epoch < 2))
    assert (len(waited.curves["val/loss"]), waited.stop) == (5, "patience")
    assert (len(pruned.curves["val/loss"]), pruned.stop) == (3, "pruned")


def test_a_fit_that_diverges_keeps_its_last_good_point():
    wild = Optimizer(target="torch.optim.SGD", arguments={"lr": 1e30})
    job = make_job(model=deep(batch_norm=False), optimizer=wild)
    fitted = fit(job)
    assert fitted.stop == "non_finite"
    assert np.isfinite(fitted.last.scores(job.problem.x_val)).all()


def test_weights_that_a_callback_sets_at_the_end_are_measured():
    averaging = callback("StochasticWeightAveraging", swa_lrs=0.01, swa_epoch_start=2)
    job = make_job(model=deep(batch_norm=False), optimizer=replace(ADAMW, schedule="constant"),
                   callbacks=averaging)  # fmt: skip
    fitted, problem = fit(job), job.problem
    assert len(fitted.curves["val/loss"]) == 1 + 6 + 1
    last = cross_entropy(job, fitted.last.scores(problem.x_val), problem.y_val)
    assert last == pytest.approx(fitted.curves["val/loss"][-1], abs=1e-5)


def test_a_committee_learns_and_deterministic_lasts_only_for_the_fit():
    fitted = fit(make_job(model=deep(members=2), deterministic=True))
    assert fitted.curves["train/loss"][-1] < 0.7 * fitted.curves["train/loss"][0]
    assert not torch.are_deterministic_algorithms_enabled()


@pytest.mark.parametrize("val", [0, 60])
def test_monitoring_an_unknown_name_lists_the_known(val):
    job = make_job(blobs(val=val), callbacks=callback("ModelCheckpoint", monitor="loss"))
    with pytest.raises(UserError, match="train/loss"):
        fit(job)


def test_lbfgs_refuses_clipping_from_a_config_file_too():
    with pytest.raises(UserError, match="Add optimizer=adamw"):
        fit(make_job(optimizer=LBFGS, gradient_clip_val=1))


@pytest.mark.parametrize("model", [("model=shallow",), (*DEEP, "model.best_by=loss")])
def test_each_trials_checkpoint_loads_in_plain_lightning(train, data, model, capsys):
    record = train(*data, *model, "callbacks=default", "trainer.max_epochs=4", "seed=0,1")
    assert capsys.readouterr().err.count("For callbacks, the general module trains") == 1
    x = np.random.default_rng(0).normal(size=(5, 2)).astype(np.float32)
    for trial in (0, 1):
        (best,) = (record.path / f"lightning/trial_{trial}/checkpoints").glob("epoch=*.ckpt")
        module = NetworkModule.load_from_checkpoint(best, weights_only=True)
        trainer = pl.Trainer(barebones=True, accelerator="cpu")
        (logits,) = trainer.predict(module, torch.utils.data.DataLoader(x, batch_size=5))
        kept = wilt_exp.load_model(record, trial=trial).model.classifier
        np.testing.assert_allclose(scores_of(logits.numpy()), kept.scores(x), atol=1e-5)
    (rate, *_) = (name for name in record.curves if name.startswith("lr-"))
    assert record.curves[rate].notna().sum() == 2 * 4
    assert f"{rate} by epoch" in (record.path / "report.html").read_text()


def test_ckpt_path_goes_on_as_if_never_stopped(train, data, tmp_path):
    keys = (*data, *DEEP, "model.dropout=0.1", "trainer.max_epochs=5")
    every = ("callbacks=model_checkpoint", "callbacks.model_checkpoint.save_top_k=-1")
    elsewhere = f"callbacks.model_checkpoint.dirpath={tmp_path / 'mine'}"
    whole = train(*keys, *every, elsewhere, "trainer.profiler=simple")
    assert "training_step" in (whole.path / "lightning/trial_0/fit-profile.txt").read_text()
    (second,) = (tmp_path / "mine" / "trial_0").glob("epoch=1-*.ckpt")
    third = second.rename(tmp_path / "third.ckpt")
    resumed = train(*keys, f"ckpt_path={third}")
    expected = whole.curves["val/loss"].where(whole.curves["epoch"] >= 2)
    np.testing.assert_allclose(resumed.curves["val/loss"], expected, rtol=1e-5)
    with pytest.raises(UserError, match="learned from other rows"):
        train(*keys, f"ckpt_path={third}", "split.seed=1")
    with pytest.raises(UserError, match="trials failed"):
        train(*keys[:-1], "trainer.max_epochs=2", f"ckpt_path={third}", out="done")
    assert "Nothing is left to train" in (tmp_path / "done/errors/trial_0.txt").read_text()


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_no_checkpoint_is_unpickled(train, data, tmp_path):
    keys, sprung = (*data, *DEEP, "trainer.max_epochs=1"), tmp_path / "sprung"
    record = train(*keys, "callbacks=model_checkpoint", out="r")
    for path in record.path.rglob("*.ckpt"):
        path.write_bytes(pickle.dumps(Trap(sprung), protocol=2))
    grown = train(*keys, "callbacks=model_checkpoint", "seed=0,1", out="r")
    assert wilt_exp.load_model(grown, trial=0).classes == ["ash", "elm", "oak"]
    with pytest.raises(UserError, match="never unpickled"):
        train(*keys, f"ckpt_path={path}")
    assert not sprung.exists()
