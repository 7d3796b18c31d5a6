"""A wider sweep in the same folder fits only what is missing, and ends as a fresh run would."""

from dataclasses import dataclass

import pandas as pd
import pytest

import wilt_exp
from tests.experiments.tables import as_data, plots, wilt_frame
from wilt_exp.base.errors import UserError
from wilt_exp.experiments import scoring
from wilt_exp.experiments.studies.search.advisor import Advisor
from wilt_exp.models import maxlike

QUICK = "trainer.max_epochs=8"
REPEATED = ["study=repeated_validation", "study.repeats=3", "model.max_hidden=2"]


@pytest.fixture
def fitted(monkeypatch):
    """The numbers of the trials that are fitted."""
    numbers, score = [], scoring.score

    def counted(selections):
        numbers.extend(job.trial for own in selections for job in own.jobs)
        return score(selections)

    monkeypatch.setattr("wilt_exp.experiments.fitter.score", counted)
    return numbers


def unnumbered(trials):
    trials = trials.drop(columns="trial")
    return trials.sort_values(list(trials.columns), key=lambda c: c.astype(str), ignore_index=True)


@pytest.mark.parametrize(
    ("first", "wider"),
    [
        (["model.hidden=2"], ["model.hidden=1,2"]),
        (["model.hidden=1,2,4", "seed=0,1"], ["model.hidden=8,1,2,4", "seed=range(3)"]),
        (
            ["model.hidden=2,3", "split.folds=3"],
            ["model.hidden=2,3", "split.folds=3", "model=tree,shallow"],
        ),
        (REPEATED, [*REPEATED, "seed=0,1"]),
        (REPEATED, [*REPEATED, "study.repeats=4", "model=maxlike,shallow"]),
        (
            ["study=overfitting", "study.repeats=2", "model.hidden=2"],
            ["study=overfitting", "study.repeats=2", "model.hidden=1,2"],
        ),
        (
            ["study=cleaning", "study.repeats=2", "model.hidden=2"],
            [
                "study=cleaning",
                "study.repeats=2",
                "model.hidden=2",
                "+study.arms.logs=['features=log']",
            ],
        ),
    ],
)
def test_a_sweep_grows(train, fitted, first, wider):
    before = train(*first, QUICK, out="grown").trials
    fitted.clear()
    grown = train(*wider, QUICK, out="grown")
    assert sorted(fitted) == list(range(len(before), len(grown.trials)))
    pd.testing.assert_frame_equal(
        grown.trials.loc[: len(before) - 1, before.columns], before, check_dtype=False
    )

    fresh = train(*wider, QUICK)
    pd.testing.assert_frame_equal(unnumbered(grown.trials), unnumbered(fresh.trials))
    for name in ("predictions.csv", "model.safetensors"):
        assert (grown.path / name).read_bytes() == (fresh.path / name).read_bytes()
    ignored = {"seconds": None, "kept": None}
    assert grown.summary | ignored == fresh.summary | ignored


@pytest.mark.parametrize(
    ("first", "then", "message"),
    [
        (["seed=0,1,2"], ["seed=0,2"], "seed was 1 and is now 0,2"),
        (
            ["seed=0,1"],
            ["seed=0,1", "model.shrinkage=0.5"],
            r"model\.shrinkage was auto and is now 0\.5",
        ),
        ([], REPEATED[:2], r"study\.kind was grid and is now repeated"),
        (["split.val=null"], ["split.val=null", "seed=0,1"], "had no validation rows"),
        ([], ["data=wilt_official"], r"data\.variant was derived"),
        (
            ["study=search", "study.trials=2"],
            ["study=search", "study.trials=2", "features=standard,log"],
            "cannot take further arms",
        ),
    ],
)
def test_what_would_discard_results_is_refused_by_name(train, first, then, message):
    record = train("model=maxlike", *first, out="r")
    with pytest.raises(UserError, match=message):
        train("model=maxlike", *then, out="r")
    assert wilt_exp.open_record(record.path).status == "finished"


