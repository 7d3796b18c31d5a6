import re
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

from tests.models.tree.fitting import fit_model, noisy_table
from wilt_exp.base.documents import to_json, typed
from wilt_exp.base.elements import TreeDiagram
from wilt_exp.views.tree_view import tree_html, tree_text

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
