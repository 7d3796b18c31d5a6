import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import wilt_exp
from tests.experiments.tables import plots
from wilt_exp import Classifier, UserError
from wilt_exp.base.console import messages
from wilt_exp.experiments import preparation
from wilt_exp.models.linear import FAMILY as LINEAR_FAMILY

FRAME = plots(160)
X, Y = FRAME[["red", "nir", "soil"]], FRAME["label"]
NUMBERS = X[["red", "nir"]].fillna(0).to_numpy()
IS_OAK = (Y == "oak").to_numpy()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", ["auto", "shallow"])
def test_scikit_learns_own_checks(model):
    results = check_estimator(
        Classifier(f"model={model}", *["model.effort=low"] * (model == "auto"))
    )
    assert sum(own["status"] == "passed" for own in results) > 50


def test_it_agrees_with_scikit_learns_logistic_regression():
    reference = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, tol=1e-8))
    # The rarer class sorts first here, so the model's own order is the other way round.
    for y in (Y, ~IS_OAK):
        scores = Classifier("model=linear", model__C=0.1).fit(NUMBERS, y).predict_proba(NUMBERS)
        expected = reference.fit(NUMBERS, y).predict_proba(NUMBERS)
        np.testing.assert_allclose(scores, expected, atol=2e-3)


@pytest.mark.parametrize("model", ["forest", "shallow"])
def test_it_is_the_model_of_a_record_without_test_rows(train, model):
    overrides = {"model": model, "split.test": 0, "split.val": None, "data.target": "label"}
    record = train(overrides, "seed=3", data=X.assign(label=Y))
    expected = wilt_exp.load_model(record).predict(X).filter(like="score_")
    fitted = Classifier(model=model, random_state=3).fit(X, Y)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(X), expected)


@pytest.mark.parametrize(
    "y",
    [
        IS_OAK,
        np.where(IS_OAK, -1.0, 10.0),
        np.where(IS_OAK, "NA", "na "),
        np.where(IS_OAK, 2, 10).astype(object),
        pd.Series(IS_OAK.astype(int), dtype="Int64"),
        Y.astype("category"),
        list(Y),
    ],
)
def test_labels_come_back_as_they_were_given(y):
    fitted = Classifier("model=forest").fit(X, y)
    assert fitted.classes_.tolist() == sorted(set(y))
    assert fitted.predict(X).tolist() == list(y)


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(np.arange(40), name="plot_id"),
        pd.Series(pd.date_range("2020-01-01", periods=40), name="date"),
        pd.Series(np.arange(40) >= 20, name="copy"),
        pd.Series(pd.Categorical(["NA"] * 20 + ["EU"] * 20), name="region"),
    ],
)
def test_it_learns_from_columns_that_a_table_would_set_aside(column):
    rows, y = column.to_frame(), np.arange(40) >= 20
    assert Classifier("model=tree").fit(rows, y).score(rows, y) == 1


def test_arrays_lists_and_frames_give_one_model():
    expected = Classifier("model=linear").fit(X, Y).predict_proba(X)
    typed = X.astype({"nir": "Float64", "soil": "category"})
    for rows in (X.to_numpy(), X.to_numpy().tolist(), typed):
        scores = Classifier("model=linear").fit(rows, Y).predict_proba(rows)
        np.testing.assert_array_equal(scores, expected)
    fitted, gaps = Classifier("model=linear").fit(NUMBERS, Y), NUMBERS > 1
    np.testing.assert_array_equal(
        fitted.predict_proba(np.ma.array(NUMBERS, mask=gaps)),
        fitted.predict_proba(np.where(gaps, np.nan, NUMBERS)),
    )


def test_an_unseen_category_is_a_missing_one():
    fitted = Classifier("model=linear").fit(X, Y)
    unseen, missing = (fitted.predict_proba(X.assign(soil=own)) for own in ("loam", None))
    np.testing.assert_array_equal(unseen, missing)
    with pytest.raises(ValueError, match="same order"):
        fitted.predict(X[["nir", "red", "soil"]])