def test_a_sweep_over_files_takes_another_but_no_changed_one(train, tmp_path, fitted):
    for seed, name in enumerate("abc"):
        data = as_data(plots(seed=seed), tmp_path / f"{name}.csv")

    def over(names):
        paths = ",".join(str(tmp_path / f"{name}.csv") for name in names)
        return train(*data, f"data.path={paths}", "model=maxlike", out="r")

    over("ab")
    assert [path[-5] for path in over("cba").trials["data.path"]] == ["a", "b", "c"]
    assert fitted == [0, 1, 2]
    as_data(plots(seed=9), tmp_path / "b.csv")
    with pytest.raises(UserError, match=r"other content.* Choose another out\.$"):
        over("cba")


def test_a_new_key_with_a_default_does_not_block_older_records(train, monkeypatch, fitted):
    @dataclass(frozen=True, kw_only=True)
    class Later(maxlike.MaximumLikelihood):
        __module__ = maxlike.__name__
        __qualname__ = "MaximumLikelihood"
        novelty: int = 3

    train("model=maxlike", out="r")
    monkeypatch.setattr(maxlike, "FAMILY", Later)
    train("model=maxlike", "+model.novelty=3", out="r")
    assert fitted == [0]
    with pytest.raises(UserError, match=r"model\.novelty was 3 and is now 4"):
        train("model=maxlike", "+model.novelty=4", out="r")


def test_an_interrupted_extension_leaves_the_model_and_the_report(train, command, monkeypatch):
    study = ["model=maxlike", "study=repeated_validation"]
    record, frame = train(*study, "study.repeats=2", out="r"), wilt_frame()
    scores, fit = wilt_exp.load_model(record).predict(frame), maxlike.MaximumLikelihood.fit

    def interrupted(own, job, monitor):
        if job.trial == 4:
            raise KeyboardInterrupt
        return fit(own, job, monitor)

    with monkeypatch.context() as patch:
        patch.setattr(maxlike.MaximumLikelihood, "fit", interrupted)
        with pytest.raises(KeyboardInterrupt):
            train(*study, "study.repeats=6", out="r")
    command("report", record.path)
    cut = wilt_exp.open_record(record.path)
    assert (cut.status, cut.summary["repeats"], cut.progress.done) == ("interrupted", 2, 4)
    pd.testing.assert_frame_equal(wilt_exp.load_model(cut).predict(frame), scores)
    pd.testing.assert_frame_equal(
        train(*study, "study.repeats=6", out="r").trials, train(*study, "study.repeats=6").trials
    )


def test_an_arm_that_failed_or_never_ran_can_be_taken_back(train, monkeypatch):
    summary, fit = train("model=maxlike", out="r").summary, maxlike.MaximumLikelihood.fit

    def faulty(own, job, monitor):
        if job.seed:
            raise MemoryError if job.seed == 1 else KeyboardInterrupt
        return fit(own, job, monitor)

    with monkeypatch.context() as patch:
        patch.setattr(maxlike.MaximumLikelihood, "fit", faulty)
        with pytest.raises(KeyboardInterrupt):
            train("model=maxlike", "seed=range(3)", out="r")
    record = train("model=maxlike", out="r")
    assert record.summary == summary
    assert not list(record.path.glob("errors/*"))
    assert list(train("model=maxlike", "seed=0,5", out="r").trials["seed"]) == [0, 5]


def test_a_longer_search_shows_the_test_result_of_its_own_winner_alone(train):
    search = ["model=maxlike", "study=search", "study.val_seeds=1"]
    first = train(*search, "study.trials=1", out="r").summary["kept"]["trials"]
    record = train(*search, "study.trials=6", out="r")
    tested = list(record.trials["test/accuracy"].dropna().index)
    assert tested == record.summary["kept"]["trials"] != first


def test_a_search_that_takes_another_course_keeps_its_journal(train, monkeypatch):
    search = ["model=maxlike", "study=search", "study.val_seeds=1", "study.trials=2"]
    journal = train(*search, out="r").path / "optuna.journal"
    before = journal.read_text()
    monkeypatch.setattr(Advisor, "_next_seed", lambda advisor: 1)
    with pytest.raises(UserError, match="suggests other configs"):
        train(*search, out="r")
    assert journal.read_text() == before


def test_arms_with_the_same_content_keep_their_own_trials(train):
    assert list(train("model=maxlike", "+n=1,1.0", "seed=${n}").trials["trial"]) == [0, 1]
