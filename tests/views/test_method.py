from pathlib import Path

import pytest

import wilt_exp
from tests.experiments.tables import plot_data
from wilt_exp.views.comparison import compare
from wilt_exp.views.method import compared_method_part, method_part

OLD = Path(__file__).parents[1] / "fixtures" / "format1"


def method(record):
    (paragraph,) = method_part(record).elements
    return paragraph.text


def check(text, claims):
    """A claim that begins with ! must be absent."""
    assert [own for own in claims if (own.lstrip("!") in text) == own.startswith("!")] == [], text


@pytest.mark.parametrize(
    ("name", "claims"),
    [
        ("raster", ["scene.tif", "216 pixels in 18", "whole sites", "5 folds", "!standardised"]),
        ("folds", ["Each fold chose its variant", "160 rows were pooled", "fitted to 128 rows"]),
        ("repeated", ["3 times", "Nadeau and Bengio", "!Holm", "!bootstrap"]),
        ("search", ["TPE", "4 candidates", "2 draws", "optuna 5.1.0", "5 principal components"]),
        ("sweep", ["model.hidden (1 and 2)", "mean over seeds", "bootstrap of the groups"]),
        ("deep", ["highest validation macro F1", "AdamW", "wilt-exp 0.1.0"]),
        ("shallow", ["scores were averaged", "Platt", "recall of 0.9"]),
        ("custom", ["tests.fixtures.linear.Linear", "!tanh", "!hidden"]),
        ("tree", ["confidence=0.25", "!class_share", "!epoch", "!torch"]),
    ],
)
def test_the_method_of_an_old_record(name, claims):
    check(method(wilt_exp.open_record(OLD / name)), claims)


@pytest.mark.parametrize(
    ("overrides", "claims"),
    [
        (
            "experiment=tutorial",
            ["Before the split", "all rows, test rows included", "!stratified", "!Identical"],
        ),
        ("split.test=0 split.val=0", ["No rows were held out", "last was kept", "optimistic"]),
        ("model=maxlike split.folds=4 split.fold=2", ["Only fold 3 was tested", "!pooled"]),
        (
            "study=overfitting study.repeats=2 model.max_hidden=2",
            ["each size from 1 to 2", "The two epochs", "Holm"],
        ),
        (
            "data=wilt_official model=maxlike,linear study=repeated_validation study.repeats=2",
            ["supplied test set", "same test set", "permutation test", "!Nadeau"],
        ),
        (
            "model=maxlike study=repeated_validation study.repeats=2 split.folds=3",
            ["3 folds", "2 times", "Nadeau", "!pooled", "!in pairs"],
        ),
        ("model=maxlike,linear split.seed=0,1", ["among those on the first variant's split"]),
        ("model=tree model.pruning=reduced_error", ["pruned on the validation rows"]),
        ("model=svm model.C=1234.5", ["C=1234.5", "calibrated on inner folds"]),
        (
            "model=sklearn model._target_=sklearn.naive_bayes.GaussianNB",
            ["scikit-learn", "!torch", "!lightgbm", "!calibrated"],
        ),
    ],
)
def test_the_method_follows_the_study(train, overrides, claims):
    check(method(train(*overrides.split())), claims)


def test_its_counts_and_size_are_those_of_the_rows_and_trials(train):
    record = train("study=growing_neurons", "model.max_hidden=3", "model.starts=2")
    roles, best = record.rows()["role"].value_counts(), record.trials["val/loss"].idxmin()
    check(
        method(record),
        [
            f"{roles['train']} training, {roles['val']} validation and {roles['test']} test rows",
            f"were removed ({roles['removed']})",
            f"more than {record.trials['epochs'].max()} epochs",
            "3 sizes from 1 to 3 hidden neurons were fitted from 2 random starts",
            f"was kept ({record.trials['model.hidden'][best]} neuron",
        ],
    )


def test_a_portfolio_over_pooled_blocks(train, tmp_path):
    data = plot_data(tmp_path / "plots.csv", rows=160, classes=("ash", "oak"))
    keys = ["model.effort=low", "split=blocks", "split.folds=2", "decision.threshold=f1"]
    record = train(*data, *keys)
    board = record.kept.model.leaderboard
    check(
        method(record),
        [
            "whole spatial blocks",
            f"{len(board.members)} candidates",
            "3 inner folds",
            f"kept model were {board.members[0].weight:.2f} for {board.members[0].name}",
            "chosen on the held-out predictions for the best F1",
            "!validation",
        ],
    )
    _, parts = compare([record, wilt_exp.open_record(OLD / "tree")])
    (differences,) = next(own for own in parts if own.heading == "What differs").elements
    keys = [row[0] for row in differences.rows]
    assert "model.effort" in keys
    assert not any(key.startswith("model.members.") for key in keys)


def test_records_on_other_test_rows_are_not_said_to_be_compared():
    part = compared_method_part([wilt_exp.open_record(OLD / name) for name in ("tree", "folds")])
    assert "none were compared" in part.elements[-1].text


@pytest.mark.parametrize(
    ("names", "claim"), [("calibrated search deep tree", "!Holm"), ("deep maxlike tree", "Holm")]
)
def test_holm_is_named_only_where_three_records_share_their_test_rows(names, claim):
    part = compared_method_part([wilt_exp.open_record(OLD / name) for name in names.split()])
    check(part.elements[-1].text, ["in pairs", claim])
