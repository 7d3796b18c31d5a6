import numpy as np
import pytest
from scipy import stats

from wilt_exp.evaluation.evidence import Evidence
from wilt_exp.experiments.studies import overfitting
from wilt_exp.views.paired import paired_comparison

NOISE = np.array([-1.0, 1.0] * 5)
ERROR = 0.01 * stats.sem(NOISE)
"""Of the difference between the arm `a`, which has this noise, and any other."""


def verdict(**means):
    """Each arm has its mean accuracy and its mean ROC AUC, over ten splits."""
    wobbles = [0.01 * NOISE, 0 * NOISE, 0.02 * NOISE]
    evidence = {
        name: Evidence(
            tuple("0123456789"),
            {"accuracy": accuracy + wobble, "macro_f1": 0.5 + wobble, "roc_auc": auc + wobble},
            0,
            None,
        )
        for (name, (accuracy, auc)), wobble in zip(means.items(), wobbles, strict=False)
    }
    return paired_comparison(evidence, "accuracy", {n: {"model": n} for n in means}).sentences


def answer(record):
    return " ".join(record.outcome.answer)


def test_a_difference_in_another_metric_names_its_winner():
    assert verdict(a=(0.8, 0.7), b=(0.8, 0.9)) == [
        "a and b cannot be told apart by test accuracy.",
        "b beats a by 0.200 in test ROC AUC.",
    ]
    assert verdict(a=(0.9, 0.9), b=(0.8, 0.7))[1] == "a wins in ROC AUC too."
    assert verdict(a=(0.9, 0.7), b=(0.8, 0.9))[1] == "b beats a by 0.200 in test ROC AUC."


def test_one_that_beats_all_comes_first():
    first, second = verdict(a=(0.5, 0.5), b=(0.8, 0.5), c=(0.9, 0.5))
    assert first == "c beats both others in test accuracy, by 0.100 to 0.400."
    assert second == "b beats a by 0.300 in test accuracy."


def test_an_interval_that_excludes_zero_in_vain_is_explained():
    gap = ERROR * stats.t.isf(0.03 / 2, 9)
    draw, explanation = verdict(a=(0.8, 0.5), b=(0.8 + gap, 0.5), c=(0.8 + gap / 2, 0.5))
    assert "cannot be told apart" in draw
    assert "b − a in accuracy excludes zero, but among 3 comparisons" in explanation
    assert "With Holm's correction for this, its p is 0.090" in explanation


def test_growing_says_when_the_largest_size_wins_and_its_advice_works(train):
    grown = ("study=growing_neurons", "model.starts=2")
    small = train(*grown, "model.max_hidden=3", "model.step=2")
    assert "3 neurons, is the largest that was tried" in answer(small)
    advice = answer(small).partition("anew with ")[2].rstrip(".").split()
    assert set(train(*grown, *advice).trials["model.hidden"]) == {1, 3, 5}
    wide = train(*grown, "model.max_hidden=12")
    assert wide.summary["selected"]["model.hidden"] < 12
    assert "largest" not in answer(wide)


def test_repeats_say_when_the_largest_size_wins_most(train):
    record = train("study=repeated_validation", "study.repeats=4", "model.max_hidden=2")
    wins = record.trials.query("selected")["model.hidden"].eq(2).sum()
    assert f"2 neurons, wins most often ({wins} of 4 splits)" in answer(record)


def test_a_sweep_names_the_runner_up_and_a_tie(train):
    record = train("model.hidden=3,4", "seed=0,1,2")
    best, second = record.ranking.to_dict("records")
    assert f"Next is model.hidden={second['model.hidden']} with {second['val_mean']:.4f}" in answer(
        record
    )
    is_close = second["val_mean"] - best["val_mean"] < max(best["val_sd"], second["val_sd"])
    assert ("smaller than the standard deviation" in answer(record)) == is_close
    assert "model.max_depth=60 ties" in answer(train("model=tree", "model.max_depth=50,60"))


@pytest.mark.parametrize(("sizes", "is_at_end"), [("range(1,3)", True), ("1,2", False)])
def test_a_search_says_when_its_winner_lies_where_a_range_ends(train, sizes, is_at_end):
    record = train("study=search", "study.trials=4", "study.val_seeds=2", f"model.hidden={sizes}")
    assert record.summary["selected"]["model.hidden"] == 2
    assert ("where the range ends (model.hidden at 2)" in answer(record)) == is_at_end


def test_overfitting_admits_that_there_is_none_and_that_the_last_epoch_can_win():
    losses = {"best_epoch": 9, "epochs": 9, "best_val_loss": 0.3, "last_val_loss": 0.3}
    worse = overfitting._Course(name="size 1", gain=-0.1, low=-0.2, high=-0.05, p=0.01, **losses)
    vague = overfitting._Course(name="size 2", gain=0.1, low=0.01, high=0.2, p=0.07, **losses)
    none, last, holm = overfitting._answer([worse, vague])
    assert none.startswith("No overfitting shows by epoch 9")
    assert last == "The last epoch is clearly more accurate than the best for size 1."
    assert holm.startswith("The interval of size 2 excludes zero")
