"""Each configuration's curves, as a mean with a band over its seeds."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from wilt_exp.base.arrays import Floats, Ints, Json
from wilt_exp.base.charts import CURVE_COLOURS, PALE, band, line
from wilt_exp.base.elements import Chart, Element, Text, axes
from wilt_exp.views.configurations import Configuration, by_interest

CURVES = {"train/loss": "Training loss", "val/loss": "Validation loss"}
BAND = (0.1, 0.9)

_POINTS = 100
_MOST_DRAWN, _MOST_NAMED = 30, 6


def curve_elements(configurations: Sequence[Configuration]) -> list[Element]:
    """The charts, and why some configurations are not in them."""
    trained = [own for own in configurations if _curves(own, "train/loss")]
    first = set(by_interest(trained)[:_MOST_DRAWN])
    drawn, hues = [own for own in trained if own in first], hues_of(trained)
    charts: list[Element] = []
    for name, title in CURVES.items():
        # The pale ones lie underneath.
        ordered = sorted(drawn, key=lambda own: own in hues)
        traces = [trace for own in ordered for trace in _traces(own, name, hues.get(own))]
        if traces:
            layout = axes("epoch", "loss") | {"showlegend": len(configurations) > 1}
            # In the page, the table of trials draws this curve anew.
            linked = {"meta": {"curve": name}}
            charts.append(Chart(title, traces, layout | linked, _note(trained, name)))
    return [*charts, *without_curves(configurations)] if charts else []


def hues_of(configurations: Sequence[Configuration]) -> dict[Configuration, str]:
    """For as many of those with curves as there are colours."""
    trained = [own for own in configurations if _curves(own, "train/loss")]
    coloured = set(by_interest(trained)[: len(CURVE_COLOURS)])
    return dict(zip((own for own in trained if own in coloured), CURVE_COLOURS, strict=False))


def without_curves(configurations: Sequence[Configuration]) -> list[Text]:
    by_reason: dict[str, list[str]] = {}
    for own in configurations:
        if not _curves(own, "train/loss"):
            by_reason.setdefault(_reason(own), []).append(own.name)
    return [Text(f"No curve for {_some(names)}: {why}.") for why, names in by_reason.items()]


def has_curve(curves: Mapping[str, Floats], name: str) -> bool:
    return name in curves and any(map(math.isfinite, reversed(curves[name])))


def epoch_grid(longest: int, points: int) -> Ints:
    """At most so many epochs. They lie closer early on, where a loss changes fast."""
    if longest <= points:
        return np.arange(longest)
    return np.unique((np.linspace(0, 1, points) ** 2 * (longest - 1)).round().astype(int))


def at_epochs(curves: Sequence[Floats], epochs: Ints) -> Floats:
    """(curves, epochs). An ended curve keeps its last value, and unmeasured epochs are bridged."""
    values = np.array([curve.take(epochs, mode="clip") for curve in curves], float)
    for place in np.flatnonzero(~np.isfinite(values).all(axis=1)).tolist():
        known = np.flatnonzero(np.isfinite(curves[place]))
        values[place] = np.interp(epochs, known, curves[place][known], left=np.nan)
    return values


def _curves(configuration: Configuration, name: str) -> list[Floats]:
    return [own.curves[name] for own in configuration.members if has_curve(own.curves, name)]


def _traces(configuration: Configuration, name: str, hue: str | None) -> list[Json]:
    if not (curves := _curves(configuration, name)):
        return []
    grid = epoch_grid(max(map(len, curves)), _POINTS)
    values = at_epochs(curves, grid)
    known = ~np.isnan(values).any(axis=0)
    epochs, values = grid[known].astype(float), values[:, known]
    mean = line(configuration.name, epochs, values.mean(axis=0), hue or PALE)
    if hue is None:
        return [mean | {"showlegend": False}]
    if len(curves) == 1:
        return [mean]
    low, high = np.quantile(values, BAND, axis=0)
    return [own | {"legendgroup": mean["name"]} for own in (band(epochs, low, high, hue), mean)]


def _note(trained: Sequence[Configuration], name: str) -> str:
    sentences = []
    if any(len(own.members) > 1 for own in trained):
        sentences.append(
            "The mean and the middle 80% of each configuration's trials. A trial that has stopped "
            "keeps its last value."
        )
    if len(trained) > len(CURVE_COLOURS):
        sentences.append("Colours go first to the kept, then to the least validation loss.")
    if len({own.loss for own in trained}) > 1:
        sentences.append("The losses differ in kind or weights: compare shapes, not levels.")
    if absent := [own.name for own in trained if not _curves(own, name)]:
        sentences.append(f"Without validation rows: {_some(absent)}.")
    return " ".join(sentences)


def _reason(configuration: Configuration) -> str:
    models = [own.result.selected for own in configuration.members if own.result.selected]
    if not models:
        return "every trial failed"
    if models[0].leaderboard:
        return "model=auto blends several models and keeps none of their curves"
    return "only a model that is trained in epochs, such as a network or boosting, has one"


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
