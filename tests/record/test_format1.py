"""Records of every released format must open and predict the same. Never regenerate them.

They are stored without their 5 MB reports. Those in `RESUMABLE` were fitted on the embedded Wilt
data or on the files beside them.
"""

import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

import wilt_exp
from wilt_exp.base.errors import UserError
from wilt_exp.record.batches import Batches
from wilt_exp.record.store import Store
from wilt_exp.views.comparison import compare

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format1"
RESUMABLE = ["sweep", "folds", "repeated", "search", "calibrated", "raster"]
FINISHED = ["shallow", "deep", "custom", "tree", "maxlike", *RESUMABLE]
EARLIER_DEFAULTS = {
    "folds": ["model.shrinkage=0"],
    "sweep": ["optimizer.l2=0", "model.max_hidden=10"],
}


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


def overrides_of(name):
    return [*as_typed(name), *EARLIER_DEFAULTS.get(name, [])]


def as_typed(name):
    command = json.loads((FORMAT_1 / name / "manifest.json").read_text())["resume"]
    return [text for text in shlex.split(command)[2:-1] if text != "-m"]


def assert_predicts_the_same(name):
    model, expected = (
        wilt_exp.load_model(name, trust_code=True),
        pd.read_csv(f"{name}.expected.csv"),
    )
    predicted = model.predict(expected.loc[:, :"predicted"].iloc[:, :-1])[expected.columns]
    pd.testing.assert_frame_equal(
        predicted[list(expected)].astype(object).fillna(""),
        expected.astype(object).fillna(""),
        atol=1e-6,
    )


@pytest.mark.parametrize("name", FINISHED)
def test_a_record_opens_whole_and_predicts_the_same_and_stays_as_it_is(name):
    before, record = contents(name), wilt_exp.open_record(name)
    assert_predicts_the_same(name)
    assert (record.status, record.summary) == (
        "finished",
        json.loads(before[Path(name, "summary.json")]),
    )
    stored = {
        "trials": pd.read_csv(f"{name}/trials.csv"),
        "curves": pd.read_parquet(f"{name}/curves.parquet"),
        "predictions": pd.read_csv(f"{name}/predictions.csv", dtype={"east": str, "north": str}),
    }
    for table, expected in stored.items():
        pd.testing.assert_frame_equal(
            getattr(record, table)[list(expected)].astype(object).fillna(0),
            expected.astype(object).fillna(0),
        )
    assert (
        wilt_exp.load_model(record, trial=0, trust_code=True).classes == record.analysis["classes"]
    )
    assert contents(name) == before


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("raster", ["Training sites and map", "Spectral signatures", "The tree", "Error matrix"]),
        ("search", ["Search history", "Component loadings", "The worst mistakes"]),
        ("repeated", ["Paired differences", "Permutation importance", "Validation loss"]),
    ],
)
def test_its_report_is_rebuilt_and_it_takes_tags(name, shown, command, open_page, tmp_path):
    before = contents(name)
    command("report", name)
    command("tag", name, "old")
    page = open_page(tmp_path / name / "report.html")
    assert set(shown) <= set(page.locator("h3").all_inner_texts())
    assert page.locator(".tag").inner_text() == "old"
    assert before[Path(name, "summary.json")] == Path(name, "summary.json").read_bytes()
    assert json.loads(Path(name, "manifest.json").read_text())["format"] == 1


@pytest.mark.parametrize("name", RESUMABLE)
def test_it_compares_with_a_new_record_of_its_command(name):
    # Only a record that was made with it takes a range of sizes beside a fixed size.
    new = wilt_exp.run(
        *(own for own in overrides_of(name) if "max_hidden=10" not in own), out="new"
    )
    answer, parts = compare([wilt_exp.open_record(name), new])
    assert "cannot be told apart" in " ".join(answer)
    (paired,) = (own for own in parts[0].elements if own.kind == "Table" and "Paired" in own.title)
    # Another CPU may round a network's weights differently.
    assert paired.rows[0][2] == pytest.approx(0, abs=0.03)


def test_its_exact_test_against_a_new_record_is_mcnemars():
    old, new = wilt_exp.open_record("search"), wilt_exp.run("model=tree", out="new")
    right = [own.predictions["actual"] == own.predictions["predicted"] for own in (old, new)]
    expected = stats.binomtest(int((right[0] & ~right[1]).sum()), int((right[0] != right[1]).sum()))
    assert compare([old, new])[1][0].elements[-1].rows[0][-1] == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("name", RESUMABLE)
