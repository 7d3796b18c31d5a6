"""How a forest's out-of-bag error falls as trees are added."""

from dataclasses import dataclass

import numpy as np

from wilt_exp.analyses.analysis import Analysis, Subject
from wilt_exp.base.charts import line
from wilt_exp.base.elements import Chart, Text, axes, colour
from wilt_exp.models.tree_ensemble import TreeEnsemble
from wilt_exp.record.findings import Part

_MOST_POINTS = 1000


@dataclass(frozen=True, kw_only=True)
class OutOfBag(Analysis):
    def parts(self, subject: Subject) -> list[Part]:
        forest = subject.model.classifier
        if not isinstance(forest, TreeEnsemble) or not len(errors := forest.out_of_bag_errors):
            return []
        trees = np.unique(np.linspace(1, len(errors), _MOST_POINTS).round().astype(int))
        chart = Chart(
            "Out-of-bag error",
            [line("out-of-bag error", trees, errors[trees - 1], colour(0))],
            axes("trees", "share of training rows that are wrong") | {"showlegend": False},
            "Each training row is judged by the trees that did not draw it. Once the curve is "
            "flat, more trees gain little.",
        )
        sentence = f"The out-of-bag error is {errors[-1]:.3f}."
        if kin := _kin(subject):
            sentence += f" It is optimistic: the trees that judge a row have seen {kin}."
        return [Part("The model", [Text(sentence), chart], 60, in_terminal=True)]


def _kin(subject: Subject) -> str | None:
    """The rows that a split keeps together, but a tree's sample does not."""
    dataset, rows = subject.dataset, subject.training_rows
    if dataset.groups is not None and len(np.unique(dataset.groups[rows])) < len(rows):
        return "others of its group or site"
    if dataset.coordinates is not None:
        return "its neighbours"
    copies = len(rows) - len(np.unique(dataset.twins[rows]))
    return f"its copies, and {copies:,} rows are copies" if copies > len(rows) / 100 else None


ANALYSIS = OutOfBag
