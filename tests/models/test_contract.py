import shutil
from pathlib import Path

import pytest

from wilt_exp.config.composer import CONF
from wilt_exp.plugin import check_family

QUICK = {
    "auto": ["model.effort=low"],
    "shallow": ["trainer.max_epochs=20"],
    "deep": ["model.widths=[8]", "model.dropout=0.2", "trainer.max_epochs=2"],
    "deep_large": ["model.widths=[8]", "model.members=2", "trainer.max_epochs=2"],
    "boosting": ["trainer.max_epochs=20"],
}
FAULTY = """
from dataclasses import dataclass
import numpy as np
from wilt_exp.plugin import Classifier, Family, Fit

CALLS = []

@dataclass
class Shares(Classifier):
    shares: np.ndarray
    sharpness: float = 1.0

    def scores(self, x):
        sharpened = self.shares**self.sharpness
        return np.tile(sharpened / sharpened.sum(), (len(x), 1))

@dataclass(frozen=True, kw_only=True)
class Faulty(Family):
    fault: str

    def fit(self, job, monitor):
        CALLS.append(job)
        shares = job.problem.class_counts + 0.0
        shares[0] += {"chance": len(CALLS), "place": job.trial}.get(self.fault, 0)
        model = Shares(shares)
        if self.fault == "saving":
            model.scores = Shares(shares, 2.0).scores
        return Fit(classifier=model)
"""


@pytest.mark.parametrize(
    "model", sorted({path.stem for path in (CONF / "model").glob("*.yaml")} - {"sklearn"})
)
def test_every_built_in_family_keeps_the_contract(model):
    exports = check_family(f"model={model}", *QUICK.get(model, []))
    assert exports == ["python", *["html"] * bool(shutil.which("node")), "onnx"]


@pytest.mark.parametrize(
    "keys",
    [
        "model._target_=sklearn.svm.LinearSVC",
        "model._target_=sklearn.ensemble.RandomForestClassifier +model.n_estimators=8 "
        "+model.max_depth=3 model.missing_values=keep loss.weights=balanced",
    ],
    ids=["decision_function", "predict_proba"],
)
def test_a_scikit_learn_estimator_keeps_it(keys):
    assert check_family("model=sklearn", *keys.split()) == []


def test_an_ensemble_and_a_module_of_ones_own_keep_it():
    assert "onnx" in check_family("model.ensemble=true", *QUICK["shallow"])
    assert check_family("model._target_=tests.fixtures.linear.Linear", "trainer.max_epochs=3") == []


@pytest.mark.parametrize(
    ("fault", "rule"),
    [("chance", "same seed"), ("place", "alone and in a sweep"), ("saving", "code has changed")],
)
def test_the_contract_finds_faults(tmp_path, monkeypatch, fault, rule):
    monkeypatch.chdir(tmp_path)
    Path("faulty.py").write_text(FAULTY)
    Path("conf/model").mkdir(parents=True)
    Path("conf/model/faulty.yaml").write_text(f"family: faulty.Faulty\nfault: {fault}\n")
    with pytest.raises(Exception, match=rule):
        check_family("model=faulty", config_dir="conf")
