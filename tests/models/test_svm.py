import tracemalloc
from dataclasses import replace
from itertools import combinations

import numpy as np
import onnx
import pytest
from scipy.special import softmax
from sklearn.svm import SVC

import wilt_exp
from tests.experiments.tables import as_data, plots
from tests.models.fitting import blobs, fit
from wilt_exp.base.errors import UserError
from wilt_exp.deploy.export import kernel_machine
from wilt_exp.evaluation.decision import sigmoid
from wilt_exp.evaluation.policy import platt_scaling
from wilt_exp.models.svm.calibration import calibrate
from wilt_exp.models.svm.fitting import fit_machine


@pytest.mark.parametrize("sizes", [(60, 25), (40, 30, 1, 20)])
@pytest.mark.parametrize("origin", [0, 1e7])
def test_the_margins_are_scikit_learns(sizes, origin):
    (x, y), new = blobs(sizes), blobs((3000, 3000), seed=1)[0]
    weights = np.arange(1.0, len(sizes) + 1)
    svc = SVC(C=2, gamma=0.4, class_weight=dict(enumerate(weights)), decision_function_shape="ovo")
    by_pair = svc.fit(x, y).decision_function(new).reshape(len(new), -1)
    margins = np.zeros((len(new), len(sizes), len(sizes)))
    for (first, second), values in zip(combinations(range(len(sizes)), 2), by_pair.T, strict=True):
        margins[:, first, second] = -values if len(sizes) == 2 else values
        margins[:, second, first] = -margins[:, first, second]
    machine = fit_machine(x, y, weights, 2, 0.4).state().restore()
    moved = replace(machine, vectors=machine.vectors + origin)
    np.testing.assert_allclose(moved.logits(new + origin), margins.min(axis=2), atol=1e-6)


def test_with_two_classes_the_calibration_is_platts():
    x, y = blobs((3000, 800), columns=1, spacing=1)
    slope, offsets = calibrate(np.column_stack([0 * x, x]), y, np.ones(2))
    expected = platt_scaling(y == 1, sigmoid(x[:, 0]))
    assert (slope, offsets[1] - offsets[0]) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("sizes", [(900, 200), (600, 200, 400)])
@pytest.mark.parametrize("weights", ["none", "balanced"])
def test_the_scores_approach_the_true_probabilities_under_the_weights(sizes, weights):
    (x, y), new = blobs(sizes, columns=1), blobs(sizes, columns=1, seed=1)[0]
    # So wide a kernel is almost linear, as the true log odds are.
    fitted = fit(x, y, "model=svm", "model.gamma=0.001", "model.C=100", f"loss.weights={weights}")
    priors = np.log(sizes) if weights == "none" else 0
    true = softmax(priors - (new - 1.5 * np.arange(len(sizes))) ** 2 / 2, axis=1)
    assert np.abs(fitted.classifier.scores(new) - true).mean() < 0.04
    assert fitted.calibrated == (weights == "none")


@pytest.mark.parametrize("kind", ["groups", "twins"])
def test_repeated_rows_do_not_flatter_the_scores(kind, train, tmp_path):
    """The labels are noise, which only a row's near copies could give away."""
    random = np.random.default_rng(0)
    frame = plots(rows=120, classes=("ash", "elm"))[["label"]].assign(site=range(120))
    frame[list("abcde")] = random.normal(size=(120, 5))
    frame = frame.loc[frame.index.repeat(5)]
    if kind == "groups":
        frame["a"] += random.normal(0, 1e-3, len(frame))
    keys = ["model=svm", "model.C=100", "data.features=[a,b,c,d,e]"]
    data = as_data(frame if kind == "groups" else frame.drop(columns="site"), tmp_path / "t.csv")
    keys += ["data.group=site"] * (kind == "groups")
    scores = train(*data, *keys).predictions.filter(like="score_").to_numpy()
    assert scores.max(axis=1).mean() < 0.7


@pytest.mark.parametrize("sizes", [(1, 1), (30, 1), (30, 2), (30, 1, 30), (2, 2, 2)])
def test_tiny_classes_are_learned_but_not_called_calibrated(sizes):
    x, y = blobs(sizes, columns=1, spacing=20)
    fitted = fit(x, y, "model=svm", "model.gamma=0.01")
    assert list(fitted.classifier.classify(x)) == list(y)
    assert not fitted.calibrated


def test_classes_of_one_site_each_and_constant_inputs_can_be_fitted():
    x, y = blobs((20, 20, 20), spacing=20)
    fitted = fit(x, y, "model=svm", units=y)
    assert (list(fitted.classifier.classify(x)), fitted.calibrated) == (list(y), False)
    x, y = blobs((60, 20))
    scores = fit(0 * x, y, "model=svm").classifier.scores(0 * x[:1])
    np.testing.assert_allclose(scores, [[0.75, 0.25]], atol=0.05)


def test_the_threads_change_nothing():
    x, y = blobs((600, 500))
    one, two = (fit(x, y, "model=svm", f"trainer.threads={n}").classifier for n in (1, 2))
    np.testing.assert_array_equal(one.scores(x), two.scores(x))


def test_predicting_needs_far_less_memory_than_the_kernel_matrix():
    machine = fit(*blobs((400, 400), spacing=0.5), "model=svm").classifier
    rows = np.zeros((30_000, 3))
    tracemalloc.start()
    machine.scores(rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(rows) * len(machine.vectors) * 8 / 20


@pytest.mark.parametrize(
    ("keys", "calibrated"),
    [
        ([], True),
        (["decision.threshold=0.3"], True),
        (["loss.weights=balanced"], False),
        (["loss.weights=balanced", "decision.calibrate=true"], True),
    ],
)
def test_the_note_on_uncalibrated_scores_is_true(keys, calibrated, train):
    record = train("model=svm", *keys)
    assert record.summary["decision"]["calibrated"] == calibrated
    assert any("not calibrated" in note for note in record.outcome.notes) != calibrated


def test_too_many_rows_are_refused_before_any_fit(train, tmp_path):
    with pytest.raises(UserError, match=r"341 training rows are too many.*model=forest"):
        train("model=svm", "model.max_rows=340", out="record")
    assert not (tmp_path / "record").exists()


@pytest.mark.parametrize("kind", ["python", "html", "onnx"])
def test_an_export_tells_of_the_training_rows_and_has_a_limit(
    kind, train, tmp_path, capsys, monkeypatch
):
    def told(model):
        model.export(kind, path)
        text = onnx.load(path).doc_string if kind == "onnx" else path.read_text()
        return ["holds training rows" in own for own in (text, capsys.readouterr().err)]

    path, record = tmp_path / f"model.{kind}", train("model=linear,svm")
    linear, svm = (wilt_exp.load_model(record, trial=n) for n in (0, 1))
    assert (told(linear), told(svm)) == ([False, False], [True, True])
    monkeypatch.setattr(kernel_machine, "MOST_NUMBERS", 100)
    with pytest.raises(UserError, match="an export takes at most 100"):
        svm.export(kind, tmp_path / "large")


def test_publishing_tells_of_the_training_rows(train, command):
    record = train("model=linear,svm")
    assert command("publish", record.path, "--offline").stderr.count("holds training rows") == 1
