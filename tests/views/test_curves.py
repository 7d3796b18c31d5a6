"""The curves of a sweep and of a comparison, and the table that drives them."""

import re

import numpy as np
import pytest

import wilt_exp
from tests.views.pages import drawn, figure, point_at, saved_table
from wilt_exp.views import configurations, embedding, page
from wilt_exp.views.comparison import compare
from wilt_exp.views.curves import at_epochs
from wilt_exp.views.report import write_page, write_report

LOSS, LINES = "Training loss", "Parallel coordinates"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    out = tmp_path_factory.mktemp("curves") / "sweep"
    return wilt_exp.run("model.hidden=1,2,6", "seed=range(4)", "trainer.max_epochs=60", out=out)


@pytest.fixture
def shown(sweep, open_page):
    return open_page(sweep.path / "report.html")


def name_of(sweep, size):
    return f"model.hidden={size}" + " (kept)" * (sweep.summary["selected"]["model.hidden"] == size)


def losses(sweep, query):
    """A column for each matching trial. One that has stopped keeps its last value."""
    curves = sweep.curves[sweep.curves["trial"].isin(sweep.trials.query(query)["trial"])]
    return curves.pivot_table(index="epoch", columns="trial", values="train/loss").ffill()


def listed(shown):
    return [int(text) for text in shown.locator("#trials td:nth-child(2)").all_inner_texts()]


def element(parts, title):
    return next(own for part in parts for own in part.elements if getattr(own, "title", 0) == title)


def test_each_configuration_is_a_mean_with_a_band(sweep):
    traces = element(page.parts(sweep), LOSS).traces
    for size, band, mean in zip((1, 2, 6), traces[::2], traces[1::2], strict=True):
        expected = losses(sweep, f"`model.hidden` == {size}")
        low, high = expected.quantile([0.1, 0.9], axis=1).to_numpy()
        assert mean["name"] == name_of(sweep, size)
        assert mean["y"] == pytest.approx(expected.mean(axis=1).to_numpy(), rel=1e-5)
        assert band["y"] == pytest.approx([*low, *high[::-1]], rel=1e-5)


def test_a_filter_isolates_one_configuration(sweep, shown):
    every = [name_of(sweep, size) for size in (1, 2, 6)]
    assert drawn(shown, LOSS) == drawn(shown, LOSS, "band") == every
    hue = figure(shown, LOSS).locator(".line").nth(1).get_attribute("stroke")
    shown.get_by_label("Filter the trials").fill("model.hidden = 2 seed != 0")
    assert drawn(shown, LOSS) == drawn(shown, "Validation loss") == [every[1]]
    assert figure(shown, LOSS).locator(".line").get_attribute("stroke") == hue
    expected, found = losses(sweep, "`model.hidden` == 2 and seed != 0"), saved_table(shown, LOSS)
    assert found["epoch"].tolist() == expected.index.tolist()
    references = [expected.mean(axis=1), *expected.quantile([0.1, 0.9], axis=1).to_numpy()]
    np.testing.assert_allclose(found[["loss", "from", "to"]].T, references, rtol=1e-4)
    shown.get_by_label("Filter the trials").fill("size>2")
    assert "there is no column size" in shown.get_by_role("alert").inner_text()
    shown.get_by_role("button", name="Show all").click()
    assert drawn(shown, LOSS) == every


def test_clicks_choose_curves_and_pointing_names_them(sweep, shown):
    point_at(shown, figure(shown, LOSS).locator(".line").first, 0.9)
    assert shown.get_by_role("tooltip").inner_text().startswith("model.hidden=1\n")
    assert "the mean of 4 trials" in shown.get_by_role("tooltip").inner_text()
    figure(shown, LOSS).get_by_role("button", name="model.hidden=1").click()
    assert drawn(shown, LOSS) == ["model.hidden=1"]
    assert listed(shown) == [0, 1, 2, 3]
    shown.locator("#trials tbody tr").nth(2).get_by_text("finished").click()
    assert drawn(shown, LOSS) == ["trial 2: model.hidden=1"]
    expected = losses(sweep, "trial == 2")[2]
    np.testing.assert_allclose(saved_table(shown, LOSS)["loss"], expected, rtol=1e-4)
    shown.get_by_label("Show trial 3").press("Space")
    assert len(drawn(shown, LOSS)) == 2


