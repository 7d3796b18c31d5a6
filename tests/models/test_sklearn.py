from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeClassifier

import wilt_exp
from tests.experiments.tables import as_data, plots, wilt_frame
from tests.models.fitting import blobs, fit
from wilt_exp.base.errors import UserError
from wilt_exp.models.library_calls import warn_once

X, Y = blobs((70, 30))
NEW = blobs((20, 20), seed=1)[0]
NEIGHBOURS = "sklearn.neighbors.KNeighborsClassifier"
OWN = """
import pathlib
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

pathlib.Path("imported").touch()

class Nearest(ClassifierMixin, BaseEstimator):
    def __init__(self, power=2):
        self.power = power

    def fit(self, x, y):
        self.classes_ = np.unique(y)
        self.means_ = np.array([x[y == label].mean(axis=0) for label in self.classes_])
        return self

    def decision_function(self, x):
        far = (abs(x[:, None] - self.means_) ** self.power).sum(axis=2)
        return far[:, 0] - far[:, 1]

class Bare:
    def fit(self, x, y):
        # skops cannot store a deque.
        import collections
        self.shares = collections.deque(np.bincount(y) / len(y))
        x[:] = 0

    def predict_proba(self, x):
        return np.tile(list(self.shares), (len(x), 1))

def forest(depth):
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.pipeline import make_pipeline
    return make_pipeline(ExtraTreesClassifier(5, max_depth=depth))
"""


def keys(target, *further):
    return ["model=sklearn", f"model._target_={target}", *further]


def restored(*overrides):
    return fit(X, Y, *keys(*overrides)).classifier.state().restore(trust_code=True)


@pytest.fixture
def own_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(OWN)


def test_parameters_seed_and_weights_reach_the_estimator():
    given = ("+model.n_estimators=7", "+model.max_depth=2", "seed=5", "loss.weights=balanced")
    model = restored("sklearn.ensemble.ExtraTreesClassifier", *given)
    forest = ExtraTreesClassifier(7, max_depth=2, random_state=5, class_weight="balanced").fit(X, Y)
    np.testing.assert_allclose(model.scores(NEW), forest.predict_proba(NEW))
    assert model.state().spec["format"] == "skops"
    assert model.scores(NEW[:0]).shape == (0, 2)


def test_a_decision_function_is_read_as_log_odds():
    scores = restored("sklearn.linear_model.RidgeClassifier").scores(NEW)
    expected = expit(RidgeClassifier().fit(X, Y).decision_function(NEW))
    np.testing.assert_allclose(scores[:, 1], expected)


def test_estimators_nest():
    tree = "+model.estimator={_target_:sklearn.tree.DecisionTreeClassifier,max_depth:2}"
    bagging = BaggingClassifier(DecisionTreeClassifier(max_depth=2), random_state=0).fit(X, Y)
    scores = restored("sklearn.ensemble.BaggingClassifier", tree).scores(NEW)
    np.testing.assert_allclose(scores, bagging.predict_proba(NEW))


def test_a_pipeline_passes_the_weights_to_its_last_step(capsys):
    steps = (
        "+model.steps=[[terms,{_target_:sklearn.preprocessing.PolynomialFeatures}],"
        "[last,{_target_:sklearn.linear_model.LogisticRegression}]]"
    )
    scores = restored("sklearn.pipeline.Pipeline", steps, "loss.weights=balanced").scores(NEW)
    pipeline = make_pipeline(PolynomialFeatures(), LogisticRegression(class_weight="balanced"))
    np.testing.assert_allclose(scores, pipeline.fit(X, Y).predict_proba(NEW), atol=1e-6)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["model=sklearn"], "needs an estimator"),
        (keys("sklearn.svm.SVG"), "Cannot import"),
        (keys("sklearn.linear_model.Ridge"), "predict_proba or decision_function"),
        (keys("sklearn.pipeline.Pipeline"), r"steps.*Give its parameters as \+model.NAME"),
        (keys(NEIGHBOURS, "+model.n_neighbours=3"), r"Did you mean n_neighbors\?"),
        (keys(NEIGHBOURS, "model.n_neighbors=3"), r"with \+model.n_neighbors="),
        (keys(NEIGHBOURS, "+model.n_jobs=3"), "comes from trainer.threads"),
        (keys("sklearn.svm.SVC", "+model.random_state=3"), "comes from seed"),
        (keys(NEIGHBOURS, "loss.weights=balanced"), "takes no sample_weight"),
        (keys(NEIGHBOURS, "study=search"), "nothing to search"),
        (keys("lightgbm.LGBMClassifier", "+model.max_bin=9"), r"\+model.kwargs.max_bin"),
        (
            keys(
                "sklearn.ensemble.BaggingClassifier",
                f"+model.estimator={{_target_:{NEIGHBOURS},k:1}}",
            ),
            "model.estimator.k is not a parameter",
        ),
    ],
)
def test_bad_keys_are_refused_before_any_fit(overrides, message, train, tmp_path):
    with pytest.raises(UserError, match=message):
        train(*overrides, out="record")
    assert not (tmp_path / "record").exists()


