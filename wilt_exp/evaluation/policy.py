"""The `decision` section: learning a `Decision` on validation rows."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from wilt_exp.base.arrays import Bools, Floats
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Positive, Section
from wilt_exp.evaluation.curves import cuts
from wilt_exp.evaluation.decision import Decision, log_odds, sigmoid

Share = Annotated[float, Field(gt=0, lt=1)]


@dataclass(frozen=True, kw_only=True)
class Policy(Section):
    calibrate: bool
    prevalence: Share | None
    threshold: Share | Literal["f1"]
    recall: Annotated[float, Field(gt=0, le=1)] | None
    miss_cost: Positive | None
    false_alarm_cost: Positive | None

    def __post_init__(self) -> None:
        if (self.threshold != 0.5) + (self.recall is not None) + self._by_cost > 1:
            raise UserError(
                "Choose the threshold in one way: decision.threshold, decision.recall, or "
                "decision.miss_cost with decision.false_alarm_cost."
            )

    @property
    def _by_cost(self) -> bool:
        return self.miss_cost is not None or self.false_alarm_cost is not None

    @property
    def _chooses_threshold(self) -> bool:
        return self.threshold == "f1" or self.recall is not None or self._by_cost

    @property
    def needs_validation(self) -> bool:
        return self.calibrate or self._chooses_threshold

    @property
    def is_plain(self) -> bool:
        return not self.needs_validation and self.prevalence is None and self.threshold == 0.5

    def learn(self, positive: Bools, score: Floats, trained_share: float) -> Decision:
        """`trained_share` is the positive share that the raw scores assume, after class weights."""
        slope, intercept = platt_scaling(positive, score) if self.calibrate else (1.0, 0.0)
        if self.prevalence is not None:
            assumed = positive.mean() if self.calibrate else trained_share
            intercept += float(np.diff(log_odds(np.array([assumed, self.prevalence])))[0])
        decision = Decision(slope, intercept, calibrated=self.calibrate)
        if not self._chooses_threshold:
            return replace(decision, threshold=float(self.threshold))
        adjusted = decision.adjust(np.column_stack([1 - score, score]))[:, 1]
        return replace(decision, threshold=self._threshold(positive, adjusted))

    def _threshold(self, positive: Bools, score: Floats) -> float:
        observed = positive.mean()
        expected = self.prevalence or observed
        weights = np.where(positive, expected / observed, (1 - expected) / (1 - observed))
        cut = cuts(positive, score, weights)
        # The first option flags no row. Each threshold lies midway between two scores.
        found, alarms = np.append(0, cut.found), np.append(0, cut.alarms)
        above = np.nextafter(max(1.0, cut.scores[0]), 2)
        thresholds = np.concatenate([[above], (cut.scores[:-1] + cut.scores[1:]) / 2, [0]])
        missed = found[-1] - found
        if self.recall is not None:
            best = np.argmax(found >= self.recall * found[-1] * (1 - 1e-12))
        elif self._by_cost:
            best = np.argmin((self.miss_cost or 1) * missed + (self.false_alarm_cost or 1) * alarms)
        else:
            best = np.argmax(2 * found / (2 * found + alarms + missed))
        return float(thresholds[best])


def platt_scaling(positive: Bools, score: Floats) -> tuple[float, float]:
    """Slope and intercept on the log odds, with Platt's (1999) smoothed targets."""
    from scipy.optimize import minimize

    count, others = positive.sum(), (~positive).sum()
    targets = np.where(positive, (count + 1) / (count + 2), 1 / (others + 2))
    design = np.column_stack([log_odds(score), np.ones(len(score))])

    def loss_and_gradient(line: Floats) -> tuple[float, Floats]:
        logits = design @ line
        loss = np.sum(np.logaddexp(0, logits) - targets * logits)
        return float(loss), design.T @ (sigmoid(logits) - targets)

    slope, intercept = minimize(loss_and_gradient, np.zeros(2), jac=True, method="BFGS").x
    return float(slope), float(intercept)
