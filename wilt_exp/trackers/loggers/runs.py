"""A record's runs in the terms of a Lightning logger: hyperparameters, and metrics by step."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import flattened
from wilt_exp.base.hydra_text import hydra_text
from wilt_exp.record.tags import Tags
from wilt_exp.trackers.naming import Naming
from wilt_exp.trackers.study import study_run, tagged
from wilt_exp.trackers.trials import trial_runs
from wilt_exp.trackers.views import EPOCH, RunView, short_digest

Metrics = dict[str, float]

_PLACES = ("trial", "repeat", "fold", "candidate")
"""Numbers that say which trial it is, and measure nothing."""


@dataclass(frozen=True, kw_only=True)
class Run:
    key: str
    """Names the run within its record, whatever its content."""
    name: str
    failed: bool
    labels: dict[str, str]
    """What may change while the figures stay, such as the tags."""
    settings: Json
    """By dotted key: the config, and under `run` what is known of the trial beyond numbers."""
    epochs: list[tuple[int, Metrics]]
    final: Metrics

    @cached_property
    def figures_digest(self) -> str:
        return short_digest([self.failed, self.epochs, self.final])

    @property
    def labels_digest(self) -> str:
        return short_digest([self.name, self.labels])

    @property
    def steps(self) -> list[tuple[int, Metrics]]:
        """The final metrics go with the last epoch."""
        *earlier, (last, metrics) = self.epochs or [(0, {})]
        return [*earlier, (last, metrics | self.final)] if metrics or self.final else earlier

    @property
    def markdown_note(self) -> str:
        """So that it shows as the text that it is."""
        return re.sub(r"([\\`*\[\]#])", r"\\\1", self.labels["note"]).replace("<", "&lt;")

    @property
    def hyperparameters(self) -> Json:
        """With the name and labels, for which Lightning's interface has no other place."""
        labels = {"name": self.name} | self.labels
        return self.settings | {f"run.{name}": text for name, text in labels.items()}


def runs_of(naming: Naming, most: int) -> list[Run]:
    """The record's result gets a run of its own if it is no one trial's, as a mean is not."""
    views, study = trial_runs(naming, most), study_run(naming)
    result = {name: own for name, own in study.summary.items() if name.startswith("test/")}
    if not any(result.items() <= view.summary.items() for view in views):
        views.append(study)
    elif len(views) == 1:
        views = [replace(views[0], notes=study.notes)]
    tags, curves = Tags.read(naming.record.path), {n for view in views for n in view.history}
    return [_run(tagged(naming.without_paths(view), tags), naming.group, curves) for view in views]


def _run(view: RunView, group: str, curves: Collection[str]) -> Run:
    figures = dict(_split_intervals(view.summary))
    numbers = {name: own for name, own in figures.items() if _is_metric(name, own)}
    facts = {f"run.{name}": own for name, own in figures.items() if name not in numbers}
    labels = {
        "record": group,
        "configuration": view.job_type,
        "tags": ", ".join(view.tags),
        "note": view.notes,
    }
    return Run(
        key=view.series or view.key,
        name=view.name,
        failed=view.failed,
        labels=labels,
        settings={key: _scalar(own) for key, own in (flattened(view.config) | facts).items()},
        epochs=list(_epochs(view)),
        # Under its curve's name, the best epoch's loss would be drawn as one more point.
        final={f"best/{name}" if name in curves else name: own for name, own in numbers.items()},
    )


def _epochs(view: RunView) -> Iterator[tuple[int, Metrics]]:
    for values in zip(*view.history.values(), strict=True):
        row = {name: own for name, own in zip(view.history, values, strict=True) if own is not None}
        yield int(row.pop(EPOCH)), row


def _split_intervals(summary: Json) -> Iterator[tuple[str, Any]]:
    for name, value in summary.items():
        if name.startswith("interval/") and isinstance(value, list):
            ends = zip((f"{name}/low", f"{name}/high"), value, strict=True)
            yield from ((end, own) for end, own in ends if own is not None)
        elif value is not None:
            yield name, value


def _is_metric(name: str, value: object) -> bool:
    return type(value) in (int, float) and name not in _PLACES and not name.startswith("selected")


def _scalar(value: object) -> object:
    return value if isinstance(value, str | int | float) else hydra_text(value)