def test_a_warning_is_shown_once_and_an_error_in_one_line(capsys):
    warn_once.cache_clear()
    for _ in range(2):
        fit(X, Y, *keys("sklearn.linear_model.LogisticRegression", "+model.max_iter=1"))
    (line,) = capsys.readouterr().err.splitlines()
    assert "failed to converge" in line
    with pytest.raises(UserError, match=r"^[^\n]*NaN[^\n]*drop model.missing_values=keep.$"):
        fit(X, Y, *keys(NEIGHBOURS, "model.missing_values=keep"))


def test_missing_values_can_be_passed_through(train, tmp_path):
    frame = plots(classes=("ash", "elm"))[["label"]]
    values = np.random.default_rng(1).normal(size=(2, len(frame)))
    frame = frame.assign(a=np.where(frame["label"] == "ash", np.nan, values[0]), b=values[1])
    stump = keys("sklearn.tree.DecisionTreeClassifier", "+model.max_depth=1")
    record = train(*as_data(frame, tmp_path / "t.csv"), *stump, "model.missing_values=fill,keep")
    filled, kept = record.trials["test/accuracy"]
    assert filled < 0.9 < kept == 1


def test_parameters_are_swept_and_searched(train):
    swept = train(*keys(NEIGHBOURS, "+model.n_neighbors=1,200")).trials
    assert list(swept["model.n_neighbors"]) == [1, 200]
    assert swept["train/accuracy"][0] == 1 > swept["train/accuracy"][1]
    space = ("+model.n_neighbors=range(1,50)", "study.trials=3", "study.val_seeds=1")
    record = train(*keys(NEIGHBOURS, "study=search", *space))
    estimator = wilt_exp.load_model(record, trust_code=True).model.classifier.estimator
    assert estimator.n_neighbors == record.summary["selected"]["model.n_neighbors"]


@pytest.mark.parametrize(
    ("target", "rounds"),
    [
        ("lightgbm.LGBMClassifier", "n_estimators"),
        ("xgboost.XGBClassifier", "n_estimators"),
        ("catboost.CatBoostClassifier", "iterations"),
    ],
)
def test_a_booster_is_quiet_and_scores_as_by_itself(target, rounds, tmp_path, monkeypatch, capfd):
    library, name = target.split(".")
    booster = getattr(pytest.importorskip(library), name)
    monkeypatch.chdir(tmp_path)
    model = restored(target, f"+model.{rounds}=5", "seed=3", "model.missing_values=keep")
    scores = model.scores(NEW)
    assert (*capfd.readouterr(), list(tmp_path.iterdir())) == ("", "", [])
    assert model.state().spec["format"] == "skops"
    expected = booster(**{rounds: 5}, random_state=3).fit(X, Y).predict_proba(NEW)
    np.testing.assert_allclose(scores, expected, atol=1e-6)
    with pytest.raises(UserError, match="Did you mean learning_rate"):
        restored(target, "+model.learnig_rate=0.1")


def test_a_function_of_ones_own_gets_the_seed(own_code):
    expected = ExtraTreesClassifier(5, max_depth=2, random_state=4).fit(X, Y).predict_proba(NEW)
    scores = restored("mine.forest", "+model.depth=2", "seed=4").scores(NEW)
    np.testing.assert_allclose(scores, expected)


def test_what_skops_would_lose_is_pickled(own_code):
    before = X.copy()
    model = restored("mine.Bare")
    assert model.state().spec["format"] == "pickle"
    np.testing.assert_allclose(model.scores(NEW[:1]), [[0.7, 0.3]])
    np.testing.assert_array_equal(X, before)


@pytest.mark.parametrize(
    "overrides",
    [
        keys("mine.Nearest"),
        keys(
            "sklearn.calibration.CalibratedClassifierCV", "+model.estimator._target_=mine.Nearest"
        ),
    ],
    ids=["alone", "nested"],
)
def test_own_source_is_part_of_the_record(overrides, own_code, train):
    record = train(*overrides, out="own")
    assert (record.path / "code/mine.py").read_text() == OWN
    Path("mine.py").write_text(OWN.replace("far[:, 0] - far[:, 1]", "far[:, 1] - far[:, 0]"))
    with pytest.raises(UserError, match="code of mine has changed"):
        train(*overrides, "seed=0,1", out="own")
    with pytest.raises(UserError, match="its code has changed"):
        wilt_exp.load_model(record, trust_code=True)


def test_only_trust_loads_it_and_nothing_exports_it(own_code, train, command):
    record = train(*keys("mine.Nearest"), out="own")
    assert "skops" in record.store.experiment.provenance.libraries
    train("model=linear", out="other")
    Path("imported").unlink()
    wilt_frame().to_csv("rows.csv", index=False)
    command("report", "own")
    command("compare", "own", "other", "-o", "compared.html")
    assert "any training rows" in command("publish", "own", "--offline").stderr
    predict = ("predict", "own", "rows.csv", "-o", "scored.csv")
    assert "--trust-code" in command(*predict, succeeds=False).stderr
    assert not Path("imported").exists()
    command(*predict, "--trust-code")
    assert Path("imported").exists()
    for kind in ("python", "html", "onnx"):
        with pytest.raises(UserError, match="model=sklearn cannot be written"):
            wilt_exp.load_model(record, trust_code=True).export(kind, "exported")