def test_resuming_migrates_it_and_fits_nothing(name):
    old, batches = wilt_exp.open_record(name), contents(f"{name}/batches")
    summary, trials, predictions = old.summary, old.trials, old.predictions
    record = wilt_exp.run(*overrides_of(name), out=name)
    assert record.manifest["format"] == 2
    assert record.summary["seconds"] == pytest.approx(summary["seconds"])
    assert record.summary["test"]["accuracy"] == pytest.approx(summary["test"]["accuracy"])
    pd.testing.assert_frame_equal(record.trials[trials.columns], trials)
    pd.testing.assert_frame_equal(record.predictions, predictions)
    assert (record.rows()["role"] == "train").sum() == summary["data"]["train"]
    assert batches.items() <= contents(f"{name}/batches").items()
    assert_predicts_the_same(name)


def test_an_interrupted_one_resumes_to_the_end_of_a_fresh_run(capsys):
    old = wilt_exp.open_record("interrupted")
    assert (old.status, len(old.trials)) == ("interrupted", old.progress.done)
    resumed, fresh = (
        wilt_exp.run(*overrides_of("interrupted"), out=o) for o in ("interrupted", "new")
    )
    assert f"{len(old.trials)} of its fits are there already" in capsys.readouterr().err
    pd.testing.assert_frame_equal(resumed.trials, fresh.trials)


@pytest.mark.parametrize("name", EARLIER_DEFAULTS)
def test_a_changed_default_is_named_with_the_value_that_resumes(name):
    for given, override in enumerate(EARLIER_DEFAULTS[name]):
        with pytest.raises(UserError, match=override.replace("=", " was ") + " and is now"):
            wilt_exp.run(*as_typed(name), *EARLIER_DEFAULTS[name][:given], out=name)


@pytest.mark.parametrize("name", EARLIER_DEFAULTS)
def test_its_own_config_resumes_it_whatever_the_defaults_are_now(name):
    with pytest.raises(UserError, match=f"with wilt-exp train --config-dir={name} out={name}$"):
        wilt_exp.run(*as_typed(name), out=name)
    seconds = wilt_exp.open_record(name).summary["seconds"]
    record = wilt_exp.run("data.path=plots.csv", config_dir=name, out=name)
    assert record.summary["seconds"] == pytest.approx(seconds)


def test_an_old_sweep_grows():
    before = wilt_exp.open_record("sweep").trials
    grown = wilt_exp.run(*overrides_of("sweep"), "seed=0,1,2", out="sweep").trials
    pd.testing.assert_frame_equal(grown[:4], before)
    assert list(grown["seed"][4:]) == [2, 2]


@pytest.mark.parametrize(
    "step", [(Batches, "write"), (Store, "write_findings"), (Store, "write_experiment")], ids=str
)
def test_a_migration_that_is_cut_short_leaves_the_record_whole(step, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    before = contents("repeated")
    with monkeypatch.context() as patch:
        patch.setattr(*step, interrupt)
        with pytest.raises(KeyboardInterrupt):
            wilt_exp.run(*overrides_of("repeated"), out="repeated")
    assert before.items() <= contents("repeated").items()
    trials = wilt_exp.open_record("repeated").trials
    pd.testing.assert_frame_equal(
        wilt_exp.run(*overrides_of("repeated"), out="repeated").trials, trials
    )


def test_a_refused_command_migrates_nothing():
    before = contents("sweep")
    with pytest.raises(UserError, match=r"model\.hidden was 2 and is now 1"):
        wilt_exp.run(*overrides_of("sweep"), "model.hidden=1", out="sweep")
    assert contents("sweep") == before


@pytest.mark.parametrize(("name", "key"), [("repeated", "seed"), ("search", "val_seed")])
def test_a_study_whose_splits_are_now_others_is_refused_untouched(name, key):
    config = Path(name, "config.yaml")
    config.write_text(config.read_text().replace(f"  {key}: 0", f"  {key}: 1"))
    before = contents(name)
    with pytest.raises(UserError, match=rf"split\.{key} other than 0"):
        wilt_exp.run(*overrides_of(name), f"split.{key}=1", out=name)
    assert contents(name) == before


def test_a_refusal_names_the_key_that_was_set_and_not_another_new_one():
    with pytest.raises(UserError, match=r"data\.fill_values was null and is now false"):
        wilt_exp.run(*overrides_of("sweep"), "data.fill_values=false", out="sweep")


def test_without_its_config_no_other_experiment_adopts_its_batches():
    Path("calibrated/config.yaml").unlink()
    with pytest.raises(UserError, match=r"config\.yaml is missing"):
        wilt_exp.run("model=tree", out="calibrated")
