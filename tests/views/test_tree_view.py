import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

from tests.models.tree.fitting import fit_model, noisy_table
from wilt_exp.base.documents import to_json, typed
from wilt_exp.base.elements import TreeDiagram
from wilt_exp.views.tree_view import readable_values, tree_html, tree_text

HOSTILE = "</script><img src=x onerror=alert(1)>[bold]"


def described(x, y, **changes):
    model = fit_model(x, y, **changes)
    (tree,) = model.classifier.describe(model.frame.transform, model.classes)
    return typed(TreeDiagram, to_json(tree))


@pytest.fixture
def small():
    x = np.repeat([[1.5, 0], [2.5, 0], [2.5, 1]], [30, 10, 20], axis=0)
    return described(x, np.repeat([0, 1, 0, 1], [27, 3, 10, 20]), categorical=[1])


@pytest.fixture(scope="module")
def large():
    random = np.random.default_rng(0)
    x, y = random.random((25_000, 3)), random.integers(0, 5, 25_000)
    tree = described(x, y, criterion="gini", min_cases=1, pruning="none")
    assert tree.pruned["leaves"] > 10_000
    return tree


@pytest.fixture
def show(open_page, tmp_path):
    def page_of(*trees):
        path = tmp_path / "tree.html"
        path.write_text(f"<!doctype html><meta charset=utf-8>{''.join(map(tree_html, trees))}")
        return open_page(path)

    return page_of


def printed(tree):
    console = Console(width=100)
    with console.capture() as captured:
        console.print(tree_text(tree))
    return [" ".join(line.split()) for line in captured.get().splitlines()]


def rows_of(page):
    return [" ".join(text.split()) for text in page.get_by_role("treeitem").all_inner_texts()]


def test_the_terminal_shows_each_leafs_count_class_share_and_purity(small):
    assert printed(small) == [
        "Test Class Cases Of class Purity",
        "├ x1 = a class0 40 100.0% 92.5%",
        "└ x1 != a class1 20 87.0% 100.0%",
        "",
        "Leaves Depth Training error",
        "Before pruning 2 1 5.00%",
        "After error-based pruning 2 1 5.00%",
        "",
        "Importance x1 100.0%",
    ]


def test_the_terminal_stays_short_and_accounts_for_every_leaf(large):
    lines = printed(large)
    ends = [line for line in lines if " class" in line and line[0] in "│├└"]
    hidden = [re.search(r"\(([\d,]+) leaves\)", line) for line in ends]
    assert len(lines) < 30
    assert sum(int(m[1].replace(",", "")) if m else 1 for m in hidden) == large.pruned["leaves"]


def test_a_single_leaf_is_drawn(show):
    tree = described(np.zeros((4, 1)), np.array([0, 0, 0, 1]))
    assert "any row class0 4 100.0% 75.0%" in printed(tree)
    assert rows_of(show(tree)) == ["All cases class0 4 100.0% 75.0%"]


def test_branches_collapse_by_mouse_and_open_by_keyboard(small, show):
    page = show(small)
    leaves = ["x1 = a class0 40 100.0% 92.5%", "x1 ≠ a class1 20 87.0% 100.0%"]
    assert rows_of(page)[1:] == leaves
    page.get_by_role("treeitem").first.click()
    assert len(rows_of(page)) == 1
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowDown")
    assert rows_of(page)[1:] == leaves
    assert page.locator(".wt-rule").inner_text() == "x1 = a: class0 37, class1 3"


def test_ten_thousand_leaves_open_without_filling_the_page(large, show):
    page = show(large)
    assert len(rows_of(page)) == 19
    page.get_by_text("Expand all").click()
    branches = page.get_by_role("tree")
    assert branches.evaluate("list => list.scrollHeight") == 24 * len(large.column)
    branches.evaluate("list => { list.scrollTop = list.scrollHeight; }")
    page.get_by_text("All cases", exact=True).wait_for(state="detached")
    assert len(rows_of(page)) <= 60
    assert rows_of(page)[-1].endswith("100.0%")


def test_a_click_in_the_diagram_reveals_that_branch(show):
    page = show(described(*noisy_table(0, 2000)))
    page.get_by_text("Collapse all").click()
    diagram = page.locator("canvas")
    diagram.click(position={"x": 300, "y": diagram.bounding_box()["height"] - 1})
    chosen = page.get_by_role("treeitem", selected=True)
    assert int(chosen.get_attribute("aria-level")) > 2
    assert chosen.get_attribute("aria-expanded") is None
    assert chosen.locator(".wt-test").inner_text() in page.locator(".wt-rule").inner_text()


