import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import _sigmoid_calibration
from sklearn.metrics import f1_score

from wilt_exp.base.errors import UserError
from wilt_exp.evaluation.decision import log_odds
from wilt_exp.evaluation.policy import Policy, platt_scaling


def policy(**changes):
    plain = dict.fromkeys(["prevalence", "recall", "miss_cost", "false_alarm_cost"])
    return Policy(**plain | {"calibrate": False, "threshold": 0.5} | changes)


def validation_rows(seed):
    rng = np.random.default_rng(seed)
    positive = np.arange(40) % 3 == 0
    return positive, np.clip(rng.normal(0.35 + 0.3 * positive, 0.25), 0, 1).round(1)


def flagged(decision, score):
    return decision.classify(decision.adjust(np.column_stack([1 - score, score]))) == 1


def every_cut(score):
    return [score >= cut for cut in [*np.unique(score), 2]]


@given(st.integers(0, 1000), st.sampled_from([None, 0.02, 0.6]), st.sampled_from([0.2, 1, 9]))
def test_the_threshold_has_the_least_cost_at_the_prevalence(seed, prevalence, miss_cost):
    positive, score = validation_rows(seed)
    share = prevalence or positive.mean()

    def cost(flags):
        return miss_cost * share * (~flags[positive]).mean() + (1 - share) * flags[~positive].mean()

    decision = policy(miss_cost=miss_cost, prevalence=prevalence).learn(positive, score, 0.5)
    assert cost(flagged(decision, score)) == pytest.approx(min(map(cost, every_cut(score))))


@given(st.integers(0, 1000), st.sampled_from([0.5, 0.9, 1]))
def test_the_threshold_flags_the_fewest_rows_that_reach_the_recall(seed, recall):
    positive, score = validation_rows(seed)
    flags = flagged(policy(recall=recall).learn(positive, score, 0.5), score)
    assert flags.sum() == min(
        cut.sum() for cut in every_cut(score) if cut[positive].mean() >= recall
    )


@given(st.integers(0, 20))
def test_the_threshold_has_the_best_f1(seed):
    positive, score = validation_rows(seed)
    flags = flagged(policy(threshold="f1").learn(positive, score, 0.5), score)
    assert f1_score(positive, flags) == pytest.approx(
        max(f1_score(positive, cut) for cut in every_cut(score))
    )


def test_platt_scaling_equals_scikit_learns():
    positive, score = validation_rows(3)
    expected = -np.array(_sigmoid_calibration(log_odds(score), positive))
    assert platt_scaling(positive, score) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("calibrate", [False, True])
def test_prevalence_gives_the_true_posterior(calibrate):
    rng = np.random.default_rng(0)
    positive = rng.random(40_000) < 0.3
    log_ratio = 2 * rng.normal(2.0 * positive - 1)
    balanced = 1 / (1 + np.exp(-log_ratio))
    decision = policy(calibrate=calibrate, prevalence=0.05).learn(positive, balanced, 0.5)
    adjusted = decision.adjust(np.column_stack([1 - balanced, balanced]))[:, 1]
    np.testing.assert_allclose(adjusted, 1 / (1 + 19 * np.exp(-log_ratio)), atol=0.02)


def test_two_ways_to_choose_a_threshold_are_refused():
    with pytest.raises(UserError, match="one way"):
        policy(recall=0.9, miss_cost=3)
