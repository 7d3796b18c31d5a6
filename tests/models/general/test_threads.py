"""Fits in threads share torch's generator."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytorch_lightning as pl
import torch

from tests.models.general.jobs import deep, fit, make_job, same_weights
from wilt_exp.models.general.hardware import seeded
from wilt_exp.models.general.lightning import quiet_trainer


class Idle(pl.LightningModule):
    def __init__(self, stepped):
        super().__init__()
        self.automatic_optimization, self.stepped = False, stepped

    def configure_optimizers(self):
        return None

    def training_step(self, batch):
        self.stepped.set()


def test_fits_in_threads_equal_fits_alone():
    jobs = [make_job(model=deep(dropout=(0.5,)), seed=seed, batch_size=8) for seed in range(3)]
    state = torch.get_rng_state()
    with ThreadPoolExecutor(len(jobs)) as pool:
        together = list(pool.map(fit, jobs))
    assert torch.equal(torch.get_rng_state(), state)
    for job, own in zip(jobs, together, strict=True):
        assert same_weights(own.last, fit(job).last)


def test_an_unseeded_trainer_waits_for_a_seeded_block():
    """Lightning restores the generator, which would rewind the other thread's draws."""
    stepped = Event()
    trainer = quiet_trainer(1)
    with ThreadPoolExecutor(1) as pool, seeded(0):
        pool.submit(trainer.fit, Idle(stepped), range(1))
        assert not stepped.wait(0.3)
    assert stepped.is_set()
