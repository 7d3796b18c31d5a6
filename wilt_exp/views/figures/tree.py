"""The top of a tree as an outline, with each branch's classes as a bar."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from wilt_exp.base.elements import TreeDiagram
from wilt_exp.views.class_colours import plain_colours
from wilt_exp.views.figures import look
from wilt_exp.views.tree_view import readable_values

_MOST_TESTS = 15
_INDENT, _BAR = 0.16, 0.9
"""Inches, which are the figure's units too."""
_HEADER = -1


@dataclass(frozen=True)
class _Branch:
    node: int
    parent: int
    depth: int
    test: str
    is_end: bool


def tree_figure(tree: TreeDiagram) -> Figure:
    branches = list(_Top(tree).branches())
    colours = tree.colours or plain_colours(len(tree.classes))
    lines = max(own.test.count("\n") for own in branches) + 1
    bar_at = max(
        own.depth * _INDENT + look.longest([own.test]) * look.CHARACTER for own in branches
    )
    width, rows = bar_at + _BAR + 0.8, {own.node: row for row, own in enumerate(branches)}
    figure, axes = look.plot_area(width, look.ROW * 0.4 * (1 + lines) * (len(rows) + 1))
    axes.text(bar_at, _HEADER, "share by class", va="center", style="italic")
    axes.text(width - 0.12, _HEADER, "cases", ha="right", va="center", style="italic")
    axes.text(width, _HEADER, "class", va="center", style="italic")
    for row, own in enumerate(branches):
        x, counts = own.depth * _INDENT, _counts(tree, own.node)
        axes.text(x, row, own.test, va="center")
        if own.depth:
            joint = [x - 0.75 * _INDENT, x - 0.75 * _INDENT, x - 0.2 * _INDENT]
            axes.plot(joint, [rows[own.parent] + 0.45, row, row], color="grey", linewidth=0.6)
        total = sum(counts.values())
        widths = [_BAR * count / (total or 1) for count in counts.values()]
        lefts = list(accumulate(widths, initial=bar_at))[:-1]
        axes.barh(row, widths, 0.6, lefts, color=[colours[label] for label in counts])
        axes.text(width - 0.12, row, f"{total:,.1f}".removesuffix(".0"), ha="right", va="center")
        if own.is_end:
            answer = look.folded(tree.classes[tree.label[own.node]], 60)
            if tree.column[own.node] < 0:
                axes.text(width, row, answer, va="center", weight="bold")
            else:
                axes.text(width, row, f"mostly {answer}", va="center")
    axes.set(xlim=(0, width), ylim=(len(rows) - 0.5, _HEADER - 0.5))
    axes.set_axis_off()
    classes = [(name, Patch(color=colours[number])) for number, name in enumerate(tree.classes)]
    look.add_legend(axes, classes, width + 1)
    return figure


def _counts(tree: TreeDiagram, node: int) -> dict[int, float]:
    pairs = tree.cases[node]
    return dict(zip(map(int, pairs[::2]), pairs[1::2], strict=True))


class _Top:
    """The tests that most cases pass."""

    def __init__(self, tree: TreeDiagram) -> None:
        self._tree, self._values = tree, readable_values(tree)
        tests = [node for node, column in enumerate(tree.column) if column >= 0]
        self._children = {node: (2 * n + 1, 2 * n + 2) for n, node in enumerate(tests)}
        # A node has no more cases than its parent, and comes after it.
        self._open = sorted(tests, key=lambda n: -sum(_counts(tree, n).values()))[:_MOST_TESTS]

    def branches(
        self, node: int = 0, parent: int = 0, depth: int = 0, test: str = "all rows"
    ) -> Iterator[_Branch]:
        is_end = node not in self._open
        if is_end and node in self._children:
            test += f" ({self._leaves(node):,} leaves)"
        yield _Branch(node, parent, depth, look.folded(test, 50), is_end)
        if is_end:
            return
        column, value = self._tree.column[node], self._values[node]
        signs = "=≠" if self._tree.categorical[column] else "≤>"
        for child, sign in zip(self._children[node], signs, strict=True):
            yield from self.branches(
                child, node, depth + 1, f"{self._tree.columns[column]} {sign} {value}"
            )

    def _leaves(self, node: int) -> int:
        below = [node]
        for own in below:
            below += self._children.get(own, ())
        return (len(below) + 1) // 2
