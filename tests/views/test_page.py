"""A page on paper, in a narrow window, and as saved files."""

import csv
import io
import re
from itertools import combinations
from xml.etree import ElementTree

import pytest
from PIL import Image
from pypdf import PdfReader

import wilt_exp
from tests.views.pages import drawn, figure, point_at, saved, saved_table
from wilt_exp.base.charts import bar_chart, line
from wilt_exp.base.elements import Chart, Table, axes, colour
from wilt_exp.record.findings import Part
from wilt_exp.views.plotly_subset import needs_plotly
from wilt_exp.views.report import write_page

NAMES = [f"mean_reflectance_of_band_{n}_in_early_summer" for n in range(20)]


@pytest.fixture
def page_of(open_page, tmp_path):
    def show(*elements):
        parts = [Part("Part", list(elements))]
        write_page(tmp_path / "page.html", title="page", subtitle="", answer=[], parts=parts)
        return open_page(tmp_path / "page.html")

    return show


@pytest.fixture(scope="module")
def growing(tmp_path_factory):
    out = tmp_path_factory.mktemp("page") / "growing"
    return wilt_exp.run("study=growing_neurons", "model.starts=5", "trainer.max_epochs=10", out=out)


def printed_lines(page, paper):
    """The words of each line. Text beyond the paper's edge would be lost, so none may lie there."""
    lines = []
    for sheet in PdfReader(io.BytesIO(page.pdf(format=paper))).pages:

        def check(text, matrix, text_matrix, *_, sheet=sheet):
            across = text_matrix[4] * matrix[0] + matrix[4]
            assert not text.strip() or across < sheet.mediabox.width - 34, text

        lines += [own.split() for own in sheet.extract_text(visitor_text=check).splitlines()]
    return lines


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_print_has_every_row_and_column_of_a_large_table(page_of, paper):
    classes = [f"species{n}" for n in range(30)]
    rows = [[f"row{n}", *(100_000 + 100 * n + c for c in range(30))] for n in range(45)]
    command = "wilt-exp train " + " ".join(f"model.key{n}={n}" for n in range(40))
    page = page_of(
        Table("Matrix", ["actual", *classes], rows, shaded=True),
        Table("Commands", ["member", "command"], [["boosting", command]]),
    )
    lines, cells = printed_lines(page, paper), {}
    for first, *others in filter(None, lines):
        if first == "actual":
            headings = others
        elif first.startswith("row"):
            cells |= {(first, name): own for name, own in zip(headings, others, strict=True)}
    assert cells == {
        (name, column): f"{count:,}"
        for name, *counts in rows
        for column, count in zip(classes, counts, strict=True)
    }
    assert set(command.split()) <= {word for words in lines for word in words}
    assert page.locator("table").count() == 2


def test_print_has_every_trial_with_every_column(growing, open_page):
    page, trials = open_page(growing.path / "report.html"), growing.trials
    assert page.locator("#trials tbody tr").count() < len(trials)
    text = "\n".join(map(" ".join, printed_lines(page, "A4"))).replace("★", "")
    table = text[text.index("Table of trials") : text.index("marks a kept model")]
    printed = {}
    for headings, rows in re.findall(r"^trial (.*)\n((?:\d.*\n)+)", table, re.MULTILINE):
        for number, *cells in map(str.split, rows.splitlines()):
            printed.setdefault(int(number), {}).update(zip(headings.split(), cells, strict=False))
    assert list(printed) == trials["trial"].tolist()
    (kept,) = growing.kept.model.trials
    assert ["trial", *printed[kept]] == list(trials.columns)
    for name in ("val/loss", "last_val/loss"):
        found = [float(row[name]) for row in printed.values()]
        assert found == pytest.approx(trials[name].tolist(), rel=1e-3)
    assert "model.hidden=10" in text


def test_narrowing_the_window_drops_no_label(page_of):
    upright = {"type": "bar", "name": "", "x": NAMES, "y": list(range(20))}
    page = page_of(
        bar_chart("Importance", {name: 1 / (n + 1) for n, name in enumerate(NAMES)}, "fall"),
        Chart("Upright", [upright], axes("input", "count")),
    )
    for width in (1366, 800, 360, 1366):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(
            "[...document.querySelectorAll('.chart')].every((own) => "
            "Math.abs(own.clientWidth - own.firstChild.width.baseVal.value) < 60)"
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        for title in ("Importance", "Upright"):
            labels = figure(page, title).locator(".tick", has_text="band")
            assert labels.all_text_contents() == NAMES
            boxes = labels.evaluate_all("all => all.map((own) => own.getBoundingClientRect())")
            frame = figure(page, title).locator("svg").evaluate("e => e.getBoundingClientRect()")
            assert all(overlap(box, frame) > 0.99 * box["width"] * box["height"] for box in boxes)
            assert all(
                overlap(a, b) < 0.15 * a["width"] * a["height"] for a, b in combinations(boxes, 2)
            )


def overlap(a, b):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return max(across, 0) * max(min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]), 0)


