"""A finished plan, as a study reads it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from wilt_exp.base.arrays import Floats, Json
from wilt_exp.base.documents import flattened
from wilt_exp.config.settings import Settings
from wilt_exp.config.sweep import Arm
from wilt_exp.evaluation.bootstrap import resampled_deviations
from wilt_exp.evaluation.evidence import Evidence
from wilt_exp.evaluation.metrics import PER_CLASS
from wilt_exp.experiments.plan import Plan
from wilt_exp.experiments.preparation import Prepared, Preparer
from wilt_exp.experiments.scoring import measure, named_metrics
from wilt_exp.models.saved import Model
from wilt_exp.record.batches import FINISHED, Batches, Outcome, Predictions
from wilt_exp.record.models import stored_model

_BOOTSTRAPPED_REPEATS = 10


@dataclass(frozen=True, eq=False)
class Results:
    folder: Path
    arms: Sequence[Arm]
    plan: Plan
    preparer: Preparer
    batches: Batches

    @cached_property
    def outcomes(self) -> list[Outcome]:
        known = self.batches.outcomes
        return [known[s.number] for s in self.plan.selections if s.number in known]

    @cached_property
    def finished(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.status == FINISHED]

    @cached_property
    def rows(self) -> dict[int, Json]:
        """Those of `trials.csv`, by trial."""
        rows = self.batches.rows([outcome.selection for outcome in self.outcomes])
        return {row["trial"]: row for row in rows}

    def settings(self, outcome: Outcome) -> Settings:
        return self.plan.selections[outcome.selection].settings

    def prepared(self, outcome: Outcome) -> Prepared:
        return self.preparer.prepare(self.settings(outcome))

    def model(self, outcome: Outcome) -> Model:
        # Any module of the user's own was named by this very command.
        return stored_model(self.batches, outcome, trust_code=True)

    def test(self, outcome: Outcome) -> None:
        """Score a model on the test rows, after it has been selected without them."""
        model = self.model(outcome)
        measure(self.prepared(outcome), "test", [(model.classifier, model.decision)], [outcome])

    def pooled_metrics(self, outcomes: Sequence[Outcome]) -> Json:
        """The test metrics of one split, or of the pooled predictions of several folds."""
        if len(outcomes) == 1:
            return outcomes[0].metrics.get("test", {})
        dataset, test = self.preparer.dataset(self.settings(outcomes[0]).data), pooled(outcomes)
        stacked = test.predicted[None], test.scores[None]
        return named_metrics(dataset.y[test.rows], *stacked, dataset.classes)[0]

    def evidence(self, outcomes: Sequence[Outcome], side: str = "test") -> Evidence:
        """Over repeats, which are either all on the same test rows or on splits that overlap."""
        splits = tuple(outcome.row_keys["test"] for outcome in outcomes)
        values = columns([outcome.metrics[side] for outcome in outcomes])
        counts = [(o.data["test"], o.data["train"] + o.data["val"]) for o in outcomes]
        test, rest = np.sum(counts, axis=0).tolist()
        deviations = None
        if len(set(splits)) == 1:
            some = [outcome.predictions[side] for outcome in outcomes[:_BOOTSTRAPPED_REPEATS]]
            deviations = self._deviations(outcomes[0], some)
        return Evidence(splits, values, test / rest, deviations)

    def _deviations(self, outcome: Outcome, repeats: Sequence[Predictions]) -> dict[str, Floats]:
        prepared, rows = self.prepared(outcome), repeats[0].rows
        groups, classes = prepared.rows.groups, prepared.dataset.classes
        deviations = resampled_deviations(
            prepared.dataset.y[rows],
            np.array([repeat.predicted for repeat in repeats]),
            np.array([repeat.scores for repeat in repeats]),
            None if groups is None else groups[rows],
        )
        by_class = {name: dict(zip(classes, deviations[name].T, strict=True)) for name in PER_CLASS}
        return flattened(deviations | by_class)


def pooled(outcomes: Sequence[Outcome]) -> Predictions:
    """The test predictions of some folds, in the data's order."""
    parts = [vars(outcome.predictions["test"]) for outcome in outcomes]
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    order = np.argsort(joined["rows"], kind="stable")
    return Predictions(**{name: values[order] for name, values in joined.items()})


def columns(metrics: Sequence[Json]) -> dict[str, Floats]:
    """Each metric over some results, with per-class ones as `recall.<class>`."""
    flat = [flattened(own) for own in metrics]
    return {name: np.array([own.get(name) for own in flat], float) for name in flat[0]}


def nested(by_column: Json) -> Json:
    """The reverse of the naming in `columns`."""
    result: Json = {}
    for name, value in by_column.items():
        metric, dot, label = name.partition(".")
        if dot:
            result.setdefault(metric, {})[label] = value
        else:
            result[metric] = value
    return result
