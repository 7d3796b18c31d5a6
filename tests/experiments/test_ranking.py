"""Who wins where a simpler rule would choose another: a lucky seed, or an undefined figure."""

from dataclasses import replace

import numpy as np
import pytest

from tests.experiments.tables import designed
from wilt_exp.evaluation.evidence import Evidence
from wilt_exp.experiments import fitter
from wilt_exp.experiments.ranking import leagues
from wilt_exp.experiments.studies.search import advisor
from wilt_exp.experiments.studies.search.space import dimensions_of

QUICK = "trainer.max_epochs=30"


def with_losses(result, losses):
    return [
        replace(result, selected=replace(result.model, metrics={"val": {"loss": loss}}))
        for loss in losses
    ]


def test_one_lucky_seed_does_not_win_and_an_undefined_mean_is_last(train):
    result = train("model=maxlike").kept
    losses = {"undefined": [np.nan, np.nan], "lucky": [0.1, 0.9], "steady": [0.4, 0.4]}
    ranked = leagues(losses, lambda name: with_losses(result, losses[name]), "loss")
    assert ranked == [["steady", "lucky", "undefined"]]


def test_a_sweeps_table_has_the_means_over_seeds(train):
    record = train("model.hidden=1,2", "seed=range(3)", "trainer.max_epochs=3")
    by_size = record.trials.groupby("model.hidden")["test/accuracy"]
    for line in record.summary["ranking"]["leagues"][0]:
        seeds = by_size.get_group(line["keys"]["model.hidden"])
        assert seeds.std() > 0
        assert line["test_accuracy_mean"] == pytest.approx(seeds.mean())
        assert line["test_accuracy_sd"] == pytest.approx(seeds.std())


def test_neither_training_loss_nor_an_undefined_one_selects_a_start(train, monkeypatch):
    score = fitter.score

    def spoiled(fitted):
        for fit in fitted[0].fits:
            fit.curves["train/loss"][:] = -fit.curves["val/loss"]
        fitted[0].fits[0].curves["val/loss"][:] = np.nan
        return score(fitted)

    monkeypatch.setattr(fitter, "score", spoiled)
    record = train("study=growing_neurons", "model.max_hidden=2", QUICK)
    assert record.summary["kept"]["trials"] == [record.trials["val/loss"].idxmin()]
    assert record.outcome.parts[0].elements[1].rows[0][2] == record.trials["val/loss"][:3].min()


def test_the_table_by_size_shows_each_sizes_best_start(train):
    record = train("study=growing_neurons", "model.max_hidden=3", QUICK)
    best = record.trials.groupby("model.hidden")["val/loss"].min()
    rows = record.outcome.parts[0].elements[1].rows
    assert {size: loss for size, _, loss, *_ in rows} == best.to_dict()


def test_each_repeat_has_its_own_weights_and_wins_are_the_selected_sizes(train):
    record = train("study=repeated_validation", "study.repeats=4", "model.max_hidden=3", QUICK)
    assert [own.entry.changes["seed"] for own in record.results] == [0, 1, 2, 3]
    selected = record.trials.query("selected")["model.hidden"].value_counts()
    wins = record.summary["arms"][0]["wins"]
    assert wins == {str(size): selected.get(size, 0) for size in (1, 2, 3)}


def test_overfitting_keeps_the_first_splits_best_size_and_names_the_largest_rise(train):
    record = train("study=overfitting", "study.repeats=2", "model.max_hidden=4")
    assert record.summary["kept"]["trials"] == [
        record.trials.query("repeat == 0")["val/loss"].idxmin()
    ]
    rises = {
        row["name"]: row["last_val_loss"] - row["best_val_loss"]
        for row in record.summary["overfitting"]
    }
    assert f"strongest for {max(rises, key=rises.get)}:" in record.analysis["answer"][0]


@pytest.mark.parametrize(("minimise", "best"), [(True, 1), (False, 4)])
def test_a_long_search_remembers_its_best_candidates(monkeypatch, minimise, best):
    monkeypatch.setattr(advisor, "_BEST", 1)
    monkeypatch.setattr(advisor, "_RECENT", 1)
    (arm,) = designed("study=search", "optimizer.l2=interval(0,1)").arms
    with advisor.quietly():
        search = advisor.Advisor({"": dimensions_of(arm)}, "tpe", 0, minimise=minimise)
        for value in (2, 1, 4, 3):
            search.tell(search.ask(), value, pruned=False)
        search.start_round()
        remembered = search.ask().trial.study.trials
    assert [trial.value for trial in remembered] == [best, 3, None]


def test_arms_are_paired_on_their_shared_splits_when_a_repeat_has_failed():
    whole = Evidence(tuple("abcd"), {"accuracy": np.array([0.1, 0.5, 0.7, 0.9])}, 0.25, None)
    holed = Evidence(tuple("bcd"), {"accuracy": np.array([0.6, 0.8, 0.9])}, 0.25, None)
    assert holed.difference(whole, "accuracy").mean == pytest.approx(0.2 / 3)
    assert whole.difference(holed, "accuracy").mean == pytest.approx(-0.2 / 3)
