"""From fits to results: choose on validation rows, then measure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from wilt_exp.base.errors import UserError
from wilt_exp.base.tensors import pack
from wilt_exp.evaluation.decision import Decision
from wilt_exp.experiments.measuring import Measurement, measure, side_rows
from wilt_exp.experiments.plan import Selection
from wilt_exp.experiments.preparation import Prepared
from wilt_exp.experiments.ranking import undefined_last
from wilt_exp.models.classifier import Classifier
from wilt_exp.models.ensemble import combined
from wilt_exp.models.family import Fit, HeldOut, Job
from wilt_exp.models.saved import Model
from wilt_exp.record.batches import Packed, PackedTrial
from wilt_exp.record.results import Metrics, Result, SelectedModel, Side, Trial

_MOST_TRAINING_ROWS = 50_000
"""Past this, a model with curves or a leaderboard gets no training accuracy: it takes too long."""


@dataclass(frozen=True, eq=False)
class FittedSelection:
    selection: Selection
    prepared: Prepared
    jobs: Sequence[Job]
    fits: Sequence[Fit]
    seconds: float

    @cached_property
    def chosen(self) -> list[int]:
        """The places of the fits that make up the model."""
        places = range(len(self.fits))
        if len(self.fits) == 1 or self.selection.settings.model.averages:
            return list(places)
        return [min(places, key=lambda place: _validation_loss(self.fits[place]))]

    @cached_property
    def model(self) -> Model:
        return self._deciding(combined([self.fits[n].classifier for n in self.chosen]))

    def models_to_measure(self) -> dict[Side, Model]:
        models: dict[Side, Model] = dict.fromkeys(("val", *self.selection.entry.tested), self.model)
        has_own_figures = self.fits[0].curves or self.fits[0].leaderboard
        if not has_own_figures or len(self.prepared.rows.train) <= _MOST_TRAINING_ROWS:
            models["train"] = self.model
        if "last_test" in models:
            last = [self.fits[n].last or self.fits[n].classifier for n in self.chosen]
            models["last_test"] = self._deciding(combined(last))
        return {side: own for side, own in models.items() if len(side_rows(self.prepared, side))}

    def packed(self, measured: dict[Side, Measurement]) -> Packed:
        trials = list(map(self._trial, self.jobs, self.fits))
        losses = trials[self.chosen[0]].best if len(self.chosen) == 1 else {}
        metrics: dict[Side, Metrics] = {
            side: {"loss": losses[f"{side}/loss"]}
            for side in ("train", "val")
            if f"{side}/loss" in losses
        }
        metrics |= {side: metrics.get(side, {}) | own.metrics for side, own in measured.items()}
        selected = SelectedModel(
            trials=[self.jobs[n].trial for n in self.chosen],
            decision=self.model.decision,
            size=self.model.classifier.size(),
            data=self.prepared.counts(self.jobs[0].class_weights),
            metrics=metrics,
            row_keys=self.prepared.row_keys,
            row_table=self.prepared.data.row_table,
            code=self.selection.code,
            disclosure=self.model.classifier.disclosure,
            leaderboard=self.fits[0].leaderboard,
        )
        result = Result(
            entry=self.selection.entry,
            status="pruned" if any(trial.status == "pruned" for trial in trials) else "finished",
            trials=trials,
            seconds=self.seconds,
            selected=selected,
        )
        weights = [
            PackedTrial(
                job.trial, fit.curves, self._weights(fit.classifier), self._weights(fit.last)
            )
            for job, fit in zip(self.jobs, self.fits, strict=True)
        ]
        predictions = {side: own.predictions for side, own in measured.items() if own.predictions}
        return Packed(result, weights, self.prepared.packed, predictions)

    def _trial(self, job: Job, fit: Fit) -> Trial:
        return Trial(
            number=job.trial,
            status="pruned" if fit.stop == "pruned" else "finished",
            changes=self.selection.trials[job.trial],
            best_epoch=fit.best_epoch,
            epochs=len(fit.curves["train/loss"]) - 1 if fit.curves else None,
            stop=fit.stop,
            best={name: float(curve[fit.best_epoch]) for name, curve in fit.curves.items()},
            last={name: float(curve[-1]) for name, curve in fit.curves.items()},
            figures=dict(fit.figures),
        )

    def _weights(self, classifier: Classifier | None) -> bytes | None:
        return None if classifier is None else pack(*self._deciding(classifier).weights())

    def _deciding(self, classifier: Classifier) -> Model:
        """With the decision that the `decision` section learns for it on held-out rows."""
        policy, prepared, job = self.selection.settings.decision, self.prepared, self.jobs[0]
        calibrated = policy.calibrate or all(fit.calibrated for fit in self.fits)
        if policy.is_plain:
            return Model(prepared.frame, classifier, Decision(calibrated=calibrated))
        held_out = self.fits[0].held_out or self._validated(classifier)
        if policy.needs_validation and len(set(held_out.y)) < 2:
            raise UserError(
                "Calibration and a chosen threshold need held-out rows of both classes, and one "
                "class lies in a single row or group. Drop the decision keys, or add data."
            )
        trained_share = job.model.class_shares(job)[1]
        decision = policy.learn(held_out.y == 1, held_out.scores[:, 1], trained_share)
        return Model(prepared.frame, classifier, replace(decision, calibrated=calibrated))

    def _validated(self, classifier: Classifier) -> HeldOut:
        prepared = self.prepared
        x = prepared.frame.transform(prepared.dataset.x[prepared.rows.val])
        return HeldOut(prepared.problem.y_val, classifier.scores(x))


def score(fitted: Sequence[FittedSelection]) -> list[Packed]:
    """The models that share a split are measured together."""
    together: dict[tuple[Prepared, Side], dict[FittedSelection, Model]] = {}
    for own in fitted:
        for side, model in own.models_to_measure().items():
            together.setdefault((own.prepared, side), {})[own] = model
    measured: dict[FittedSelection, dict[Side, Measurement]] = {own: {} for own in fitted}
    for (prepared, side), models in together.items():
        for own, found in zip(models, measure(prepared, side, list(models.values())), strict=True):
            measured[own][side] = found
    return [own.packed(measured[own]) for own in fitted]


def _validation_loss(fit: Fit) -> float:
    return undefined_last(float(fit.curves["val/loss"][fit.best_epoch]))
