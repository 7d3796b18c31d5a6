"""Several networks that learn apart and predict together."""

import math

import torch
from torch import Tensor, nn

from wilt_exp.models.general.losses import per_class_logits


class Committee(nn.ModuleList):
    def forward(self, x: Tensor) -> Tensor:
        """(rows, columns) -> the log of the members' mean score, (rows, classes)."""
        logs = [per_class_logits(member(x).float()).log_softmax(1) for member in self]
        return torch.stack(logs).logsumexp(0) - math.log(len(self))


def members_of(network: nn.Module) -> list[nn.Module]:
    return list(network) if isinstance(network, Committee) else [network]


def side_by_side(network: nn.Module) -> int:
    """How many members can train at once. Threads would mix up the draws of dropout."""
    draws = any(isinstance(module, nn.Dropout) for module in network.modules())
    return 1 if draws else len(members_of(network))
