import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from wilt_exp.evaluation.bootstrap import bootstrap_intervals, resampled_deviations
from wilt_exp.evaluation.evidence import Evidence
from wilt_exp.evaluation.statistics import corrected_t, holm


def binary_result(rows, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, rows)
    positive = 1 / (1 + np.exp(-rng.normal(2 * y - 1)))
    return y, (positive > 0.5).astype(int), np.column_stack([1 - positive, positive])


def intervals(y, predicted, scores, groups):
    deviations = resampled_deviations(y, predicted[None], scores[None], groups)
    return bootstrap_intervals(y, predicted, scores, groups, deviations)


def test_without_overlap_the_corrected_t_is_students():
    values = np.random.default_rng(0).normal(0.3, 1, 20)
    ours, theirs = corrected_t(values, 0), stats.ttest_1samp(values, 0)
    assert (ours.low, ours.high, ours.p) == pytest.approx(
        (*theirs.confidence_interval(), theirs.pvalue)
    )
    wider = corrected_t(values, 0.25)
    assert (wider.high - wider.low) / (ours.high - ours.low) == pytest.approx(np.sqrt(1 + 20 / 4))


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_intervals_agree_with_scipys_bootstrap():
    y, predicted, scores = binary_result(300)
    ours = intervals(y, predicted, scores, None)
    options = {"paired": True, "method": "percentile", "n_resamples": 600, "rng": 0}
    accuracy = stats.bootstrap((y == predicted,), np.mean, **options).confidence_interval
    area = stats.bootstrap((y, scores[:, 1]), roc_auc_score, **options).confidence_interval
    assert ours["accuracy"] == pytest.approx(accuracy, abs=0.01)
    assert ours["roc_auc"] == pytest.approx(area, abs=0.01)


def test_copies_within_a_group_do_not_narrow_an_interval():
    result = binary_result(100)
    copies = [np.repeat(array, 16, axis=0) for array in result]
    plain = intervals(*result, None)
    grouped = intervals(*copies, np.repeat(np.arange(100), 16))
    for name in ("accuracy", "roc_auc"):
        assert np.ptp(grouped[name]) == pytest.approx(np.ptp(plain[name]), rel=0.15)


def test_a_sample_of_a_large_test_set_gives_the_spread_of_the_whole():
    y, predicted, scores = binary_result(60_000)
    accuracy = np.mean(y == predicted)
    deviations = resampled_deviations(y, predicted[None], scores[None], None)["accuracy"]
    assert deviations.std() == pytest.approx(np.sqrt(accuracy * (1 - accuracy) / len(y)), rel=0.15)


def test_a_paired_bootstrap_has_the_error_of_the_row_differences():
    y, first, scores = binary_result(500)
    second = np.where(np.arange(500) < 60, y, first)

    def evidence(predicted, rows="same"):
        deviations = resampled_deviations(y, predicted[None], scores[None], None)
        return Evidence((rows,), {"accuracy": np.array([np.mean(y == predicted)])}, 0, deviations)

    gains = (second == y).astype(float) - (first == y)
    estimate = evidence(second).difference(evidence(first), "accuracy")
    assert estimate.mean == pytest.approx(gains.mean())
    assert estimate.high - estimate.mean == pytest.approx(1.96 * stats.sem(gains), rel=0.1)
    assert not evidence(second).is_paired_with(evidence(first, "other"))
