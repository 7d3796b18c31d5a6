"""Training mode and evaluation mode."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import nn


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """Each part gets its own mode back: a user's module may keep a frozen one out of training."""
    modes = {part: part.training for part in network.modules()}
    network.eval()
    try:
        yield
    finally:
        network.train(modes[network])
        for part, training in modes.items():
            part.training = training
