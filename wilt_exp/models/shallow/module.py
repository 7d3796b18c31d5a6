"""The population's Lightning module."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait

import numpy as np
import pytorch_lightning as pl

from wilt_exp.models.family import Monitor
from wilt_exp.models.general.lightning import quiet_trainer
from wilt_exp.models.shallow.population import Population

_WORK_PER_THREAD = 1_000_000
"""Multiply-adds a round, below which another thread gains nothing."""


class PopulationModule(pl.LightningModule):
    """One epoch advances every unfinished member by one L-BFGS iteration.

    Further threads make rounds of their own meanwhile. No thread ever waits for another, so a
    busy neighbour on the machine slows only the thread whose core it takes.
    """

    def __init__(self, population: Population, monitor: Monitor) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.population = population
        self.monitor = monitor
        self._workspace = population.workspace()
        self._helpers: list[Future[int]] = []

    def configure_optimizers(self) -> list[None]:  # type: ignore[override]
        """L-BFGS is inside the kernel."""
        return []

    def train_dataloader(self) -> Iterable[int]:
        return range(1)

    def training_step(self, batch: int) -> None:
        if not self.population.advance(self._workspace, np.ones(1, np.int64)):
            wait(self._helpers, timeout=0.1)
        self.trainer.should_stop = self.population.finished
        if self.current_epoch % 4 == 0:
            self.monitor.progress(self.population.progress)

    def run(self, threads: int) -> None:
        population = self.population
        useful = min(
            threads, len(population.members), population.work_per_round // _WORK_PER_THREAD
        )
        rounds = np.full(1, np.iinfo(np.int64).max)
        with ThreadPoolExecutor(threads) as pool:
            try:
                for _ in range(useful - 1):
                    self._helpers.append(
                        pool.submit(population.advance, population.workspace(), rounds)
                    )
                quiet_trainer(max_epochs=-1).fit(self)
            finally:
                rounds[0] = 0
