import logging
import signal

import pytest
import pytorch_lightning as pl
import torch

from tests.models.general.jobs import make_job
from wilt_exp.base.errors import Interrupted, UserError
from wilt_exp.models.general.hardware import Hardware
from wilt_exp.models.general.lightning import quiet_trainer


class Counter(pl.LightningModule):
    def __init__(self, sends=None):
        super().__init__()
        self.automatic_optimization, self.steps, self.sends = False, 0, sends

    def configure_optimizers(self):
        return None

    def training_step(self, batch):
        self.steps += 1
        if self.sends:
            signal.raise_signal(self.sends)


def interrupt(number, frame):
    raise Interrupted(number)


def test_says_and_writes_nothing_even_under_slurm(tmp_path, monkeypatch, capfd, recwarn, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SLURM_NTASKS", "4")
    monkeypatch.setenv("SLURM_JOB_NAME", "sweep")
    monkeypatch.setattr(logging.getLogger("pytorch_lightning"), "propagate", True)
    stray = tmp_path / "hpc_ckpt_1.ckpt"
    stray.write_text("another project's")
    module = Counter()
    quiet_trainer(3).fit(module, range(2))
    assert module.steps == 6
    assert (*capfd.readouterr(), recwarn.list, caplog.records) == ("", "", [], [])
    assert list(tmp_path.iterdir()) == [stray]


@pytest.mark.parametrize(
    ("number", "handler", "raised", "arguments"),
    [
        (signal.SIGINT, interrupt, Interrupted, (2,)),
        (signal.SIGTERM, interrupt, Interrupted, (15,)),
        (signal.SIGINT, signal.default_int_handler, KeyboardInterrupt, ()),
        (signal.SIGTERM, signal.SIG_DFL, SystemExit, (143,)),
    ],
)
def test_a_signal_reaches_the_caller(number, handler, raised, arguments):
    before = signal.signal(number, handler)
    try:
        with pytest.raises(raised) as caught:
            quiet_trainer(3).fit(Counter(number), range(2))
        assert caught.value.args == arguments
        assert signal.getsignal(number) is handler
    finally:
        signal.signal(number, before)


@pytest.mark.parametrize(
    ("precision", "native", "work", "exact", "bf16"),
    [
        ("auto", True, 10**9, False, True),
        ("auto", False, 10**9, False, False),
        ("auto", True, 10**4, False, False),
        ("auto", True, 10**9, True, False),
        ("float32", True, 10**9, False, False),
        ("bf16", False, 10**4, False, True),
    ],
)
def test_bf16_is_used_where_it_pays(monkeypatch, precision, native, work, exact, bf16):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert Hardware.choose(make_job(precision=precision).trainer, work, exact=exact).bf16 == bf16


def test_threads_suit_the_work():
    trainer = make_job(threads=4).trainer
    assert [Hardware.choose(trainer, w, exact=False).threads for w in (10**4, 10**10)] == [1, 4]


def test_a_missing_gpu_is_explained(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(UserError, match="no CUDA device"):
        Hardware.choose(make_job(accelerator="gpu").trainer, 1, exact=False)
