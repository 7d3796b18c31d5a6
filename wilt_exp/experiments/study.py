"""What a study is: a plan of trials, and a rule that sums them up."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from wilt_exp.base.arrays import Json
from wilt_exp.base.elements import Element
from wilt_exp.base.sections import Section, Texts
from wilt_exp.config.composer import Composer
from wilt_exp.config.overrides import Axis
from wilt_exp.config.sweep import Arm, expand
from wilt_exp.evaluation.evidence import Evidence
from wilt_exp.experiments.plan import Plan
from wilt_exp.experiments.preparation import Preparer
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.runner import Runner
from wilt_exp.record.batches import Outcome

Metric = Literal[
    "auto",
    "loss",
    "accuracy",
    "balanced_accuracy",
    "macro_f1",
    "weighted_f1",
    "mcc",
    "kappa",
    "roc_auc",
    "average_precision",
    "brier",
]


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    kept: Outcome
    """Its model is the record's."""
    assessed: Sequence[Outcome]
    """Their test predictions, pooled, get the testing analysis."""
    listed: Sequence[Outcome] = ()
    """Those in `predictions.csv`, if not the assessed ones."""
    answer: Sequence[str] = ()
    """The first sentences of every view, if not the kept model's test result."""
    elements: Sequence[Element] = ()
    summary: Json = field(default_factory=dict)
    """Entries of `summary.json` that add to, or replace, those of the kept model."""
    evidence: Evidence | None = None
    """For `compare`, if not that of the assessed predictions."""


@dataclass(frozen=True, kw_only=True)
class Study(Section, ABC):
    """The `study` section."""

    kind: str
    metric: Metric
    """The validation metric that ranks configurations."""
    arms: dict[str, Texts] = field(default_factory=dict)
    """Named lists of overrides, to compare side by side."""
    hidden: Any = None
    """The default that the study gives `model.hidden`."""

    sweeps: ClassVar[bool] = True
    """Whether sweeps need no `-m`."""

    def arms_of(self, composer: Composer, axes: Sequence[Axis]) -> list[Arm]:
        return expand(composer, axes, self.arms)

    @abstractmethod
    def plan(self, arms: Sequence[Arm]) -> Plan:
        """Raises `UserError` for arms that make no sense in this study."""

    def check(self, plan: Plan, arms: Sequence[Arm], preparer: Preparer) -> None:
        """Raise `UserError` now for what would fail on this data. One repeat stands for all."""
        for selection in plan.selections:
            if not selection.place.get("repeat"):
                preparer.task(selection)

    def run(self, plan: Plan, arms: Sequence[Arm], runner: Runner) -> None:
        """A study that plans as it goes adds to `plan` here."""
        runner.expect(len(plan.selections))
        runner.run(plan.selections)

    @abstractmethod
    def conclude(self, results: Results) -> Conclusion | None:
        """None if failures leave nothing to conclude from."""
