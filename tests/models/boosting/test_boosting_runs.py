import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification

import wilt_exp
from tests.experiments.tables import as_data
from wilt_exp.base.errors import UserError

QUICK = ("model=boosting", "trainer.max_epochs=30")


def test_the_defaults_learn_many_classes_from_few_rows_quietly(train, tmp_path, capfd):
    x, y = make_classification(
        168, 30, n_informative=8, n_classes=9, n_clusters_per_class=1, class_sep=2, random_state=0
    )
    frame = pd.DataFrame(x).add_prefix("band").assign(label=np.array(list("abcdefghi"))[y])
    record = train("model=boosting", *as_data(frame, tmp_path / "t.csv"))
    assert record.results[0].metric("val", "accuracy") > 0.6
    assert "LightGBM" not in "".join(capfd.readouterr())


def test_predicting_and_exporting_need_no_lightgbm(train, tmp_path):
    program = f"""
import sys
sys.modules["lightgbm"] = None
import pandas, wilt_exp
model = wilt_exp.load_model({str(train(*QUICK).path)!r})
model.predict(pandas.DataFrame([dict.fromkeys(model.inputs, 100)]))
model.export("python", "exported.py")
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_a_search_prunes(train):
    record = train(*QUICK, "study=search", "study.trials=12", "study.batch=1", "study.val_seeds=1")
    assert 0 < record.summary["search"]["pruned"] < 12


def test_the_overfitting_study_compares_the_best_round_with_the_last(train):
    fast = ("model.learning_rate=1", "model.thresholds=best")
    (course,) = train(*QUICK, *fast, "study=overfitting", "study.repeats=3").summary["overfitting"]
    assert course["best_epoch"] < course["epochs"] == 30
    assert course["best_val_loss"] < course["last_val_loss"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("model.leaves=1", "model.leaves must be"),
        ("model.row_share=0.001", "leaves none of the 341 training rows"),
        ("trainer.accelerator=gpu", "does not apply to model="),
        ("trainer.batch_size=8", "does not apply to model="),
        ("loss=focal", "does not apply to model="),
        ("trainer.patience=5 split.val=0", "trainer.patience"),
        ("data=covertype_sample trainer.max_epochs=100000 model.leaves=500", "fit in memory"),
    ],
)
def test_what_cannot_work_is_refused(train, overrides, message):
    with pytest.raises(UserError, match=message):
        train("model=boosting", *overrides.split())


def test_rules_are_refused(train, tmp_path):
    model = wilt_exp.load_model(train(*QUICK))
    with pytest.raises(UserError, match="tree has rules"):
        model.export("rules", tmp_path / "rules.txt")
