"""Parallel coordinates: a line for each trial, from its settings to its validation result."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from wilt_exp.base.arrays import Json
from wilt_exp.base.charts import PALE
from wilt_exp.base.elements import Chart, Element, colour, label
from wilt_exp.base.hydra_text import hydra_text
from wilt_exp.evaluation.metrics import LOWER_IS_BETTER, TITLES
from wilt_exp.views.configurations import Configuration, Member

_LOG_SPAN = 100
_MOST_TICKS = 12
_BEST = 0.9
"""On the scale of colours, whose top is the kept trial's."""
_SCALE = [[0, PALE], [0.6, "#8fb8d1"], [_BEST, colour(0)], [0.95, colour(1)], [1, colour(1)]]


def parallel_coordinates(
    listed: Sequence[tuple[Configuration, Member]], metric: str
) -> list[Element]:
    """None if no setting varies, or nothing was validated."""
    scores = [member.validation(metric) for _, member in listed]
    kept = [place for place, (_, member) in enumerate(listed) if member.is_kept]
    scored = [place for place, score in enumerate(scores) if math.isfinite(score)]
    # The best lines lie on top of the others, and the kept one on top of all.
    others = sorted(set(scored) - set(kept), key=scores.__getitem__)
    places = [*(others[::-1] if metric in LOWER_IS_BETTER else others), *kept]
    configs = [listed[place][0].keys for place in places]
    keys = dict.fromkeys(key for config in configs for key in config)
    if not keys or not scored:
        return []
    quantity = f"validation {TITLES[metric]}"
    trace = {
        "type": "parcoords",
        "line": {
            "color": [*np.linspace(0, _BEST, len(others)).round(2), *[1] * len(kept)],
            "colorscale": _SCALE,
            "cmin": 0,
            "cmax": 1,
        },
        "dimensions": [
            *(_axis(key, [config.get(key, "") for config in configs]) for key in keys),
            {"label": quantity, "values": [scores[place] for place in places]},
        ],
        # Each line's row in the page's table of trials.
        "meta": {"rows": places},
    }
    layout = {"margin": {"t": 50, "l": 90, "r": 90, "b": 30}}
    whose = listed[kept[0]][1].name if len(kept) == 1 else f"{len(kept):,} trials"
    note = f"A line for each trial, darker where {quantity} is better. The kept model, {whose}, "
    return [Chart("Parallel coordinates", [trace], layout, note + "is orange.", wide=True)]


def _axis(key: str, values: Sequence[Any]) -> Json:
    """Few values, and those that are not all numbers, are evenly spaced.

    The empty text stands where the key does not apply.
    """
    numbers = sorted({value for value in values if _is_number(value)})
    texts = sorted({_text(value) for value in values if not _is_number(value)})
    if texts or len(numbers) <= _MOST_TICKS:
        places = {own: place for place, own in enumerate([*texts, *numbers])}
        step = math.ceil(len(numbers) / _MOST_TICKS) or 1
        ticks = {places[text]: text for text in texts}
        ticks |= {places[own]: _rounded(own) for own in numbers[::step]}
        return _dimension(key, [places[v if _is_number(v) else _text(v)] for v in values], ticks)
    if numbers[0] > 0 and numbers[-1] / numbers[0] >= _LOG_SPAN:
        powers = range(math.ceil(math.log10(numbers[0])), math.floor(math.log10(numbers[-1])) + 1)
        return _dimension(key, np.log10(values).tolist(), {n: f"{10.0**n:g}" for n in powers})
    return _dimension(key, values, {})


def _rounded(number: float) -> str:
    return f"{number:.4g}" if isinstance(number, float) else str(number)


def _dimension(key: str, values: Sequence[float], ticks: dict[int, str]) -> Json:
    places = sorted(ticks)
    marked = {"tickvals": places, "ticktext": [label(ticks[place]) for place in places]}
    return {"label": label(key), "values": values} | (marked if ticks else {})


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _text(value: object) -> str:
    return (value or "not used") if isinstance(value, str) else hydra_text(value)
