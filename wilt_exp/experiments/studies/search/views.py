"""A search's pictures: history, importance and parallel coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wilt_exp.base.arrays import Json, Keys
from wilt_exp.base.charts import bar_chart, line, points
from wilt_exp.base.elements import Cell, Chart, Element, Table, axes, colour, label
from wilt_exp.base.hydra_text import hydra_text, title
from wilt_exp.evaluation.metrics import LOWER_IS_BETTER, TITLES

_TABLE_ROWS = 10
_LOG_SPAN = 100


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
    keys = list(dict.fromkeys(key for own in ranked for key in own.keys))
    rows: list[list[Cell]] = [
        [own.candidate, rounded_title(own.keys), own.value] for own in ranked[:_TABLE_ROWS]
    ]
    elements: list[Element] = [_history(ranked, metric, quantity)]
    if importance:
        elements.append(bar_chart("Parameter importance", importance, "share (PED-ANOVA)"))
    return [
        *elements,
        _parallel_coordinates(ranked, keys, metric, quantity),
        Table("Best candidates", ["candidate", "config", quantity], rows),
    ]


def rounded_title(keys: Keys) -> str:
    return title({k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in keys.items()})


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


def _parallel_coordinates(
    ranked: Sequence[Candidate], keys: Sequence[str], metric: str, quantity: str
) -> Chart:
    worst_first = ranked[::-1]  # so that the best lines lie on top
    objective = [own.value for own in worst_first]
    dimensions = [_axis(key, [own.keys.get(key) for own in worst_first]) for key in keys]
    trace = {
        "type": "parcoords",
        "line": {
            "color": list(range(len(ranked))),
            "colorscale": [[0, "#d5dbe1"], [0.7, "#8fb8d1"], [1, colour(1)]],
        },
        "dimensions": [*dimensions, {"label": quantity, "values": objective}],
    }
    layout = {"margin": {"t": 50, "l": 90, "r": 90, "b": 30}}
    note = "The best candidates are orange. Drag along an axis to filter."
    return Chart("Parallel coordinates", [trace], layout, note, wide=True)


def _axis(key: str, values: Sequence[Any]) -> Json:
    if all(type(value) in (int, float) for value in values):
        if min(values) > 0 and max(values) / min(values) > _LOG_SPAN:
            return {"label": f"log10 {label(key)}", "values": np.log10(values)}
        return {"label": label(key), "values": values}
    numbers = sorted({value for value in values if type(value) in (int, float)})
    others = [value for value in values if type(value) not in (int, float)]
    places = {text: n for n, text in enumerate(dict.fromkeys(map(hydra_text, [*others, *numbers])))}
    ticks = list(places)[:: len(places) // 12 + 1]
    return {
        "label": label(key),
        "values": [places[hydra_text(value)] for value in values],
        "tickvals": [places[text] for text in ticks],
        "ticktext": [label(text[:18]) for text in ticks],
    }