def test_parallel_coordinates_mark_the_kept_trial_and_narrow_the_table(sweep, shown):
    (kept,) = sweep.kept.model.trials
    assert shown.locator("#trials tr:has(.star) td:nth-child(2)").inner_text() == str(kept)
    point_at(shown, figure(shown, LINES).locator(".kept"), 0.5)
    title, value = shown.get_by_role("tooltip").inner_text().splitlines()
    assert title.startswith(f"trial {kept} (kept)")
    assert float(value.split()[-1]) == pytest.approx(sweep.summary["val"]["loss"], rel=1e-3)
    axis = figure(shown, LINES).locator(".brush").first.bounding_box()
    shown.mouse.move(axis["x"] + 12, axis["y"] + 2)
    shown.mouse.down()
    shown.mouse.move(axis["x"] + 12, axis["y"] + axis["height"] / 3)
    shown.mouse.up()
    assert listed(shown) == [8, 9, 10, 11]
    assert drawn(shown, LOSS) == [name_of(sweep, 6)]


def test_a_large_study_is_compressed_and_sampled_with_its_kept_trial(
    sweep, open_page, monkeypatch, tmp_path
):
    monkeypatch.setattr(embedding, "_MOST_PLAIN", 0)
    monkeypatch.setattr(configurations, "MOST_LISTED_TRIALS", 4)
    monkeypatch.setattr(sweep, "path", tmp_path)
    write_report(sweep)
    shown = open_page(tmp_path / "report.html")
    assert shown.locator("script[type='application/json']").count() == 0
    assert len(listed(shown)) == 4
    assert sweep.kept.model.trials[0] in listed(shown)
    assert "trials.csv has all 12" in shown.get_by_role("status").inner_text()


def test_compare_has_every_configuration_and_says_why_a_tree_has_none(
    sweep, train, open_page, tmp_path
):
    grown = train("model.hidden=auto", "model.max_hidden=2", "trainer.max_epochs=20", out="grown")
    answer, parts = compare([sweep, grown, train("model=tree", out="tree")])
    size = grown.summary["selected"]["model.hidden"]
    keys = {row[0]: row[1:] for row in element(parts, "Config keys that differ").rows}
    assert keys["model.hidden"][1:] == [str(size), ""]
    write_page(tmp_path / "page.html", title="", subtitle="", answer=answer, parts=parts)
    shown = open_page(tmp_path / "page.html")
    assert "No curve for tree: only a model that is trained in epochs" in shown.inner_text("main")
    assert len(drawn(shown, LOSS, "band")) == 5
    shown.get_by_label("Filter the trials").fill("hidden=2")
    names = [name.removesuffix(" (kept)") for name in drawn(shown, LOSS)]
    assert names == ["sweep: model.hidden=2", "grown: model.hidden=2"]


def test_a_sweep_of_families_names_those_without_curves(train, open_page):
    record = train("model=shallow,tree,maxlike", "model.hidden=1,2", "split.folds=2")
    shown = open_page(record.path / "report.html")
    assert len(drawn(shown, LOSS)) == 2
    assert re.search("No curve for model=tree.*, model=maxlike", shown.inner_text("main"))
    assert {"shallow", "tree", "maxlike", "not used"} <= set(
        figure(shown, LINES).locator(".tick").all_text_contents()
    )


def test_epochs_without_a_measurement_are_bridged():
    curves = [np.array([np.nan, 4, np.nan, 2]), np.array([5.0, 3])]
    expected = [[np.nan, 4, 3, 2, 2], [5, 3, 3, 3, 3]]
    np.testing.assert_array_equal(at_epochs(curves, np.arange(5)), expected)
