"""Where a fit runs: device, precision and threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import torch

from wilt_exp.errors import UserError
from wilt_exp.models.training import Trainer

# In multiply-adds of one forward pass over a batch. Below these, casts and the waking of threads
# cost more than they save.
_BF16_FROM = 1 << 24
_WORK_PER_THREAD = 1 << 24


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bf16: bool
    threads: int

    @classmethod
    def choose(cls, trainer: Trainer, work: int, *, exact: bool) -> Self:
        """`exact` rules out bf16 unless it is asked for by name."""
        device = _device(trainer.accelerator)
        pays = not exact and work >= _BF16_FROM and _has_fast_bf16(device)
        bf16 = pays if trainer.precision == "auto" else trainer.precision == "bf16"
        return cls(device, bf16, max(1, min(trainer.cores, work // _WORK_PER_THREAD)))

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        before = torch.get_num_threads()
        torch.set_num_threads(self.threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for this block, and leave the caller's random numbers as they were."""
    with torch.random.fork_rng(devices=[0] if torch.cuda.is_available() else []):
        torch.manual_seed(seed)
        yield


def _device(accelerator: str) -> torch.device:
    if accelerator != "cpu" and torch.cuda.is_available():
        return torch.device("cuda", 0)
    if accelerator == "gpu":
        raise UserError(
            "trainer.accelerator=gpu, but torch finds no CUDA device. Install a CUDA build of "
            "torch, or use trainer.accelerator=auto."
        )
    return torch.device("cpu")


def _has_fast_bf16(device: torch.device) -> bool:
    """Without these instructions bf16 is emulated, and slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()
