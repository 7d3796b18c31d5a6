"""A tree as numbered rules, one for each leaf."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wilt_exp.base.arrays import Array, Floats
from wilt_exp.base.errors import UserError
from wilt_exp.data.features import Transform
from wilt_exp.models.saved import Model
from wilt_exp.models.tree.description import COMPONENT_DIGITS, value_texts
from wilt_exp.models.tree.fitted import Tree

_READING = (
    "A row with no missing value fits exactly one rule. Where a tested value is missing, the row's",
    "scores are a weighted mean over the rules that it could fit.",
)


def rules_text(model: Model) -> str:
    """The rules of each class, the most used first."""
    book = _Rulebook(model)
    count = len(book.numbers)
    paragraphs = [
        [f"{count} {'rule' if count == 1 else 'rules'} for {model.frame.target}", *_READING],
        _decision_lines(model),
        _component_lines(model.frame.transform, book.tree),
        *map(book.rule_lines, book.numbers),
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def fired_rules(model: Model, x: Floats) -> Array:
    """(rows,) each row's rule in one line, numbered as in `rules_text`."""
    book = _Rulebook(model)
    stops, places = np.unique(book.tree.stops(model.frame.transform(x)), return_inverse=True)
    return np.array([book.one_line(node) for node in stops.tolist()], object)[places]


@dataclass(frozen=True)
class _Condition:
    """All that the tests on a path say about one column."""

    name: str
    above: str | None = None
    up_to: str | None = None
    equal: str | None = None
    unequal: tuple[str, ...] = ()

    def branches(self, value: str, categorical: bool) -> tuple["_Condition", "_Condition"]:
        if categorical:
            return replace(self, equal=value), replace(self, unequal=(*self.unequal, value))
        return replace(self, up_to=value), replace(self, above=value)

    def __str__(self) -> str:
        if self.equal is not None:
            return f"{self.name} = {self.equal}"
        if len(self.unequal) > 1:
            return f"{self.name} not in {{{', '.join(self.unequal)}}}"
        if self.unequal:
            return f"{self.name} != {self.unequal[0]}"
        if self.up_to is None:
            return f"{self.name} > {self.above}"
        return f"{f'{self.above} < ' if self.above else ''}{self.name} <= {self.up_to}"


class _Rulebook:
    def __init__(self, model: Model) -> None:
        if not isinstance(model.classifier, Tree):
            raise UserError("Only a single tree has rules. Train model=tree.")
        self.tree = model.classifier
        self._classes, self._transform = model.classes, model.frame.transform
        self._scores = model.decision.adjust(self.tree.node_scores)
        self._labels = model.decision.classify(self._scores)
        self._counts = self.tree.cases / self.tree.class_weights

    @cached_property
    def numbers(self) -> dict[int, int]:
        """The rule number of each leaf, in the order of those numbers."""
        leaves = np.flatnonzero(self.tree.is_leaf)
        order = np.lexsort((-self._counts[leaves].sum(axis=1), self._labels[leaves]))
        return {leaf: number for number, leaf in enumerate(leaves[order].tolist(), 1)}

    @cached_property
    def _paths(self) -> list[dict[int, _Condition]]:
        """Each node's conditions by column. Nodes are numbered in the order they are added here."""
        paths: list[dict[int, _Condition]] = [{}]
        values = value_texts(self.tree, self._transform)
        for node in np.flatnonzero(~self.tree.is_leaf).tolist():
            column = int(self.tree.column[node])
            so_far = paths[node].get(column, _Condition(self._transform.outputs[column].name))
            branches = so_far.branches(values[node], self.tree.categorical[column])
            paths += [paths[node] | {column: condition} for condition in branches]
        return paths

    def rule_lines(self, leaf: int) -> list[str]:
        label, counts = self._labels[leaf], self._counts[leaf]
        first, *others = self._conditions(leaf)
        facts = (
            f"score {self._scores[leaf, label]:.3f}",
            f"training cases {round(counts.sum(), 2):.12g}",
            f"share of class {100 * counts[label] / self._counts[0, label]:.3g}%",
            f"purity {counts[label] / counts.sum():.1%}",
        )
        return [
            f"Rule {self.numbers[leaf]} ({', '.join(facts)})",
            f"  if   {first}",
            *(f"  and  {condition}" for condition in others),
            f"  then {self._classes[label]}",
        ]

    def one_line(self, node: int) -> str:
        if node in self.numbers:
            return f"Rule {self.numbers[node]}: {' and '.join(self._conditions(node))}"
        lacking = f"{self._transform.outputs[self.tree.column[node]].name} is missing or unseen"
        return f"Several rules: {' and '.join([*map(str, self._paths[node].values()), lacking])}"

    def _conditions(self, leaf: int) -> list[str]:
        return [str(condition) for condition in self._paths[leaf].values()] or ["any row"]


def _decision_lines(model: Model) -> list[str]:
    if len(model.classes) != 2:
        return []
    positive, threshold = model.classes[1], model.decision.threshold
    return [f"A rule says {positive} if its score for {positive} is at least {threshold:.6g}."]


def _component_lines(transform: Transform, tree: Tree) -> list[str]:
    """The components that the tree tests, each as a sum over the user's inputs."""
    if transform.projection is None or transform.centre is None or transform.scale is None:
        return []
    names = [transform.inputs[place].name for place in transform.numeric]
    terms = [f" * slog({name})" if transform.log else f" * {name}" for name in names]
    lines = ["Components, in which a missing input counts as its training mean:"]
    for column in np.unique(tree.column[~tree.is_leaf]).tolist():
        if not tree.categorical[column]:
            factors = transform.projection[:, column] / transform.scale
            # The constant cancels most of the other terms, so they need more digits than the sum.
            parts = [
                f"{'-' if factor < 0 else '+'} {abs(factor):.{COMPONENT_DIGITS + 2}g}{term}"
                for factor, term in zip(
                    [*factors, -factors @ transform.centre], [*terms, ""], strict=True
                )
            ]
            lines.append(
                f"  {transform.outputs[column].name} = {' '.join(parts).removeprefix('+ ')}"
            )
    for name, (floor, ceiling) in transform.clipped.items():
        lines.append(f"  {name} is first clipped to the range from {floor:.9g} to {ceiling:.9g}")
    return [*lines, "  slog(x) = sign(x) * ln(1 + |x|)"] if transform.log else lines
