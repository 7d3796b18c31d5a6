"""A fitted module of the user's own. Torch loads only when one is built."""

import copy
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wilt_exp.base.arrays import Floats
from wilt_exp.base.errors import UserError
from wilt_exp.base.user_code import blaming, locate_callable, parameter_names
from wilt_exp.models.classifier import Classifier, State, untrusted
from wilt_exp.models.custom.own_steps import has_own_steps
from wilt_exp.models.general.targets import instantiated
from wilt_exp.models.network import scores_of

if TYPE_CHECKING:
    from torch import nn

_BLOCK_ROWS = 2048
_USAGE = (
    "model._target_ is called as Name(inputs=..., outputs=..., other model keys) and must give an "
    "nn.Module with weights, which turns float32 (rows, inputs) into logits (rows, outputs). "
    "For a scikit-learn estimator, add model=sklearn."
)


@dataclass(frozen=True)
class Blueprint:
    target: str
    inputs: int
    outputs: int
    arguments: dict[str, Any]

    def build(self) -> "nn.Module":
        """A new module, tried on a few rows."""
        import torch

        from wilt_exp.models.general.modes import evaluating

        make, rows = locate_callable(self.target, "model._target_"), 3
        with blaming(self.target, _USAGE), torch.no_grad():
            module = make(**self._arguments_for(make))
            with evaluating(module):
                shape = tuple(module(torch.zeros(rows, self.inputs)).shape)
        if has_own_steps(type(module)) and not has_own_steps(make):
            raise UserError(
                f"{self.target} returns a LightningModule, whose steps would not be run. Name its "
                f"class, {type(module).__name__}, as model._target_."
            )
        # Two classes may have a logit each.
        if shape not in ((rows, self.outputs), (rows, max(self.outputs, 2))):
            raise UserError(f"{self.target} returned {shape}, not {rows, self.outputs}. {_USAGE}")
        if not any(values.requires_grad for values in module.parameters()):
            raise UserError(f"{self.target} has nothing to learn. {_USAGE}")
        return module

    def _arguments_for(self, make: Callable[..., Any]) -> dict[str, Any]:
        """A LightningModule is often written before it meets us, as Hydra would build it."""
        sizes = {"inputs": self.inputs, "outputs": self.outputs}
        if not has_own_steps(make):
            return sizes | self.arguments
        named = {key: size for key, size in sizes.items() if key in parameter_names(make)}
        return named | instantiated(self.arguments, "model")


@dataclass(frozen=True, eq=False)
class CustomNetwork(Classifier):
    blueprint: Blueprint
    module: "nn.Module"

    @classmethod
    def copying(cls, blueprint: Blueprint, module: "nn.Module") -> Self:
        return cls(blueprint, copy.deepcopy(module))

    @classmethod
    def like(cls, blueprint: Blueprint, module: "nn.Module") -> Self:
        """A new module with the same weights: a trained LightningModule holds much besides."""
        fresh = blueprint.build().eval()
        fresh.load_state_dict(module.state_dict())
        return cls(blueprint, fresh)

    def scores(self, x: Floats) -> Floats:
        import torch

        if not len(x):
            return scores_of(np.empty((0, self.blueprint.outputs)))
        with torch.no_grad():
            blocks = torch.tensor(x.astype(np.float32)).split(_BLOCK_ROWS)
            return scores_of(torch.cat([self.module(block) for block in blocks]).double().numpy())

    @property
    def needs_code(self) -> bool:
        return True

    def size(self) -> dict[str, int]:
        return {"parameters": sum(values.numel() for values in self.module.parameters())}

    def state(self) -> State:
        arrays = {name: values.numpy() for name, values in self.module.state_dict().items()}
        return State("custom", asdict(self.blueprint), arrays)

    @classmethod
    def from_state(cls, state: State, *, trust_code: bool) -> Self:
        blueprint = Blueprint(**state.spec)
        if not trust_code:
            raise untrusted(blueprint.target)
        import torch

        from wilt_exp.models.general.hardware import seeded

        # Building draws starting weights, which must not disturb a fit in another thread.
        with seeded(0):
            module = blueprint.build().eval()
        with blaming(blueprint.target, "Restore the code from the folder code/ of its record."):
            # Saving turns a scalar into an array of one, which torch takes back.
            module.load_state_dict({name: torch.tensor(a) for name, a in state.arrays.items()})
        return cls(blueprint, module)
