import base64
import os
import re
import shutil
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import numpy as np
import pandas as pd
import pytest
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient

import wilt_exp
from wilt_exp import UserError
from wilt_exp.views import notebook, page

ROOT = Path(__file__).parents[2]
RECORDS = ROOT / "tests" / "fixtures" / "format1"
HOSTILE = "<img src=x onerror=alert(1)>$a$"
CELLS = [
    f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
import wilt_exp
from tests.experiments.tables import plots

frame = plots(160, classes=({HOSTILE!r}, "elm", "oak")).rename(columns={{"red": "<b>red"}})
settings = {{"data.target": "label", "study.repeats": 3, "note": "</div><script>"}}
record = wilt_exp.run("study=repeated_validation", "model=linear,maxlike", settings, data=frame)
record
""",
    "record.paired",
    "wilt_exp.Classifier('model=linear').fit(frame[['nir', 'soil']], frame['label'])",
]


def opened(name):
    return wilt_exp.open_record(RECORDS / name)


def pictures(html):
    found = re.findall(r'alt="([^"]*)" src="data:image/svg\+xml;base64,([^"]*)"', html)
    return {title: ElementTree.fromstring(base64.b64decode(svg)) for title, svg in found}


def texts(picture):
    return {own.text: own for own in picture.iterfind(".//{*}text")}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    document = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as sockets:
        kernel = AsyncKernelManager(transport="ipc", ip=f"{sockets}/kernel")
        folder = {"metadata": {"path": tmp_path_factory.mktemp("notebook")}}
        client = NotebookClient(document, km=kernel, timeout=300, resources=folder)
        client.execute(cleanup_kc=True, env=os.environ | {"IPYTHONDIR": sockets})
    return [cell.outputs for cell in document.cells]


def test_a_notebook_shows_a_record_its_tests_and_an_estimator(outputs):
    assert [[own.output_type for own in cell] for cell in outputs] == [["execute_result"]] * 3
    record, paired, estimator = (cell[0].data["text/html"] for cell in outputs)
    assert "Over 3 splits of DataFrame" in record
    assert len(record) < 250_000
    assert HOSTILE in texts(pictures(record)["ROC"])
    assert "<td>model=maxlike</td>" in paired
    assert "model=linear" in estimator


def test_a_browser_draws_it_offline_and_text_stays_text(outputs, open_page, tmp_path):
    html = outputs[0][0].data["text/html"]
    (tmp_path / "cell.html").write_text(f'<meta charset="utf-8">{html}', "utf-8")
    shown = open_page(tmp_path / "cell.html")
    widths = shown.locator("img").evaluate_all("all => all.map(image => image.naturalWidth)")
    assert len(widths) == len(pictures(html)) > 8
    assert min(widths) > 300
    assert shown.get_by_alt_text("Paired differences").is_visible()
    assert shown.locator("script, b").count() == 0
    text = shown.locator(".mathjax_ignore").text_content()
    assert all(own in text for own in (HOSTILE, "<b>red", "</div><script>"))


@pytest.mark.parametrize("name", ["raster", "search"])
def test_every_chart_is_drawn(name):
    record = opened(name)
    html = record._repr_html_()
    charts = [own for part in page.parts(record) for own in part.elements if own.kind == "Chart"]
    assert html.count("data:image/svg") == len(charts) > 0
    assert "Only in the report" not in html


def test_a_cell_stays_small(monkeypatch):
    monkeypatch.setattr(notebook, "MOST_CHARACTERS", 8000)
    html = opened("repeated")._repr_html_()
    assert len(html) < 14_000
    assert "Over 3 splits" in html
    assert "Only in the report" in html


def test_an_unfinished_record_says_how_to_complete_it(tmp_path):
    folder = shutil.copytree(RECORDS / "interrupted", tmp_path / "record")
    assert "To complete it, run wilt-exp train" in wilt_exp.open_record(folder)._repr_html_()


def test_the_ranking_of_a_sweep_agrees_with_its_trials():
    record = opened("sweep")
    means = record.trials.groupby("model.hidden")["val/loss"].mean().sort_values()
    assert record.ranking["rank"].tolist() == [1, 2]
    ranked = record.ranking.set_index("model.hidden")["val_mean"]
    assert ranked.index.tolist() == means.index.tolist()
    np.testing.assert_allclose(ranked, means)
    assert opened("folds").ranking["val_sd"].dtype == float


def test_without_validation_rows_nothing_has_a_rank(train):
    ranking = train("model=linear,maxlike", "split.val=0").ranking
    assert ranking["rank"].isna().tolist() == [True, True]


def test_the_ranking_of_a_search_begins_with_its_winner():
    record = opened("search")
    best, first = record.summary["search"]["best"], record.ranking.iloc[0]
    assert first[["candidate", *best["keys"]]].tolist() == [
        best["candidate"],
        *best["keys"].values(),
    ]
    assert first["val_mean"] == pytest.approx(best["value"])
    assert record.ranking["val_mean"].is_monotonic_increasing


def test_arms_and_paired_tests_agree_with_the_predictions():
    record = opened("repeated")
    rows = record.predictions
    right = (rows["actual"] == rows["predicted"]).groupby([rows["arm"], rows["repeat"]]).mean()
    arms = record.arms
    np.testing.assert_allclose(arms["test/accuracy"], right.groupby("arm").mean()[arms.index])
    np.testing.assert_allclose(arms["sd/accuracy"], right.groupby("arm").std()[arms.index])
    assert (arms["low/accuracy"] < arms["high/accuracy"]).all()
    pd.testing.assert_frame_equal(record.paired, pd.DataFrame(record.summary["paired"]))
    first = record.paired.iloc[0]
    means = arms.loc[[first["arm"], first["against"]], "test/accuracy"].to_numpy()
    assert first["difference"] == pytest.approx(means[0] - means[1])


@pytest.mark.parametrize(
    ("name", "table", "message"),
    [("repeated", "ranking", "has arms and paired"), ("sweep", "paired", "repeated_validation")],
)
def test_a_table_that_a_study_lacks_leads_to_another(name, table, message):
    with pytest.raises(UserError, match=message):
        getattr(opened(name), table)