def test_keys_for_reading_and_deciding_take_effect():
    coded = Classifier("model=linear", "data.categorical=1").fit(NUMBERS.round(), Y)
    assert [own.categories is not None for own in coded.model_.inputs] == [False, True]
    for positive, place in (("false", 0), ("true", 1)):
        keys = {"data.positive": positive, "decision.threshold": 0.1}
        fitted = Classifier("model=linear", keys).fit(X, IS_OAK)
        flagged = fitted.predict_proba(X)[:, place] >= 0.1
        np.testing.assert_array_equal(fitted.predict(X) == bool(place), flagged)


def test_it_works_with_scikit_learns_tools():
    columns = make_column_transformer(("passthrough", ["red", "nir", "soil"]))
    pipeline = make_pipeline(columns, Classifier("model=linear"))
    stands = FRAME["stand"]
    folds = {"cv": GroupKFold(3), "groups": stands, "params": {"classifier__groups": stands}}
    assert cross_val_score(pipeline, FRAME, Y, **folds).mean() > 0.75
    grid = [{"classifier__model.C": [1e-6, 1]}, {"classifier__model": ["tree"]}]
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss").fit(FRAME, Y)
    assert search.best_params_ == {"classifier__model.C": 1}
    assert repr(search.best_estimator_[-1]) == "Classifier('model=linear', model.C=1)"
    fitted = clone(pipeline[-1]).fit(X, Y)
    importance = permutation_importance(fitted, X, Y, random_state=0).importances_mean
    assert importance[0] > importance[1] > 0.05 > importance[2]


def test_groups_stay_whole_and_only_validation_rows_are_held_out(monkeypatch):
    splits, partition = [], preparation.partition

    def noting(*arguments):
        splits.append(partition(*arguments))
        return splits[-1]

    monkeypatch.setattr(preparation, "partition", noting)
    stands = FRAME["stand"]
    Classifier("model=linear").fit(X, Y)
    Classifier("model=shallow", "trainer.patience=2").fit(X, Y, groups=stands)
    assert [(len(own.train), len(own.val)) for own in splits] == [(160, 0), (128, 32)]
    assert not set(stands[splits[1].train]) & set(stands[splits[1].val])


def test_it_prints_nothing_and_leaves_nothing(tmp_path, monkeypatch, capfd):
    fit = LINEAR_FAMILY.fit
    monkeypatch.setattr(LINEAR_FAMILY, "fit", lambda *own: messages.print("note") or fit(*own))
    monkeypatch.chdir(tmp_path)
    Classifier("model=linear").fit(X, Y).predict(X)
    messages.print("afterwards")
    assert capfd.readouterr() == ("", "afterwards\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("split.folds=5", "cross_val_score"),
        ("data.features=[red]", "all columns of X"),
        ("data=covertype", "all columns of X"),
        ("out=here", "keeps no record"),
        ("hydra/launcher=joblib", "keeps no record"),
        ("study=search", "runs no study"),
        ("model.C=1,2", "GridSearchCV"),
        ("model.c=1", "Did you mean model.C"),
    ],
)
def test_what_cannot_take_effect_is_refused(override, message):
    with pytest.raises(UserError, match=message) as refusal:
        Classifier("model=linear", override).fit(X, Y)
    assert isinstance(refusal.value, ValueError)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, Y.where(Y != "oak")), "have no label"),
        ((X, Y, [1, 2]), "inconsistent numbers"),
        ((X, Y, FRAME["nir"]), "groups lacks a value"),
        ((X.assign(red=np.inf), Y), "X, row 0, column red"),
    ],
)
def test_bad_data_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        Classifier("model=linear").fit(*arguments)


def test_importing_the_package_loads_no_library():
    code = "import sys, wilt_exp; print('Classifier' in dir(wilt_exp), 'numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True False\n"