def test_a_line_lies_where_its_axes_say_and_can_be_enlarged(page_of):
    trace = line("a<b", [0, 10, 20], [1, 100, 10], colour(0))
    page = page_of(Chart("Line", [trace], axes("epoch", "loss", yaxis={"type": "log"})))
    x, y = point_at(page, page.locator(".line"), 0)
    across, down = (page.get_by_text(text, exact=True).bounding_box() for text in ("0", "1"))
    assert x == pytest.approx(across["x"] + across["width"] / 2, abs=1)
    assert y == pytest.approx(down["y"] + down["height"] / 2, abs=2)
    assert page.get_by_role("tooltip").inner_text().split("\n") == ["a<b", "epoch: 0", "loss: 1"]
    page.mouse.down()
    page.mouse.move(x + 200, y)
    page.mouse.up()
    assert "15" not in page.locator(".tick").all_text_contents()
    page.get_by_role("button", name="Reset zoom").click()
    assert "20" in page.locator(".tick").all_text_contents()


def test_every_chart_and_table_can_be_saved(growing, open_page):
    page = open_page(growing.path / "report.html")
    assert page.locator("figure:has(.chart):not(:has([title='Save as SVG']))").count() == 0
    assert page.locator("figure:has(table):not(:has([title='Save as CSV']))").count() == 0
    picture = ElementTree.parse(saved(page, "Training loss", "SVG")).getroot()
    assert set(drawn(page, "Training loss")) <= set(picture.itertext())
    with Image.open(saved(page, "Parallel coordinates", "PNG")) as image:
        assert (0xD9, 0x72, 0x2B, 255) in {own for _, own in image.getcolors(10**6)}
    accuracy = saved_table(page, "Metrics")["value"][0]
    assert accuracy == pytest.approx(growing.summary["test"]["accuracy"], abs=1e-15)
    page.get_by_label("Filter the trials").fill("hidden>1")
    expected = growing.trials.query("`model.hidden` > 1")
    found = saved_table(page, "Table of trials")
    assert list(found.columns) == list(expected.columns)
    assert found["val/loss"].tolist() == pytest.approx(expected["val/loss"].tolist(), rel=1e-5)


def test_users_text_stays_text_in_a_saved_table(page_of):
    formulas = ["=1+1", "+A1", "-2+A1", "@SUM(A1)", "\t=1"]
    harmless = ["-0.5", "a;=1", 'say "a,b"', "two\nlines", "Kiefer, grün", "</script>"]
    rows = [[text, -1.5] for text in (*formulas, *harmless)]
    page = page_of(Table("Names", ["=name", "value"], rows), bar_chart("Bars", {"=a<b": 1}, "n"))
    with saved(page, "Names", "CSV").open(encoding="utf-8-sig", newline="") as file:
        names, values = zip(*csv.reader(file), strict=True)
    assert names == ("'=name", *(f"'{text}" for text in formulas), *harmless)
    assert set(values[1:]) == {"-1.5"}
    assert '"a;=1"' in saved(page, "Names", "CSV").read_text()
    assert saved_table(page, "Bars")["name"].tolist() == ["'=a<b"]


@pytest.mark.parametrize(
    ("options", "layout"),
    [
        ({"marker": {"color": [1, 2]}}, {}),
        ({"name": "<b>bold</b>"}, {}),
        ({"fill": "tozeroy"}, {}),
        ({}, {"barmode": "stack"}),
        ({}, {"shapes": [{"type": "rect", "x0": 0, "x1": 1}]}),
    ],
)
def test_no_option_of_a_plugins_chart_is_passed_over(options, layout):
    trace = line("a", [0, 1], [1, 2], colour(0))
    assert not needs_plotly(Chart("", [trace]))
    assert needs_plotly(Chart("", [trace | options], layout))


def test_plotly_draws_such_a_chart_in_a_page_of_under_half_its_size(page_of, tmp_path):
    page = page_of(Chart("Pie", [{"type": "pie", "labels": ["ash", "elm"], "values": [1, 3]}]))
    assert page.locator(".chart text.slicetext").all_text_contents() == ["75%", "25%"]
    assert "elm" in ElementTree.parse(saved(page, "Pie", "SVG")).getroot().itertext()
    assert (tmp_path / "page.html").stat().st_size < 2.2e6
