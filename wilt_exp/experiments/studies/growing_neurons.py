"""`study=growing_neurons`: the hidden layer's size, chosen on validation rows."""

from dataclasses import dataclass
from typing import ClassVar

from wilt_exp.base.errors import UserError
from wilt_exp.config.settings import Settings
from wilt_exp.experiments.plan import Plan
from wilt_exp.experiments.sizes import SIZE, grows
from wilt_exp.experiments.studies.grid import GridStudy
from wilt_exp.record.results import Result


@dataclass(frozen=True, kw_only=True)
class GrowingNeurons(GridStudy):
    sweeps: ClassVar[bool] = True

    def plan(self, plan: Plan) -> None:
        if not all(grows(arm.settings) for arm in plan.arms):
            raise UserError(
                "study=growing_neurons needs model=shallow with model.hidden=auto; set its sizes "
                "with model.min_hidden and model.max_hidden. To tune another model, use "
                "study=search."
            )
        super().plan(plan)

    def _size_sentences(self, kept: Result, settings: Settings) -> list[str]:
        if (trial := kept.best_trial) is None:
            return []
        size = (
            f"The lowest validation error, {trial.best['val/loss']:.4f}, is at "
            f"{SIZE}={trial.changes[SIZE]} (training error {trial.best['train/loss']:.4f})."
        )
        return [size, *super()._size_sentences(kept, settings)]


STUDY = GrowingNeurons
