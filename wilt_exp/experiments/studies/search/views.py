"""A search's pictures: its history and the importance of its parameters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wilt_exp.base.arrays import Keys
from wilt_exp.base.charts import bar_chart, line, points
from wilt_exp.base.elements import Cell, Chart, Element, Table, axes, colour
from wilt_exp.base.hydra_text import rounded_title
from wilt_exp.evaluation.metrics import LOWER_IS_BETTER, TITLES

_TABLE_ROWS = 10


@dataclass(frozen=True)
class Candidate:
    candidate: int
    keys: Keys
    value: float
    """The mean of the validation metric."""


def search_elements(
    ranked: Sequence[Candidate], metric: str, importance: dict[str, float]
) -> list[Element]:
    """`ranked` holds the finished candidates, best first."""
    quantity = f"validation {TITLES[metric]}"
    rows: list[list[Cell]] = [
        [own.candidate, rounded_title(own.keys), own.value] for own in ranked[:_TABLE_ROWS]
    ]
    elements: list[Element] = [_history(ranked, metric, quantity)]
    if importance:
        elements.append(bar_chart("Parameter importance", importance, "share (PED-ANOVA)"))
    return [*elements, Table("Best candidates", ["candidate", "config", quantity], rows)]


def _history(ranked: Sequence[Candidate], metric: str, quantity: str) -> Chart:
    numbers, values = np.array(sorted((own.candidate, own.value) for own in ranked)).T
    best = (np.fmin if metric in LOWER_IS_BETTER else np.fmax).accumulate(values)
    so_far = line("best so far", numbers, best, colour(1))
    so_far["line"]["shape"] = "hv"
    return Chart(
        "Search history",
        [points("candidate", numbers, values, colour(0)), so_far],
        axes("candidate", quantity),
    )
