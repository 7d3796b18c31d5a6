import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

import wilt_exp
from wilt_exp.cli import _dispatch
from wilt_exp.record.skimming import skimmed_sweep

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format1"
REPEATS = "study=repeated_validation", "study.repeats=2"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("found")
    for name, overrides in {
        "gauss": ["model=maxlike", "tags=[paper,pilot]", "note='=first try'"],
        "small": ["model=tree", "model.max_depth=1"],
        "large": ["model=tree", "model.max_depth=10"],
        "rivals": ["model=tree,maxlike", *REPEATS],
        "sweep": ["model=tree", "model.min_cases=5,20", "split.val_seed=0,7"],
    }.items():
        wilt_exp.run(*overrides, out=folder / "outputs" / name)
    return folder


@pytest.fixture
def say(folder, monkeypatch, capsys):
    """What a command prints, as lines of cells."""
    monkeypatch.chdir(folder)

    def run(*arguments):
        capsys.readouterr()
        _dispatch(list(map(str, arguments)))
        return [re.split(r"\s{2,}", line.strip()) for line in capsys.readouterr().out.splitlines()]

    return run


def names(lines):
    return [line[0].removeprefix("outputs/") for line in lines[1:]]


def summary(name):
    return wilt_exp.open_record(f"outputs/{name}").summary


def test_the_default_columns_are_what_was_chosen_differently(say):
    header = say("list")[0]
    assert header[:5] == ["record", "status", "data", "fits", "result"]
    assert {"model", "study", "model.max_depth", "model.min_cases"} <= {*header}
    assert not {"features", "seed", "model.criterion"} & {*header}
    assert say("list", "--where", "record=*small,*large")[0][5:] == ["model.max_depth", "tags"]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (["tags=paper"], ["gauss"]),
        (["model = tree", "max_depth > 5"], ["large"]),
        (["status=finished study=none model!=tree"], ["gauss"]),
        (["'first try'"], ["gauss"]),
        (["split.val_seed=7 min_cases=20"], ["sweep", "model.min_cases=20"]),
        (["model=maxlike fits>1"], ["rivals", "model=maxlike"]),
    ],
)
def test_records_and_arms_are_found(say, where, expected):
    lines = say("list", *(part for text in where for part in ("--where", text)))
    assert [name.removesuffix(" (kept)") for name in names(lines)] == expected


def test_a_metric_is_found_as_printed_and_sorted(say):
    flags = "--where", "fits=1", "--columns", "test/macro_f1", "--sort", "test.macro_f1"
    lines = say("list", *flags, "--descending")
    best_first = sorted(["gauss", "large", "small"], key=lambda n: -summary(n)["test"]["macro_f1"])
    assert (lines[0], names(lines)) == (["record", "test/macro_f1"], best_first)
    assert names(say("list", "--where", f"test/macro_f1={lines[2][1]}")) == best_first[1:2]
    assert names(say("list", "--sort", "max_depth"))[:2] == ["small", "large"]


def test_each_arm_has_its_name_and_its_own_result(say):
    _, _, *arms = say("list", "outputs/rivals", "--columns", "result")
    kept = summary("rivals")["selected"]["model"]
    for (name, result), arm in zip(arms, summary("rivals")["arms"], strict=True):
        model = arm["keys"]["model"]
        assert name == f"model={model}" + " (kept)" * (model == kept)
        assert result.startswith(f"mean test accuracy {arm['test']['accuracy']:.3f}")
    frame = wilt_exp.records("outputs/sweep", arms=True).set_index("model.min_cases")
    ranking = wilt_exp.open_record("outputs/sweep").ranking.set_index("model.min_cases")
    assert frame["test/accuracy"].to_dict() == ranking["test_accuracy_mean"].to_dict()


def test_the_csv_and_the_dataframe_hold_the_same(say, tmp_path):
    say("list", "-o", tmp_path / "all.csv")
    written, frame = pd.read_csv(tmp_path / "all.csv"), wilt_exp.records()
    assert list(written.columns) == list(frame.columns)
    assert len(frame) == 5
    numeric = frame.select_dtypes("number").columns
    pd.testing.assert_frame_equal(written[numeric], frame[numeric])
    gauss = frame.set_index("record").loc["outputs/gauss"]
    assert gauss["test/recall.w"] == summary("gauss")["test"]["recall"]["w"]
    assert (gauss["tags"], written["note"][0]) == (["paper", "pilot"], "'=first try")
    assert list(wilt_exp.records(where="max_depth=1")["record"]) == ["outputs/small"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--where", "model.max_dept>1"], "Did you mean model.max_depth"),
        (["--sort", "macro_f1"], "--sort macro_f1: macro_f1 may be test/macro_f1 or val/"),
        (["--columns", "seed,colour"], "--columns colour: there is no column"),
        (["--descending"], "Add --sort"),
        (["-o", "list.xlsx"], "ends in .csv"),
        (["-o", "outputs/gauss/trials.csv"], "never overwritten"),
    ],
)
def test_mistakes_are_refused(say, arguments, message):
    with pytest.raises(wilt_exp.UserError, match=message):
        say("list", *arguments)


def test_compare_takes_the_filter_and_names_the_arms(say, tmp_path):
    lines = say("compare", "outputs", "--where", "fits>1", "-o", tmp_path / "page.html")
    text = " ".join(" ".join(line) for line in lines)
    kept = summary("rivals")["selected"]["model"]
    assert f"the kept one is compared: model={kept} for rivals" in text
    assert all(f"model.min_cases={cases}" in text for cases in (5, 20))
    assert "gauss" not in text
    with pytest.raises(wilt_exp.UserError, match="leaves 1 of the 5 records"):
        say("compare", "outputs", "--where", "tags=paper", "-o", tmp_path / "page.html")


def test_records_of_format_1_give_their_whole_config():
    for path in FORMAT_1.glob("*/config.yaml"):
        skimmed = skimmed_sweep(wilt_exp.open_record(path.parent))
        assert skimmed.to_config() == yaml.safe_load(path.read_text())
    found = wilt_exp.records(FORMAT_1, where="study=search model.hidden=15")
    assert list(found["record"]) == [str(FORMAT_1 / "search")]


def test_a_damaged_record_hides_no_other(tmp_path):
    for name, damage in {"whole": "", "config.yaml": "a: [", "summary.json": "[]"}.items():
        shutil.copytree(FORMAT_1 / "tree", tmp_path / name)
        (tmp_path / name / name).write_text(damage)
    assert list(wilt_exp.records(tmp_path)["status"]) == ["unreadable", "unreadable", "finished"]