def test_names_stay_text_and_two_trees_share_a_page(small, show):
    named = replace(small, classes=[HOSTILE, "b"], columns=[HOSTILE] * 2, importance={HOSTILE: 1})
    assert f"Importance {HOSTILE} 100.0%" in printed(named)
    page = show(named, small)
    assert page.locator("img").count() == 0
    assert rows_of(page)[1].startswith(f"{HOSTILE} = a {HOSTILE} 40")
    assert rows_of(page)[4].startswith("x1 = a class0 40")


@pytest.fixture(scope="module")
def deep():
    """A staircase of 30 levels: each test takes off the rows of one value."""
    x = np.repeat(np.arange(31) * 1.000123456789, 4)[:, None]
    tree = described(x, np.repeat(np.arange(31) % 2, 4), criterion="gini", pruning="none")
    assert tree.pruned["depth"] == 30
    return replace(tree, columns=["distance_to_the_nearest_road"])


def chosen(page):
    """The selected row's level, and whether it is open; None for a leaf."""
    row = "document.querySelector('[aria-selected=true]')"
    return tuple(page.evaluate(f"[+{row}.ariaLevel, {row}.ariaExpanded]"))


def test_a_deep_tree_is_followed_to_its_last_leaf_by_keyboard(deep, show):
    page = show(deep)
    page.get_by_text("Collapse all").click()
    page.get_by_role("tree").focus()
    press = page.keyboard.press
    for level in range(2, 32):
        press("ArrowRight")
        reached, is_open = chosen(page)
        assert reached == level
        if is_open is None:
            press("ArrowDown")
        press("Enter")
    assert chosen(page) == (31, None)
    assert re.fullmatch(r"(distance\w+ [≤>] [\d.]+( and )?)+: class\d 4", rule_of(page))
    press("ArrowLeft")
    assert chosen(page) == (30, "true")
    press("Enter")
    assert chosen(page) == (30, "false")
    press("Home")
    assert (chosen(page), rule_of(page)) == ((1, "true"), "All cases: class0 64, class1 60")
    press("End")
    assert page.get_by_role("treeitem").last.get_attribute("aria-selected") == "true"


def rule_of(page):
    return page.locator(".wt-rule").inner_text()


def test_a_deep_tree_has_labels_a_tooltip_and_a_labelled_path(deep, show):
    page = show(deep)
    page.evaluate("""() => {
        window.written = [];
        CanvasRenderingContext2D.prototype.fillText = text => written.push(text);
    }""")
    page.set_viewport_size({"width": 800, "height": 1200})
    page.wait_for_function("written.filter(text => text.startsWith('distance')).length > 20")
    page.evaluate("written.length = 0")
    diagram = page.locator("canvas")
    size = diagram.bounding_box()
    diagram.hover(position={"x": size["width"] / 2, "y": size["height"] - 30})
    tip = page.get_by_role("tooltip").inner_text()
    assert re.fullmatch(r"distance\w+ [≤>] \d+\.\d{9,}\nclass\d, 100.0% of 4 cases; a leaf", tip)
    steps = {text for text in page.evaluate("written") if re.search(r"[≤>] [\d.]+( →|$)", text)}
    assert len(steps) >= 15
    assert sum("→ class" in text for text in steps) == 1


def test_a_narrow_outline_keeps_its_text_and_paper_gets_every_branch(deep, show, tmp_path):
    page = show(deep)
    page.set_viewport_size({"width": 800, "height": 800})
    page.pdf(path=tmp_path / "tree.pdf")
    page.get_by_text("Expand all").click()
    fits = "cell => cell.scrollWidth <= cell.clientWidth"
    assert page.locator(".wt-test").evaluate_all(f"cells => cells.every({fits})")
    assert page.locator(".wt-outline").evaluate(fits)
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    text = subprocess.check_output(["pdftotext", tmp_path / "tree.pdf", "-"], text=True)
    values = filter(None, readable_values(deep))
    expected = sorted((sign, value) for value in values for sign in "≤>")
    assert sorted(re.findall(r"road\s+([≤>])\s+([\d.]+)", text)) == expected


def test_thresholds_are_short_but_stay_apart(small):
    values = ["98.92857143", "0.5", "4512345.678", "45.1234511", "45.1234622", "1.23456789", ""]
    tree = replace(
        small, column=[0, 0, 0, 1, 1, 2, -1], value=values, categorical=[False, False, True]
    )
    assert readable_values(tree) == [
        *("98.929", "0.5", "4512346"),
        *("45.12345", "45.12346"),
        *("1.23456789", ""),
    ]
