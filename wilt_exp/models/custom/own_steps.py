"""The user's LightningModule, which trains by its own steps. Lightning loads only for a fit."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from wilt_exp.base.errors import UserError

_STEPS = {"training_step", "configure_optimizers"}


def has_own_steps(kind: object) -> bool:
    """A LightningModule with only a `forward` counts as a plain `nn.Module`."""
    ancestors = kind.__mro__ if isinstance(kind, type) else ()
    base = next((own for own in reversed(ancestors) if own.__name__ == "LightningModule"), None)
    if base is None or not any(_STEPS & vars(own).keys() for own in ancestors if own is not base):
        return False
    if not base.__module__.startswith("pytorch_lightning."):
        raise UserError(
            f"{ancestors[0].__name__} derives from the package lightning, whose classes do not mix "
            "with pytorch_lightning's. Write `from pytorch_lightning import LightningModule`."
        )
    return True


@contextmanager
def seeding_everything(seed: int) -> Iterator[None]:
    """Python's and NumPy's shared generators, as Lightning's users expect, for this block only."""
    from wilt_exp.models.general.hardware import GENERATOR_LOCK

    with GENERATOR_LOCK:
        pythons, numpys = random.getstate(), np.random.get_state()
        random.seed(seed)
        np.random.seed(seed % 2**32)
        try:
            yield
        finally:
            random.setstate(pythons)
            np.random.set_state(numpys)
