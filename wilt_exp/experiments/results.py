"""A finished plan, as a study reads it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from wilt_exp.base.arrays import Floats
from wilt_exp.config.settings import Settings
from wilt_exp.config.sweep import Arm
from wilt_exp.evaluation.bootstrap import resampled_deviations
from wilt_exp.evaluation.evidence import Evidence
from wilt_exp.evaluation.metrics import defined_mean
from wilt_exp.experiments.measuring import by_class, stacked_metrics
from wilt_exp.experiments.plan import Plan
from wilt_exp.experiments.preparation import Prepared
from wilt_exp.experiments.ranking import spread
from wilt_exp.models.saved import Model
from wilt_exp.record.findings import Figures
from wilt_exp.record.models import model_parts
from wilt_exp.record.results import Metrics, Predictions, Result, Side, answers_of, pooled
from wilt_exp.record.store import Store

BOOTSTRAPPED_REPEATS = 10


class Results:
    def __init__(self, plan: Plan, store: Store) -> None:
        self.plan, self.folder, self._batches = plan, store.folder, store.batches
        self._selections = {own.entry.key: own for own in plan.selections}
        self._evidence: dict[tuple[object, ...], Evidence] = {}

    @cached_property
    def all(self) -> list[Result]:
        """In the order of the plan, with those that failed or were pruned."""
        stored, entries = self._batches.results, (own.entry for own in self.plan.selections)
        return [stored[entry.key].planned_as(entry) for entry in entries if entry.key in stored]

    @cached_property
    def finished(self) -> list[Result]:
        return [result for result in self.all if result.status == "finished"]

    def arm(self, result: Result) -> Arm:
        return self.plan.arms[result.entry.arm]

    def settings(self, result: Result) -> Settings:
        return self._selections[result.entry.key].settings

    def prepared(self, result: Result) -> Prepared:
        return self.plan.preparer.prepare(self.settings(result))

    def model(self, result: Result) -> Model:
        # Any code that the model needs was named by this very command.
        return Model.from_parts(model_parts(self._batches, result), trust_code=True)

    def predictions(self, folds: Sequence[Result], side: Side = "test") -> Predictions | None:
        """Those of one split, or of several folds in the data's order. None if not tested."""
        return pooled([self._batches.predictions(result, side) for result in folds])

    def pooled_metrics(self, folds: Sequence[Result]) -> Metrics:
        """The test metrics of one split, or of the pooled predictions of several folds."""
        if len(folds) == 1 or (test := self.predictions(folds)) is None:
            return folds[0].model.metrics.get("test", {})
        stacked = test.predicted[None], test.scores[None]
        return stacked_metrics(test.actual, *stacked, folds[0].model.classes)[0]

    def evidence(self, repeats: Sequence[Result], side: Side = "test") -> Evidence:
        """Over repeats, which are either all on the same test rows or on splits that overlap."""
        if (key := (side, *repeats)) not in self._evidence:
            self._evidence[key] = self._new_evidence(repeats, side)
        return self._evidence[key]

    def means(self, repeats: Sequence[Result]) -> Figures:
        evidence = self.evidence(repeats)
        estimates = {name: evidence.estimate(name) for name in evidence.values}
        return Figures(
            train=_means([own.model.metrics.get("train", {}) for own in repeats]),
            val=_means([own.model.metrics.get("val", {}) for own in repeats]),
            test={name: own.mean for name, own in estimates.items()},
            interval={name: (own.low, own.high) for name, own in estimates.items()},
            spread={name: spread(values) for name, values in evidence.values.items()},
            mean_model=_means([dict(own.model.size) for own in repeats]),
        )

    def _new_evidence(self, repeats: Sequence[Result], side: Side) -> Evidence:
        models = [own.model for own in repeats]
        splits = tuple(own.row_keys["test"] for own in models)
        values = columns([own.metrics[side] for own in models])
        test_to_rest = sum(m.data.test for m in models) / sum(
            m.data.train + m.data.val for m in models
        )
        if len(set(splits)) > 1:
            return Evidence(splits, values, test_to_rest, None)
        split = self.prepared(repeats[0]).rows
        some = [self.predictions([own], side) for own in repeats[:BOOTSTRAPPED_REPEATS]]
        answers = answers_of(some, None if split.groups is None else split.groups[split.test])
        deviations = resampled_deviations(
            answers.actual, answers.predicted, answers.scores, answers.groups
        )
        return Evidence(
            splits, values, test_to_rest, by_class(deviations, models[0].classes), answers
        )


def columns(metrics: Sequence[Metrics]) -> dict[str, Floats]:
    """Each metric over some results."""
    return {name: np.array([own.get(name) for own in metrics], float) for name in metrics[0]}


def _means(metrics: Sequence[Metrics]) -> Metrics:
    return {name: float(defined_mean(values, axis=0)) for name, values in columns(metrics).items()}
