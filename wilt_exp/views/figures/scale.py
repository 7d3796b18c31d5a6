"""One of a Plotly chart's two axes: where its values lie, and its ticks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from wilt_exp.base.arrays import Floats, Json
from wilt_exp.views.figures.look import folded, unlabelled

_MOST_NAMES_ACROSS = 40


@dataclass(frozen=True)
class Scale:
    name: Literal["x", "y"]
    options: Json
    """Plotly's."""
    categories: dict[str, int]
    """The place of each name. Empty for an axis of numbers."""

    @classmethod
    def of(cls, name: Literal["x", "y"], traces: Sequence[Json], layout: Json) -> Self:
        options = layout.get(f"{name}axis", {})
        values = [value for trace in traces for value in values_of(trace, name)]
        is_named = options.get("type") == "category" or any(isinstance(v, str) for v in values)
        names = dict.fromkeys(map(str, values)) if is_named else {}
        return cls(name, options, {own: place for place, own in enumerate(names)})

    @property
    def labels(self) -> list[str]:
        return [folded(unlabelled(name)) for name in self.categories]

    def places(self, values: Sequence[Any]) -> Floats:
        """NaN for a value that has none."""
        if self.categories:
            return np.array([self.categories.get(str(own), np.nan) for own in values], float)
        return np.array(values, float)

    def apply(self, axes: Axes) -> None:
        """After the traces are drawn, since they decide the range."""
        title = self.options.get("title", "")
        text = title.get("text", "") if isinstance(title, dict) else title
        axes.set(**{f"{self.name}label": folded(unlabelled(text), 56)})
        if self.categories:
            self._name_ticks(axes)
        else:
            self._number_ticks(axes)
        if self.options.get("autorange") == "reversed":
            getattr(axes, f"{self.name}axis").set_inverted(True)

    def _name_ticks(self, axes: Axes) -> None:
        count = len(self.categories)
        step = -(-count // _MOST_NAMES_ACROSS) if self.name == "x" else 1
        getattr(axes, f"{self.name}axis").set_ticks(range(0, count, step), self.labels[::step])
        axes.set(**{f"{self.name}lim": (-0.5, count - 0.5)})

    def _number_ticks(self, axes: Axes) -> None:
        axis, options = getattr(axes, f"{self.name}axis"), self.options
        axis.grid(True)
        limits = options.get("range")
        if options.get("type") == "log":
            axes.set(**{f"{self.name}scale": "log"})
            low, high = axis.get_view_interval()
            if high / low < 30:
                axis.set_major_locator(MaxNLocator(5))
            # Matplotlib's own labels are formulas, which are turned off for users' text.
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.6g}"))
            axis.set_minor_locator(NullLocator())
            limits = limits and np.power(10.0, limits)
        else:
            is_whole = "dtick" in options
            axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=is_whole))
        if "tickvals" in options:
            names = options.get("ticktext")
            axis.set_ticks(options["tickvals"], names and list(map(unlabelled, names)))
        if options.get("rangemode") == "tozero" and axis.get_data_interval()[0] >= 0:
            limits = (0, None)
        if limits is not None:
            axes.set(**{f"{self.name}lim": limits})


def values_of(trace: Json, axis: str) -> list[Any]:
    """A box lies at its name."""
    return [trace["name"]] if trace["type"] == "box" and axis not in trace else trace[axis]
