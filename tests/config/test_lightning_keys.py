"""Lightning's keys in the config: each is understood, or refused with a remedy."""

import inspect

import pytest
import pytorch_lightning as pl
import torch

from tests.experiments.tables import designed, settings_of
from wilt_exp.base.errors import UserError
from wilt_exp.config.trainer_keys import why_fixed
from wilt_exp.models.general.module import make_optimizer


def test_every_argument_of_lightnings_trainer_is_a_key_or_has_a_remedy():
    keys = designed("model=deep").arms[0].config["trainer"]
    arguments = inspect.signature(pl.Trainer).parameters
    assert [name for name in arguments if name not in keys and not why_fixed(name)] == []


def test_the_templates_trainer_asks_for_nothing_more():
    neutral = "_target_=lightning.pytorch.trainer.Trainer min_epochs=1 devices=1 num_nodes=1"
    neutral += " check_val_every_n_epoch=1 deterministic=false limit_train_batches=1.0"
    keys = [f"+trainer.{key}" for key in neutral.split()]
    assert settings_of("model=shallow", *keys, "callbacks=none") == settings_of("model=shallow")


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("precision", "32", "float32"),
        ("precision", "bf16-mixed", "bf16"),
        ("accelerator", "cuda", "gpu"),
        ("devices", "[1]", (1,)),
        ("max_time", "00:01:00:30", {"seconds": 3630}),
        ("max_time", "{minutes:2}", {"seconds": 120}),
        ("fast_dev_run", "true", 1),
        ("limit_train_batches", "1", 1),
        ("limit_train_batches", "0.5", 0.5),
    ],
)
def test_lightnings_spellings(key, typed, value):
    read = getattr(settings_of("model=deep", f"trainer.{key}={typed}").trainer, key)
    assert (read, type(read)) == (value, type(value))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("model=shallow trainer.batch_size=16,64", "L-BFGS.* Add optimizer=adamw"),
        ("model=shallow trainer.gradient_clip_val=1", "L-BFGS.* Add optimizer=adamw"),
        ("model=forest callbacks=default", "does not apply to model=forest"),
        ("model=forest +callbacks.a._target_=b.C", "does not apply to model=forest"),
        ("model=boosting trainer.max_time=00:00:01:00", "does not apply to model=boosting"),
        ("model=tree ckpt_path=a.ckpt", "does not apply to model=tree"),
        ("model=linear +optimizer._target_=torch.optim.SGD", "does not apply to model=linear"),
        ("trainer=gpu", "trainer.accelerator=gpu"),
        ("trainer.devices=2", "one device.* hydra/launcher"),
        ("trainer.strategy=ddp", "one device.* hydra/launcher"),
        ("+trainer.strategy=ddp", "one device.* hydra/launcher"),
        ("+trainer.limit_test_batches=1", "split.test"),
        ("trainer.limit_val_batches=2", "only to a LightningModule"),
        ("trainer.precision=16-mixed", "Use bf16-mixed"),
        ("trainer.max_time=60", "DD:HH:MM:SS"),
        ("trainer.min_epochs=5 trainer.max_epochs=4", "must not exceed"),
        ("trainer.gradient_clip_algorithm=value", "needs trainer.gradient_clip_val"),
        ("ckpt_path=last", "not a readable file"),
        ("+callbacks.early_stopping.patience=3", "has no _target_"),
        ("+callbacks.a._target_=torch.nn.ReLU", "subclass of pytorch_lightning.Callback"),
        ("+callbacks.a._target_=nowhere.A", "Cannot import callbacks.a._target_"),
        ("callbacks=default callbacks.early_stopping.mode=low", "early_stopping failed.*mode"),
        ("callbacks=early_stopping split.val=0", "monitor=val/loss needs validation rows"),
        ("optimizer._target_=torch.optim.SGD +optimizer.moment=1", "keyword argument 'moment'"),
        ("optimizer._target_=torch.optim.Rprop optimizer.weight_decay=1", "no argument of that"),
        ("model=shallow optimizer._target_=torch.optim.SGD optimizer.l2=1", "not a key"),
    ],
)
def test_a_refusal_comes_before_the_record(train, tmp_path, keys, message):
    model = [] if "model=" in keys else ["model=deep"]
    with pytest.raises(UserError, match=message):
        train(*model, *keys.split(), out="r")
    assert not (tmp_path / "r").exists()


def test_callbacks_in_a_config_file_are_refused_for_a_forest(train, tmp_path):
    (tmp_path / "conf/experiment").mkdir(parents=True)
    overlay = "# @package _global_\ndefaults:\n  - override /callbacks: default\n"
    (tmp_path / "conf/experiment/watched.yaml").write_text(overlay)
    with pytest.raises(UserError, match="callbacks does not apply to model=forest"):
        train("model=forest", "experiment=watched", config_dir=tmp_path / "conf")


def test_in_a_sweep_they_go_to_the_arms_that_can_use_them():
    keys = ("+callbacks=default", "callbacks.early_stopping=null", "trainer.batch_size=16,64")
    arms = designed("model=forest,shallow,deep", *keys).arms
    found = [(len(own.settings.trainer.callbacks), own.settings.trainer.batch_size) for own in arms]
    assert found == [(0, None), (2, None), (2, 16), (2, 64)]


@pytest.mark.parametrize("model", ["shallow", "deep"])
def test_any_optimizer_gets_its_keys(model):
    targets = "optimizer._target_=torch.optim.SGD,torch.optim.Rprop"
    arms = designed(f"model={model}", targets, "optimizer.lr=0.5").arms
    made = [make_optimizer(torch.nn.Linear(2, 2), arm.settings.optimizer) for arm in arms]
    assert [(type(own).__name__, own.defaults["lr"]) for own in made] == [
        ("SGD", 0.5),
        ("Rprop", 0.5),
    ]
    assert made[0].defaults["weight_decay"] == (0.03 if model == "deep" else 0)


def test_bf16_leaves_the_fused_kernel_and_says_so(train, capsys):
    train("model=shallow", "trainer.precision=bf16-mixed", "trainer.max_epochs=1")
    assert "general module trains instead of the fused kernel" in capsys.readouterr().err
