"""The `model` section when it has a `_target_`."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from wilt_exp.base.arrays import Floats, Keys
from wilt_exp.base.errors import UserError
from wilt_exp.base.user_code import locate_callable, parameter_names
from wilt_exp.data.dataset import Dataset
from wilt_exp.models.custom.fitted import Blueprint, CustomNetwork
from wilt_exp.models.custom.own_steps import has_own_steps, seeding_everything
from wilt_exp.models.family import Fit, Job, Monitor
from wilt_exp.models.general.family import TorchFamily
from wilt_exp.models.general.requirements import check_loop
from wilt_exp.models.general.sizing import epochs, output_count
from wilt_exp.models.general.targets import targets_in
from wilt_exp.models.shallow.sizing import default_neurons

_STEP_USAGE = (
    "Its steps get batches (x, y) of float32 (rows, inputs) and class indices (rows,). With two "
    "classes `outputs` is 1; for cross_entropy, size the last layer by the argument `classes`."
)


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
        return (self.target, *(targets_in(self.arguments) if self._has_own_steps else ()))

    @property
    def _has_own_steps(self) -> bool:
        return has_own_steps(locate_callable(self.target, "model._target_"))

    @property
    def _named(self) -> set[str]:
        return parameter_names(locate_callable(self.target, "model._target_"))

    def defaults_for(self, dataset: Dataset) -> Keys:
        is_unset = "hidden" in self.inherited and self.inherited["hidden"] is None
        is_needed = is_unset and "hidden" in self._named
        return {"model.hidden": default_neurons(dataset)} if is_needed else {}

    def check(self, job: Job) -> None:
        if self._has_own_steps:
            check_loop(job, own_steps=True)
        else:
            super().check(job)

    def class_shares(self, job: Job) -> Floats:
        if self._has_own_steps and "class_weights" not in self._named:
            job = replace(job, class_weights=np.ones_like(job.class_weights))
        return super().class_shares(job)

    def fit(self, job: Job, monitor: Monitor) -> Fit:
        from wilt_exp.models.general.loop import explaining

        blueprint = self._blueprint(job)
        if not self._has_own_steps:
            return self._fit(job, blueprint, CustomNetwork.copying, monitor)
        monitor.tell(f"{self.target} trains by its own steps and optimizers, in Lightning's loop.")
        with seeding_everything(job.seed), explaining(self.target, _STEP_USAGE):
            return self._fit(replace(job, optimizer=None), blueprint, CustomNetwork.like, monitor)

    def _fit(
        self, job: Job, blueprint: Blueprint, freeze: Callable[..., CustomNetwork], monitor: Monitor
    ) -> Fit:
        from wilt_exp.models.general.fit import fit_module

        return fit_module(
            job,
            blueprint.build,
            partial(freeze, blueprint),
            monitor,
            max_epochs=epochs(job),
            best_by="macro_f1" if self.inherited.get("best_by") == "macro_f1" else "loss",
        )

    def _blueprint(self, job: Job) -> Blueprint:
        offered: dict[str, Any] = {"classes": len(job.problem.classes)}
        if self._has_own_steps:
            row_mean = job.class_weights[job.problem.y_train].mean()
            offered["class_weights"] = (job.class_weights / row_mean).tolist()
        taken = {key: own for key, own in (offered | self.inherited).items() if key in self._named}
        inputs, outputs = job.problem.x_train.shape[1], output_count(job.problem)
        return Blueprint(self.target, inputs, outputs, taken | self.arguments)
