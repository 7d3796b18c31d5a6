import numpy as np
import pytest

import wilt_exp
from tests.experiments.tables import as_data, plots
from tests.models.fitting import blobs, fit
from wilt_exp.base.elements import Table
from wilt_exp.models import linear
from wilt_exp.models.library_calls import warn_once


@pytest.mark.parametrize(
    ("sizes", "columns"), [((90, 20), 3), ((60, 30, 9), 3), ((30, 20, 9), 400)]
)
def test_the_fit_minimises_the_weighted_and_penalised_loss(sizes, columns):
    x, y = blobs(sizes, columns)
    model = fit(x, y, "model=linear", "model.C=0.3", "loss.weights=balanced").classifier
    ((weights, _),) = model.layers
    row_weights = len(y) / len(sizes) / np.array(sizes)[y]
    errors = (model.scores(x) - np.eye(len(sizes))[y])[:, -len(weights) :] * row_weights[:, None]
    np.testing.assert_allclose(errors.T @ x + weights / 0.3, 0, atol=1e-3)
    np.testing.assert_allclose(errors.sum(axis=0), 0, atol=1e-3)


def test_a_fit_that_stops_short_says_so(monkeypatch, capsys):
    monkeypatch.setattr(linear, "_MOST_ITERATIONS", 2)
    warn_once.cache_clear()
    for _ in range(2):
        fit(*blobs((40, 40)), "model=linear")
    assert capsys.readouterr().err.count("stopped short of its optimum") == 1


def tables_of(record):
    elements = (element for part in record.outcome.parts for element in part.elements)
    return {own.title: own for own in elements if isinstance(own, Table)}


@pytest.mark.parametrize("features", ["standard", "none", "pca", "log"])
def test_the_reported_coefficients_give_the_scores(features, train, tmp_path):
    frame = plots(classes=("ash", "elm")).dropna()[["red", "soil", "nir", "label"]]
    frame["red"] = 100 + 20 * frame["red"]
    keys = ("model=linear", f"features={features}", "data.positive=elm", "split.val=0")
    record = train(*as_data(frame, tmp_path / "t.csv"), *keys, "split.test=0")
    tables, numbers = tables_of(record), frame[["red", "nir"]]
    if features == "log":
        numbers = np.sign(numbers) * np.log1p(numbers.abs())
    per_unit = dict(tables["Coefficients per unit"].rows)
    log_odds = per_unit["(intercept)"] + numbers @ [per_unit["red"], per_unit["nir"]]
    log_odds += ("soil=" + frame["soil"]).map(per_unit)
    scores = wilt_exp.load_model(record).predict(frame)["score_elm"]
    np.testing.assert_allclose(1 / (1 + np.exp(-log_odds)), scores, atol=1e-5)
    if features == "none":
        assert "Coefficients per standard deviation" not in tables
    else:
        found = dict(tables["Coefficients per standard deviation"].rows)["red"]
        assert found == pytest.approx(per_unit["red"] * numbers["red"].std(ddof=0), rel=1e-4)


def test_a_wide_table_lists_its_largest_coefficients(train, tmp_path):
    frame = plots()[["label"]]
    noise = np.random.default_rng(1).normal(size=(50, len(frame)))
    frame = frame.assign(**{f"b{n}": values for n, values in enumerate(noise)})
    frame["b44"] += 4 * (frame["label"] == "oak")
    record = train(*as_data(frame, tmp_path / "t.csv"), "model=linear")
    table = tables_of(record)["Coefficients per standard deviation"]
    assert list(table.columns) == ["input", "ash", "elm", "oak"]
    assert (len(table.rows), table.rows[0][0]) == (30, "b44")
    assert "30 largest of 50" in table.note


def test_training_needs_no_torch_and_predicting_no_scikit_learn(command, tmp_path):
    def imported(*arguments):
        lines = command(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    data = as_data(plots(), tmp_path / "t.csv")
    training = imported("train", "-m", *data, "model=linear,svm", "out=r")
    assert "sklearn.base" in training
    assert "torch.nn" not in training
    for trial in (0, 1):
        assert "sklearn.base" not in imported(
            "predict", "r", "t.csv", "--trial", trial, "-o", "s.csv"
        )
