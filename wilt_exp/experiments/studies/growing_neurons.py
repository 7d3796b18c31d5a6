"""`study=growing_neurons`: the hidden layer's size, chosen on validation rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from wilt_exp.base.errors import UserError
from wilt_exp.config.sweep import Arm
from wilt_exp.experiments.plan import Plan
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.sizes import SIZE, grown_sizes
from wilt_exp.experiments.studies.grid import GridStudy
from wilt_exp.experiments.study import Conclusion


@dataclass(frozen=True, kw_only=True)
class GrowingNeurons(GridStudy):
    sweeps: ClassVar[bool] = True

    def plan(self, arms: Sequence[Arm]) -> Plan:
        if not all(grown_sizes(arm.settings) for arm in arms):
            raise UserError(
                "study=growing_neurons needs model=shallow with model.hidden=auto; set its sizes "
                "with model.min_hidden and model.max_hidden. To tune another model, use "
                "study=search."
            )
        return super().plan(arms)

    def conclude(self, results: Results) -> Conclusion | None:
        conclusion = super().conclude(results)
        if conclusion is None or len(conclusion.kept.chosen) > 1:
            return conclusion
        row = results.rows[conclusion.kept.chosen[0]]
        size = (
            f"The lowest validation error, {row['val/loss']:.4f}, is at {SIZE}={row[SIZE]} "
            f"(training error {row['train/loss']:.4f})."
        )
        return replace(conclusion, answer=[*conclusion.answer, size])


STUDY = GrowingNeurons
