"""From the user's table to a record, and from the record to predictions and exports."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import wilt_exp

SETS = {
    "forest_type_mapping": ("training.csv", "testing.csv", "class"),
    "statlog_landsat": ("sat.trn", "sat.tst", "37"),
}


@pytest.fixture(scope="module")
def plots(tmp_path_factory):
    random, path = np.random.default_rng(0), tmp_path_factory.mktemp("own") / "plots.csv"
    ndvi, soil = random.normal(0.5, 0.2, 240).round(3), random.choice(["clay", "sand"], 240)
    sick = ndvi + 0.2 * (soil == "clay") + random.normal(0, 0.05, 240) < 0.5
    ndvi[::30] = np.nan
    cells = {"plot": [f"{n:04}" for n in range(240)], "ndvi": ndvi, "soil": soil}
    pd.DataFrame(cells | {"state": np.where(sick, "wilt", "fine")}).to_csv(
        path, sep=";", decimal=",", index=False
    )
    return path


@pytest.fixture(scope="module")
def record(plots):
    overrides = ("data=file", f"data.path={plots}", "data.target=state", "model=tree")
    return wilt_exp.run(*overrides, out=plots.parent / "record")


def test_predict_repeats_the_records_scores_and_names_the_rules(command, record, plots, tmp_path):
    done = command("predict", record.path, plots, "-o", "out.csv", "--rule")
    result = pd.read_csv(tmp_path / "out.csv", dtype={"plot": str}).set_index("plot")
    recorded = pd.read_csv(record.path / "predictions.csv", dtype={"plot": str}).set_index("plot")
    np.testing.assert_allclose(
        result.loc[recorded.index, "score_wilt"], recorded["score_wilt"], atol=1e-6
    )
    assert f"accuracy {(result['predicted'] == result['state']).mean():.3f}" in done.stdout

    command("export", record.path, "-o", "rules.txt")
    rule = result.loc["0001", "rule"].split(":")[0]
    paragraph = (tmp_path / "rules.txt").read_text().split(f"{rule} (")[1].split("\n\n")[0]
    assert paragraph.strip().endswith(f"then {result.loc['0001', 'predicted']}")


def test_the_exported_file_passes_its_own_check(command, record, tmp_path):
    command("export", record.path, "--format", "python", "-o", "model")
    done = subprocess.run(
        [sys.executable, "-S", tmp_path / "model"], capture_output=True, check=True
    )
    assert b"Check passed" in done.stdout


def test_flags_settle_an_ambiguous_file(command, record, tmp_path):
    (tmp_path / "new.csv").write_text("ndvi;soil\n1,234;clay\n")
    arguments = ("predict", record.path, "new.csv", "-o", "out.csv")
    assert "--decimal=comma" in command(*arguments, succeeds=False).stderr
    assert "only for maps" in command(*arguments, "--nodata=0", succeeds=False).stderr
    command(*arguments, "--decimal=comma")
    assert pd.read_csv(tmp_path / "out.csv")["ndvi"].tolist() == [1.234]


def test_nothing_of_the_users_is_overwritten(command, record, plots):
    before = plots.read_bytes()
    assert "an input" in command("predict", record.path, plots, "-o", plots, succeeds=False).stderr
    report = record.path / "summary.json"
    refused = command("export", record.path, "--format", "html", "-o", report, succeeds=False)
    assert "never overwritten" in refused.stderr
    assert plots.read_bytes() == before
    assert json.loads(report.read_text())["status"] == "finished"


def test_predict_on_a_network_loads_neither_lightning_nor_torch(command, plots, tmp_path):
    overrides = ("data=file", f"data.path={plots}", "data.target=state", "model.hidden=2")
    network = wilt_exp.run(*overrides, out=tmp_path / "network")
    done = command(
        "predict", network.path, plots, "-o", "o.csv", env={"PYTHONPROFILEIMPORTTIME": "1"}
    )
    assert "pyarrow" in done.stderr
    assert "torch" not in done.stderr


@pytest.mark.parametrize("name", SETS)
def test_the_uci_tables_train_and_predict_as_they_are(command, shared_data, name, tmp_path):
    train, test, target = SETS[name]
    folder = shared_data / "tables" / name
    paths = (f"data.path={folder / train}", f"data.test_path={folder / test}")
    trained = wilt_exp.run(
        "data=file", *paths, f"data.target={target}", "model=maxlike", out=tmp_path / "r"
    )
    done = command("predict", trained.path, folder / test, "-o", "out.csv")
    accuracy = trained.summary["test"]["accuracy"]
    assert accuracy > 0.5
    assert f"accuracy {accuracy:.3f}" in done.stdout
