import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from wilt_exp.evaluation.bootstrap import bootstrap_intervals, resampled_deviations
from wilt_exp.evaluation.curves import score_curves
from wilt_exp.evaluation.importance import permutation_importance
from wilt_exp.evaluation.metrics import (
    confusion_matrix,
    confusion_metrics,
    label_metrics,
    score_metrics,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")


@st.composite
def results(draw):
    """Few rows and coarse scores, so that ties and absent classes are common."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, classes = draw(st.integers(1, 30)), draw(st.integers(2, 5))
    scores = rng.integers(1, 4, (rows, classes)).astype(float)
    y = rng.integers(0, draw(st.integers(1, classes)), rows)
    return y, rng.integers(0, classes, rows), scores / scores.sum(axis=1, keepdims=True), rng


@given(results())
def test_confusion_metrics_equal_scikit_learns(case):
    y, predicted, scores, _ = case
    labels = np.arange(scores.shape[1])
    matrix = confusion_matrix(y, predicted, len(labels))
    ours = confusion_metrics(matrix)
    np.testing.assert_array_equal(matrix, sk.confusion_matrix(y, predicted, labels=labels))
    precision, recall, f1, _ = sk.precision_recall_fscore_support(
        y, predicted, labels=labels, zero_division=np.nan
    )
    is_constant = len(set(y)) == 1 or len(set(predicted)) == 1
    expected = {
        "accuracy": sk.accuracy_score(y, predicted),
        "balanced_accuracy": sk.balanced_accuracy_score(y, predicted),
        "macro_f1": sk.f1_score(y, predicted, average="macro"),
        "weighted_f1": sk.f1_score(y, predicted, average="weighted"),
        "mcc": np.nan if is_constant else sk.matthews_corrcoef(y, predicted),
        "kappa": sk.cohen_kappa_score(y, predicted, labels=labels),
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "specificity": [
            sk.recall_score(y != c, predicted != c, zero_division=np.nan) for c in labels
        ],
    }
    for name, value in expected.items():
        np.testing.assert_allclose(ours[name], value, atol=1e-12, err_msg=name)


@given(results())
def test_score_metrics_equal_scikit_learns_under_weights(case):
    y, _, scores, rng = case
    weights, labels = rng.integers(1, 4, len(y)).astype(float), np.arange(scores.shape[1])
    present = [c for c in (labels[1:] if len(labels) == 2 else labels) if c in y]
    areas = [sk.roc_auc_score(y == c, scores[:, c], sample_weight=weights) for c in present]
    precisions = [
        sk.average_precision_score(y == c, scores[:, c], sample_weight=weights) for c in present
    ]
    ours = score_metrics(y, scores, weights)
    np.testing.assert_allclose(ours["roc_auc"], np.mean(areas))
    np.testing.assert_allclose(ours["average_precision"], np.mean(precisions))
    assert ours["brier"] == pytest.approx(
        sk.brier_score_loss(y, scores, labels=labels, sample_weight=weights)
    )


@given(results())
def test_stacked_models_score_as_they_do_alone(case):
    y, _, scores, _ = case
    stack = np.array([scores, scores[::-1]])
    for name, values in score_metrics(y, stack).items():
        np.testing.assert_allclose(values, [score_metrics(y, own)[name] for own in stack])


def test_curves_equal_scikit_learns():
    rng = np.random.default_rng(0)
    hit = rng.random(80) < 0.4
    score = np.clip(rng.normal(0.35 + 0.3 * hit, 0.2), 0.01, 0.99).round(1) + 0.005
    curves = score_curves(hit, score)
    alarms, recall, _ = sk.roc_curve(hit, score, drop_intermediate=False)
    np.testing.assert_allclose(curves.false_alarms, alarms[1:])
    np.testing.assert_allclose(curves.recall, recall[1:])
    np.testing.assert_allclose(curves.precision, sk.precision_recall_curve(hit, score)[0][-2::-1])
    assert curves.lift[-1] == pytest.approx(1)


def test_permutation_importance_finds_the_input_that_is_used():
    x = np.random.default_rng(0).normal(size=(400, 3))

    def classify(rows):
        return (rows[:, 1] > 0).astype(int)

    falls = permutation_importance(classify, x, classify(x), np.arange(400), 2)
    assert falls == pytest.approx([0, 0.5, 0], abs=0.03)


def test_label_metrics_equal_those_of_the_matrix():
    rng = np.random.default_rng(0)
    y, predicted, repeats = rng.integers(0, 4, 50), rng.integers(0, 5, (3, 50)), np.arange(50) % 3
    ours = label_metrics(y, predicted, 6, repeats.astype(float))
    matrices = confusion_matrix(y.repeat(repeats), predicted.repeat(repeats, axis=1), 6)
    for name, expected in confusion_metrics(matrices).items():
        np.testing.assert_array_equal(ours[name], expected, strict=True)


@pytest.mark.parametrize("grouped", [False, True])
def test_many_classes_need_no_matrix_for_each_resample(grouped):
    rng, classes = np.random.default_rng(0), 300
    y, scores = np.arange(600) % classes, rng.random((600, classes))
    predicted, groups = scores.argmax(axis=1), np.arange(600) // 4 if grouped else None
    tracemalloc.start()
    try:
        deviations = resampled_deviations(y, predicted[None], scores[None], groups)
        bootstrap_intervals(y, predicted, scores, groups, deviations)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 30e6, "the matrices of 200 resamples take 144 MB"


def test_the_resamples_stay_paired_with_those_in_stored_records():
    rng = np.random.default_rng(0)
    y, scores = rng.integers(0, 3, 40), rng.random((1, 40, 3))
    deviations = resampled_deviations(y, scores.argmax(axis=-1), scores, None)
    drawn = [deviations[name][-1] for name in ("accuracy", "roc_auc", "average_precision")]
    assert drawn == pytest.approx([-0.025, -0.035647, 0.015191], abs=1e-6)


def test_importance_shuffles_less_often_where_classes_are_many():
    def classify(x):
        sizes.add(len(x))
        return x[:, 0].astype(int)

    sizes, y = set(), np.arange(2000) % 1000
    falls = permutation_importance(classify, np.column_stack([y, y]), y, np.arange(2000), 1000)
    assert falls == pytest.approx([1, 0], abs=0.01)
    assert sizes == {4000}
