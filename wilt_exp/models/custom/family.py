"""The `model` section when it has a `_target_`."""

from dataclasses import dataclass, field
from typing import Any

from wilt_exp.base.arrays import Keys
from wilt_exp.base.errors import UserError
from wilt_exp.base.user_code import locate_callable, parameter_names
from wilt_exp.data.dataset import Dataset
from wilt_exp.models.custom.fitted import Blueprint, CustomNetwork
from wilt_exp.models.family import Fit, Job, Monitor
from wilt_exp.models.general.family import TorchFamily
from wilt_exp.models.general.sizing import epochs, output_count
from wilt_exp.models.shallow.sizing import default_neurons


@dataclass(frozen=True, kw_only=True)
class Custom(TorchFamily):
    target: str
    arguments: dict[str, Any] = field(default_factory=dict)
    """The keys that the user added."""
    inherited: dict[str, Any] = field(default_factory=dict)
    """The keys of the built-in model that was active. The module gets those that it names."""

    def __post_init__(self) -> None:
        if taken := sorted(self.arguments.keys() & {"inputs", "outputs"}):
            raise UserError(f"model.{taken[0]} comes from the data. Leave it out.")

    @property
    def code(self) -> tuple[str, ...]:
        return (self.target,)

    def defaults_for(self, dataset: Dataset) -> Keys:
        is_unset = "hidden" in self.inherited and self.inherited["hidden"] is None
        is_needed = is_unset and "hidden" in self._taken()
        return {"model.hidden": default_neurons(dataset)} if is_needed else {}

    def _taken(self) -> dict[str, Any]:
        named = parameter_names(locate_callable(self.target, "model._target_"))
        return {key: value for key, value in self.inherited.items() if key in named}

    def fit(self, job: Job, monitor: Monitor) -> Fit:
        from wilt_exp.models.general.fit import fit_module

        blueprint = Blueprint(
            self.target,
            job.problem.x_train.shape[1],
            output_count(job.problem),
            self._taken() | self.arguments,
        )
        return fit_module(
            job,
            blueprint.build,
            lambda module: CustomNetwork.copying(blueprint, module),
            monitor,
            max_epochs=epochs(job),
            best_by="macro_f1" if self.inherited.get("best_by") == "macro_f1" else "loss",
        )
