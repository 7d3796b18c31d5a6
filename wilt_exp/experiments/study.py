"""What a study is: a plan of selections, and a rule that sums them up."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from wilt_exp.base.arrays import Keys
from wilt_exp.base.elements import Element
from wilt_exp.base.plugins import Plugins
from wilt_exp.base.sections import Section, Texts
from wilt_exp.config.composer import Composer
from wilt_exp.config.overrides import Axis
from wilt_exp.config.sweep import Arm, expand
from wilt_exp.evaluation.metrics import RankingMetric
from wilt_exp.experiments.plan import Plan, Selection
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.runner import Runner
from wilt_exp.record.results import Result

Metric = Literal["auto", RankingMetric]


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    kept: Result
    """Its model is the record's. Test rows must have had no say in choosing it."""
    answer: Sequence[str] = ()
    """The first sentences of every view."""
    elements: Sequence[Element] = ()
    """The study's tables and charts."""
    found: Keys = field(default_factory=dict)
    """Further entries of `summary.json`: plain values or dataclasses."""
    folds: Sequence[Result] = ()
    """Their pooled test predictions get the testing analysis, instead of the kept model's."""
    repeats: Sequence[Result] = ()
    """Their means become the summary's metrics, instead of the kept model's."""
    listed: Sequence[Result] = ()
    """Those in `predictions.csv`, if not the ones of the testing analysis."""

    @property
    def assessed(self) -> Sequence[Result]:
        return self.folds or [self.kept]


@dataclass(frozen=True, kw_only=True)
class Study(Section, ABC):
    """The `study` section. Only `plan` and `conclude` have to be written."""

    kind: str
    metric: Metric = "auto"
    """The validation metric that ranks configurations."""
    arms: dict[str, Texts] = field(default_factory=dict)
    """Named lists of overrides, to compare side by side."""
    hidden: int | str | None = None
    """The default that the study gives `model.hidden`."""

    sweeps: ClassVar[bool] = True
    """Whether sweeps need no `-m`."""
    grows: ClassVar[bool] = True
    """Whether a record can take further arms. Not if one result decides what is fitted next."""

    @abstractmethod
    def plan(self, plan: Plan) -> None:
        """Add the selections of `plan.arms`. Raises `UserError` for arms that make no sense."""

    @abstractmethod
    def conclude(self, results: Results) -> Conclusion | None:
        """Called if any selection has finished. None if failures leave nothing to conclude."""

    @property
    def free_keys(self) -> tuple[str, ...]:
        return ("arms", "hidden")

    @property
    def own_overrides(self) -> Sequence[str]:
        """Those that its keys hold."""
        return [text for texts in self.arms.values() for text in texts]

    def arms_of(self, composer: Composer, axes: Sequence[Axis]) -> list[Arm]:
        return expand(composer, axes, self.arms)

    def check(self, plan: Plan) -> None:
        """Raise `UserError` now for what would fail on this data. One repeat stands for all."""
        for selection in plan.selections:
            if not selection.entry.place.get("repeat"):
                plan.preparer.prepare(selection.settings).jobs(selection.settings, selection.trials)

    def examples(self, plan: Plan) -> Sequence[Selection]:
        """Selections that show, before any fit, which settings the study uses."""
        return plan.selections

    def planned_trials(self, plan: Plan) -> int:
        return plan.trials

    def run(self, plan: Plan, runner: Runner) -> None:
        """A study that plans as it goes adds to `plan` here."""
        runner.run(plan.selections)


STUDIES = Plugins(Study, "wilt_exp.experiments.studies", "wilt_exp.studies", "study.kind")
