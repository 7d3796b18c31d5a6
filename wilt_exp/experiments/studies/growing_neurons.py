"""`study=growing_neurons`: the hidden layer's size, chosen on validation rows."""

from dataclasses import dataclass, replace
from typing import ClassVar

from wilt_exp.base.errors import UserError
from wilt_exp.experiments.plan import Plan
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.sizes import SIZE, grows
from wilt_exp.experiments.studies.grid import GridStudy
from wilt_exp.experiments.study import Conclusion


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

    def conclude(self, results: Results) -> Conclusion | None:
        conclusion = super().conclude(results)
        if conclusion is None or (trial := conclusion.kept.best_trial) is None:
            return conclusion
        size = (
            f"The lowest validation error, {trial.best['val/loss']:.4f}, is at "
            f"{SIZE}={trial.changes[SIZE]} (training error {trial.best['train/loss']:.4f})."
        )
        return replace(conclusion, answer=[*conclusion.answer, size])


STUDY = GrowingNeurons
