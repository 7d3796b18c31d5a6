import json

import pytest
from PIL import Image

from tests.experiments.tables import as_data, plots
from tests.views.pages import saved

STUDIES = {
    "single": ([], ["Loss by epoch", "ROC", "Lift", "Reliability", "Permutation importance"]),
    "growing": (
        ["study=growing_neurons"],
        ["Error by size", "Parallel coordinates", "Validation loss"],
    ),
    "paired": (
        ["study=cleaning", "study.repeats=3"],
        ["Each split's result", "Paired differences"],
    ),
    "overfitting": (["study=overfitting", "study.repeats=3"], ["Best against last epoch"]),
    "search": (
        ["study=search", "study.trials=12"],
        ["Search history", "Parameter importance", "Parallel coordinates"],
    ),
    "map": (["data=nc_landsat", "model=tree", "features=pca"], ["ROC"]),
}


def chart_titles(page):
    return page.locator("figure:has(.chart > svg) > h3").all_inner_texts()


def column(page, name):
    place = page.locator("#trials th").all_inner_texts().index(name)
    return page.locator(f"#trials td:nth-child({place + 1})").all_inner_texts()


@pytest.mark.parametrize("study", STUDIES)
def test_each_study_has_its_pictures(train, open_page, study):
    overrides, pictures = STUDIES[study]
    record = train(*overrides)
    page = open_page(record.path / "report.html")
    assert set(pictures) <= set(chart_titles(page))
    assert page.locator(".answer").inner_text().strip()
    assert page.locator("#plotly").count() == 0
    assert (record.path / "report.html").stat().st_size < 600_000
    assert page.evaluate("document.documentElement.scrollWidth") <= 1366


def test_the_map_and_the_tree_can_be_saved(train, open_page):
    record = train("data=nc_landsat", "model=tree", "split.folds=2")
    page = open_page(record.path / "report.html")
    with Image.open(saved(page, "Training sites and map", "PNG")) as both:
        assert both.width / both.height == pytest.approx(2 * 489 / 443, rel=0.01)
    with Image.open(saved(page, "The tree", "PNG")) as tree:
        assert len(tree.getcolors(10**6)) > len(record.kept.model.classes)
    assert "nir," in saved(page, "The tree", "CSV").read_text()


def test_the_table_of_a_large_study_sorts_and_filters(train, open_page):
    record = train("study=repeated_validation", "trainer.max_epochs=100")
    assert (record.path / "report.html").stat().st_size < 2e6
    page, trials = open_page(record.path / "report.html"), record.trials
    for best in (trials["val/loss"].idxmin(), trials["val/loss"].idxmax()):
        page.get_by_role("button", name="val/loss").first.click()
        assert column(page, "trial")[0] == str(best)
    page.get_by_label("Filter the trials").fill("model.hidden=4 repeat<10")
    assert column(page, "model.hidden") == ["4"] * 30
    assert "30 of 3,000" in page.get_by_role("status").inner_text()


@pytest.mark.parametrize("model", ["shallow", "tree"])
def test_users_text_stays_text(train, open_page, tmp_path, model):
    hostile = ("<script>", "</script><img src=x onerror=document.title='run'>", "<b>{{7*7}}")
    frame = (
        plots(classes=hostile).drop(columns="stand").rename(columns={"red": "<a href='x'>red</a>"})
    )
    swept = "data.missing='</script>',b"
    record = train(*as_data(frame, tmp_path / "p.csv"), f"model={model}", swept, out="<i>")
    page = open_page(record.path / "report.html")
    legend = page.locator(".legend").all_text_contents()
    assert all(name in legend and name in page.locator("main").inner_text() for name in hostile)
    assert page.title() == "<i>"
    assert "</script>" in page.locator("[data-kind=parallel] .tick").all_text_contents()
    assert page.locator("main img, main a[href=x], svg a").count() == 0


def test_an_undefined_metric_is_shown_as_undefined(train, open_page):
    record = train("model=tree", "model.purity=0.51")
    assert json.loads((record.path / "summary.json").read_text())["test"]["mcc"] is None
    assert (
        "undefined"
        in open_page(record.path / "report.html").locator("tr", has_text="MCC").inner_text()
    )


def test_compare_pairs_only_records_with_the_same_test_rows(train, command, open_page, tmp_path):
    small, large = train("model.hidden=1", out="small"), train("model.hidden=4", out="large")
    train("data=wilt_official", "model=tree", out="official")
    command("compare", "small", "large", "official", "-o", "page.html")
    page = open_page(tmp_path / "page.html")
    assert chart_titles(page) == ["Paired differences", "Training loss", "Validation loss"]
    gap = large.summary["test"]["accuracy"] - small.summary["test"]["accuracy"]
    pairs = page.locator("tr", has_text="−").all_inner_texts()
    assert f"{gap:.4f}" in pairs[0]
    assert all(pair.startswith("large − small") for pair in pairs)
    assert "not ranked against each other" in page.locator(".answer").inner_text()
    keys = (
        page.locator("section", has_text="What differs").locator("td:first-child").all_inner_texts()
    )
    assert "model.hidden" in keys
    assert "seed" not in keys


def test_list_shows_each_records_status_and_result(train, command, tmp_path):
    done = train("model=maxlike", out="outputs/done")
    (train("model=maxlike", out="outputs/cut").path / "summary.json").unlink()
    (train("model=maxlike", out="outputs/bad").path / "summary.json").write_text("{")
    _, bad, cut, finished = command("list").stdout.splitlines()
    assert [line.split()[1] for line in (bad, cut, finished)] == [
        "unreadable",
        "interrupted",
        "finished",
    ]
    assert f"test accuracy {done.summary['test']['accuracy']:.3f}" in finished
