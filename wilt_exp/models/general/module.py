"""Any network as an ordinary LightningModule, for Lightning's own loop and its `.ckpt` files."""

from collections.abc import Sequence
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import plain, type_adapter
from wilt_exp.base.errors import UserError
from wilt_exp.base.user_code import blaming, locate_callable
from wilt_exp.models.general.adamw import learning_rate, make_adamw
from wilt_exp.models.general.committee import members_of
from wilt_exp.models.general.fitting import Fitting
from wilt_exp.models.general.layouts import Layout
from wilt_exp.models.general.lbfgs import make_lbfgs
from wilt_exp.models.general.requirements import takes_weight_decay
from wilt_exp.models.general.sizing import is_full_batch, optimizer_of
from wilt_exp.models.general.targets import instantiated
from wilt_exp.models.training import Optimizer

_USAGE = "optimizer._target_ is called with the network's parameters and the other optimizer keys."


class NetworkModule(pl.LightningModule):
    """What `load_from_checkpoint` gives for a network that is not a LightningModule itself.

    A built-in network's layout is in the file. For your own `nn.Module`, pass `network=` a new one.
    """

    def __init__(self, network: nn.Module | Json) -> None:
        super().__init__()
        if not isinstance(network, nn.Module):
            network = type_adapter(Layout).validate_python(network).build()
        self.network = network

    def forward(self, x: Tensor) -> Tensor:
        """Transformed rows (rows, columns) -> logits (rows, outputs)."""
        return self.network(x)


class TrainingModule(NetworkModule):
    """A committee's members share the batches and the optimizer, and keep their own losses."""

    def __init__(self, fitting: Fitting, layout: Layout | None) -> None:
        super().__init__(fitting.network.train(not is_full_batch(fitting.job)))
        self.fitting, self.layout = fitting, layout

    def training_step(self, batch: Sequence[Tensor]) -> Tensor:
        is_joint = is_full_batch(self.fitting.job)
        members = [self.network] if is_joint else members_of(self.network)
        return torch.stack([self.fitting.objective(own, *batch) for own in members]).sum()

    def validation_step(self, batch: Sequence[Tensor]) -> Tensor:
        """For callbacks that hook into validation. The recorder measures all rows by itself."""
        x, y = batch
        return self.fitting.loss(self(x), y)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        settings = optimizer_of(self.fitting.job)
        optimizer = make_optimizer(self.network, settings)
        if settings.schedule == "constant":
            return optimizer
        steps = self.trainer.estimated_stepping_batches

        def factor(step: int) -> float:
            return learning_rate(settings, min((step + 0.5) / steps, 1)) / settings.lr

        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, factor)
        return {
            "optimizer": optimizer,
            "lr_scheduler": {"scheduler": scheduler, "interval": "step"},
        }

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self.layout is not None:
            checkpoint[self.CHECKPOINT_HYPER_PARAMS_KEY] = {"network": plain(self.layout)}


def make_optimizer(network: nn.Module, settings: Optimizer) -> torch.optim.Optimizer:
    if settings.target is None:
        return make_lbfgs(network) if settings.kind == "lbfgs" else make_adamw(network, settings)
    make = locate_callable(settings.target, "optimizer._target_")
    arguments = dict(settings.arguments)
    if not takes_weight_decay(settings.target):
        # AdamW's config brings it; the config layer refuses one that was typed.
        arguments.pop("weight_decay", None)
    with blaming(settings.target, _USAGE):
        learned = [values for values in network.parameters() if values.requires_grad]
        optimizer = make(learned, **instantiated(arguments, "optimizer"))
    if not isinstance(optimizer, torch.optim.Optimizer):
        raise UserError(f"{settings.target} is not a torch.optim.Optimizer. {_USAGE}")
    return optimizer
