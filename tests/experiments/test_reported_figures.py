"""What the studies report and keep, worked out again from their tables."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import optuna
import pytest
from optuna.storages.journal import JournalFileBackend
from scipy import stats

from tests.experiments.tables import as_data, plot_data, plots
from wilt_exp.evaluation.statistics import holm
from wilt_exp.experiments.studies.search import advisor
from wilt_exp.views.comparison import compare

QUICK = "trainer.max_epochs=30"
REPEATED = ["study=repeated_validation", "study.repeats=8"]


def accuracies(record):
    table = record.predictions.assign(right=lambda rows: rows["actual"] == rows["predicted"])
    return table.groupby(["repeat", "arm"], sort=False)["right"].mean().unstack()


def corrected_p(gaps):
    error = np.sqrt((1 / len(gaps) + 115 / 459) * np.var(gaps, ddof=1))
    return 2 * stats.t.sf(abs(np.mean(gaps)) / error, len(gaps) - 1)


def test_three_arms_get_holms_correction_and_the_better_one_is_named(train):
    record = train(*REPEATED, "model=tree", "model.max_depth=1,3,8", "cleaning=none")
    by_arm = accuracies(record)
    rows = [row for row in record.summary["paired"] if row["metric"] == "accuracy"]
    gaps = [by_arm[row["arm"]] - by_arm[row["against"]] for row in rows]
    raw = np.array(list(map(corrected_p, gaps)))
    first, second, third = np.argsort(raw)
    by_hand = np.maximum.accumulate([3 * raw[first], 2 * raw[second], raw[third]]).clip(max=1)
    assert [rows[n]["p"] for n in (first, second, third)] == pytest.approx(by_hand, rel=0.02)
    assert [row["difference"] for row in rows] == pytest.approx([gap.mean() for gap in gaps])
    assert "model.max_depth=8 beats model.max_depth=1" in " ".join(record.analysis["answer"])

    kept = f"model.max_depth={record.summary['selected']['model.max_depth']}"
    first_split = record.trials.query("repeat == 0").set_index("model.max_depth")["val/macro_f1"]
    assert kept == f"model.max_depth={first_split.idxmax()}"
    assert record.summary["test"]["accuracy"] == pytest.approx(by_arm[kept].mean())
    assert record.summary["spread"]["accuracy"] == pytest.approx(by_arm[kept].std())


def test_a_lower_brier_score_wins(train):
    record = train(*REPEATED, "model=maxlike,tree", "model.max_depth=1", "study.metric=brier")
    assert "model=maxlike beats model=tree" in " ".join(record.analysis["answer"])
    assert record.summary["selected"]["model"] == "maxlike"


def test_overfitting_corrects_its_p_over_the_sizes(train):
    record = train("study=overfitting", "study.repeats=6", "model.min_hidden=7", "cleaning=none")
    rows = record.summary["overfitting"]
    errors = [(row["high"] - row["gain"]) / stats.t.ppf(0.975, 5) for row in rows]
    raw = [
        2 * stats.t.sf(abs(row["gain"]) / error, 5) for row, error in zip(rows, errors, strict=True)
    ]
    assert [row["p"] for row in rows] == pytest.approx(holm(raw))
    assert rows[0]["p"] > raw[0]


@pytest.mark.parametrize(("metric", "direction"), [("macro_f1", "MAXIMIZE"), ("brier", "MINIMIZE")])
def test_a_search_moves_towards_better_candidates(train, metric, direction):
    space = ["optimizer.l2=tag(log,interval(1e-4,1e2))", "study.val_seeds=2", "study.batch=4"]
    record = train("study=search", "study.trials=40", f"study.metric={metric}", *space)
    storage = optuna.storages.JournalStorage(
        JournalFileBackend(str(record.path / "optuna.journal"))
    )
    study = optuna.load_study(study_name=None, storage=storage)
    assert study.direction.name == direction
    assert record.summary["search"]["best"]["value"] == study.best_value
    # Penalties above 0.3 are poor, and random draws would put 8 of these 20 there.
    penalties = record.trials.groupby("candidate")["optimizer.l2"].first()
    assert (penalties[20:] > 0.3).sum() <= 4


def test_repeated_studies_of_different_seeds_share_no_split(train):
    def splits(seed):
        record = train(*REPEATED, "model=maxlike", f"split.seed={seed}")
        return record, set(record.predictions.groupby("repeat")["row"].agg(tuple))

    (first, zero), (_, one), (_, two) = map(splits, range(3))
    assert len(zero | one | two) == 24
    assert list(first.trials["split.seed"]) == list(range(8))


def test_notes_on_pooled_folds_count_every_fold(train, tmp_path):
    data = plot_data(tmp_path / "p.csv")
    loose = ["split=stratified", "split.groups_bind=false", "split.folds=4"]
    notes = " ".join(train(*data, "model=maxlike", *loose).analysis["notes"])
    assert "240 of 240 test rows share a group" in notes


def test_two_classes_show_precision_in_the_terminal(command, tmp_path):
    data = as_data(plots(classes=("ash", "elm")), tmp_path / "p.csv")
    assert "\n  precision " in command("train", *data, "model=maxlike").stdout


def test_compare_does_not_let_one_seed_beat_another(train):
    first, second = (train("trainer.max_epochs=1", f"seed={seed}") for seed in (0, 3))
    answer, parts = compare([first, second])
    assert parts[0].elements[-1].rows[0][-1] < 0.05
    assert "beats" not in " ".join(answer)
    assert "differ only in their seeds" in answer[0]
    assert "does not cover other seeds" in answer[1]


def test_a_sweep_keeps_the_best_configuration_by_a_metric_that_rises(train):
    record = train("model=tree", "model.max_depth=1,8,2", "study.metric=accuracy")
    best = record.trials.set_index("model.max_depth")["val/accuracy"].sort_values(ascending=False)
    (league,) = record.summary["ranking"]["leagues"]
    assert [own["keys"]["model.max_depth"] for own in league] == list(best.index)
    assert record.summary["selected"] == league[0]["keys"]


@pytest.mark.parametrize("module", ["optuna.samplers", advisor.__name__])
def test_optunas_warnings_are_silenced_whoever_they_are_attributed_to(module, recwarn):
    with advisor.quietly():
        warnings.warn_explicit("experimental", FutureWarning, "file.py", 1, module)
        warnings.warn_explicit("the user's", FutureWarning, "file.py", 2, "nets")
    assert [str(warning.message) for warning in recwarn] == ["the user's"]


def test_runs_in_threads_equal_the_same_runs_alone(train):
    def curves(seed):
        return train(
            "model=deep", "model.dropout=0.3", "trainer.max_epochs=8", f"seed={seed}"
        ).curves

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(curves, range(2)))
    for seed, found in enumerate(together):
        assert found.equals(curves(seed))


def test_a_clipped_input_is_named(train, tmp_path):
    table = plots()
    table.loc[::40, "red"] = 5e6
    record = train("model=maxlike", *as_data(table, tmp_path / "plots.csv"))
    assert any("inputs are clipped: red to [" in note for note in record.outcome.notes)


@pytest.mark.parametrize(("arms", "pairs"), [(7, 21), (11, 10)])
def test_all_pairs_are_compared_up_to_ten_arms(train, arms, pairs):
    sweep = ["model=tree", f"model.min_cases=range(1,{arms + 1})", "study.repeats=2"]
    record = train("study=repeated_validation", *sweep)
    assert sum(row["metric"] == "accuracy" for row in record.summary["paired"]) == pairs
    assert any("compared only with" in line for line in record.outcome.answer) == (arms > 10)
