"""Where a fit runs: device, precision and threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import RLock
from typing import Self

import torch
from torch import Tensor, nn

from wilt_exp.models.general.devices import choose_device, visible_gpus
from wilt_exp.models.training import Trainer

# In multiply-adds of one forward pass over a batch. Below these, casts and the waking of threads
# cost more than they save.
_BF16_FROM = 1 << 24
_WORKERS_FROM = 1 << 25
_WORK_PER_THREAD = 1 << 27
_BF16_CAPABILITY = (8, 0)

GENERATOR_LOCK = RLock()
"""Held by whoever seeds, draws from or restores torch's generator, which all threads share."""


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bf16: bool
    workers: int
    """Networks that train at the same time."""
    threads: int
    """Each worker's."""

    @classmethod
    def choose(
        cls, trainer: Trainer, work: int, *, exact: bool, networks: int = 1, shard: int = 0
    ) -> Self:
        """`work` is each of the `networks`'. `exact` rules out bf16 unless it is asked for."""
        device = choose_device(trainer.accelerator, shard, trainer.devices)
        pays = not exact and work >= _BF16_FROM and _has_fast_bf16(device)
        bf16 = pays if trainer.precision == "auto" else trainer.precision == "bf16"
        shares = device.type == "cpu" and work >= _WORKERS_FROM
        workers = min(networks, trainer.cores) if shares else 1
        threads = 1 if networks > 1 else min(trainer.cores, work // _WORK_PER_THREAD)
        return cls(device, bf16, workers, max(threads, 1))

    def apply(self, network: nn.Module, x: Tensor) -> Tensor:
        """A forward pass in the chosen precision, with float32 results."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            return network(x).float()


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for this block, and leave the caller's random numbers as they were."""
    with GENERATOR_LOCK, torch.random.fork_rng(devices=visible_gpus()):
        torch.manual_seed(seed)
        yield


def _has_fast_bf16(device: torch.device) -> bool:
    """Without these instructions bf16 is emulated, and slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= _BF16_CAPABILITY
    has_instructions = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.backends.mkldnn.is_available() and has_instructions
