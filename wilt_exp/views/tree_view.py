"""A tree's description, drawn for the terminal and for the report."""

from itertools import accumulate

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from wilt_exp.base.elements import TreeDiagram
from wilt_exp.views.class_colours import plain_colours

_TERMINAL_TESTS, _TERMINAL_DEPTH, _TERMINAL_INPUTS, _PAGE_INPUTS = 9, 6, 6, 10
_FEWEST_DIGITS, _MOST_DIGITS = 5, 16
_PRUNING = {
    "error_based": "After error-based pruning",
    "reduced_error": "After reduced-error pruning",
    "class_share": "After pruning by class share",
}
_FIGURES = {
    "leaves": ("Leaves", ","),
    "depth": ("Depth", ","),
    "train_error": ("Training error", ".2%"),
    "val_error": ("Validation error", ".2%"),
}


def tree_text(tree: TreeDiagram) -> RenderableType:
    """The largest branches, the sizes and errors, and the inputs that matter most."""
    header, *stages = _stages(tree)
    sizes = _table(header, text_columns=1)
    for stage in stages:
        sizes.add_row(*stage)
    parts: list[RenderableType] = [_Outline(tree).table, Text(), sizes]
    shares = [" ".join(named) for named in _importance(tree, _TERMINAL_INPUTS)]
    if shares:
        parts += Text(), Text.assemble(("Importance  ", "dim"), ", ".join(shares))
    return Group(*parts)


def tree_html(tree: TreeDiagram) -> Markup:
    """A fragment that carries its own style and script. A page may hold several."""
    templates = Environment(
        loader=PackageLoader("wilt_exp.views"), autoescape=True, undefined=StrictUndefined
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    template = templates.get_template("tree.html.j2")
    importance = _importance(tree, _PAGE_INPUTS)
    values = readable_values(tree)
    drawn = vars(tree) | {
        "colours": tree.colours or plain_colours(len(tree.classes)),
        "value": values,
        "exact": {node: own for node, own in enumerate(tree.value) if own != values[node]},
    }
    return Markup(template.render(tree=drawn, stages=_stages(tree), importance=importance))


def readable_values(tree: TreeDiagram) -> list[str]:
    """By node. An input's thresholds get five digits, or as many as keep them apart."""
    thresholds: dict[int, set[str]] = {}
    tests = list(zip(tree.column, tree.value, strict=True))
    for column, value in tests:
        if column >= 0 and not tree.categorical[column]:
            thresholds.setdefault(column, set()).add(value)
    rounded = {column: _rounded_apart(values) for column, values in thresholds.items()}
    return [rounded[column][value] if column in rounded else value for column, value in tests]


def _rounded_apart(values: set[str]) -> dict[str, str]:
    for digits in range(_FEWEST_DIGITS, _MOST_DIGITS):
        texts = {value: _rounded(float(value), digits) for value in values}
        if len(set(texts.values())) == len(values):
            return texts
    return {value: value for value in values}


def _rounded(value: float, digits: int) -> str:
    """A whole part keeps all its digits, as an easting must."""
    is_long = 10**digits <= abs(value) < 10**_MOST_DIGITS
    return f"{value:.0f}" if is_long else f"{value:.{digits}g}"


def _stages(tree: TreeDiagram) -> list[list[str]]:
    """A header, then the figures before and after pruning."""
    names = [name for name in _FIGURES if name in tree.grown]
    stages = {"Not pruned": tree.grown}
    if tree.pruning in _PRUNING:
        stages = {"Before pruning": tree.grown, _PRUNING[tree.pruning]: tree.pruned}
    rows = [
        [title, *(format(figures[name], _FIGURES[name][1]) for name in names)]
        for title, figures in stages.items()
    ]
    return [["", *(_FIGURES[name][0] for name in names)], *rows]


def _importance(tree: TreeDiagram, most: int) -> list[tuple[str, str]]:
    ranked = sorted(tree.importance.items(), key=lambda item: -item[1])
    if len(ranked) > most:
        rest = ranked[most - 1 :]
        ranked[most - 1 :] = [(f"{len(rest)} others", sum(share for _, share in rest))]
    return [(name, f"{share:.1%}") for name, share in ranked]


def _table(header: list[str], text_columns: int) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for place, title in enumerate(header):
        is_text = place < text_columns
        table.add_column(title, justify="left" if is_text else "right", no_wrap=not is_text)
    return table


class _Outline:
    """The top of a tree as a table, opened where most cases go."""

    def __init__(self, tree: TreeDiagram) -> None:
        self._tree, self._values = tree, readable_values(tree)
        tests_so_far = accumulate(column >= 0 for column in tree.column)
        self._children = {
            node: (2 * tests - 1, 2 * tests)
            for node, tests in enumerate(tests_so_far)
            if tree.column[node] >= 0
        }
        self._leaves = [1] * len(tree.column)
        for node, children in reversed(self._children.items()):
            self._leaves[node] = sum(self._leaves[child] for child in children)
        self._open = self._largest_tests()
        self.table = _table(["Test", "Class", "Cases", "Of class", "Purity"], text_columns=2)
        if self._open:
            self._add_branches(0, "")
        else:
            self.table.add_row("any row", *self._figures(0))

    def _largest_tests(self) -> set[int]:
        opened, depths = set[int](), {0: 0}
        for _ in range(_TERMINAL_TESTS):
            closed = [n for n in depths if n in self._children and depths[n] < _TERMINAL_DEPTH]
            if closed:
                node = max(closed, key=lambda n: sum(self._counts(n).values()))
                opened.add(node)
                depths |= dict.fromkeys(self._children[node], depths.pop(node) + 1)
        return opened

    def _add_branches(self, node: int, indent: str) -> None:
        column, value = self._tree.column[node], self._values[node]
        signs = ("=", "!=") if self._tree.categorical[column] else ("<=", ">")
        for child, sign, joint, below in zip(self._children[node], signs, "├└", "│ ", strict=True):
            test = Text(f"{self._tree.columns[column]} {sign} {value}", overflow="fold")
            if child in self._children and child not in self._open:
                test.append(f" ({self._leaves[child]:,} leaves)", "dim")
            # In a grid, a long test wraps beside the lines and not through them.
            cell = Table.grid(Column(no_wrap=True), Column())
            cell.add_row(Text(f"{indent}{joint} ", "dim"), test)
            if child in self._open:
                self.table.add_row(cell)
                self._add_branches(child, f"{indent}{below} ")
            else:
                self.table.add_row(cell, *self._figures(child))

    def _figures(self, node: int) -> list[Text]:
        label, counts = self._tree.label[node], self._counts(node)
        own, total = counts.get(label, 0), sum(counts.values())
        return [
            Text(self._tree.classes[label], "bold"),
            Text(f"{total:,.1f}".removesuffix(".0")),
            Text(f"{own / self._counts(0)[label]:.1%}"),
            Text(f"{own / (total or 1):.1%}"),
        ]

    def _counts(self, node: int) -> dict[int, float]:
        pairs = self._tree.cases[node]
        return dict(zip(map(int, pairs[::2]), pairs[1::2], strict=True))
