"""A record's group, and its trials' names and configs. None of them needs a finished record."""

import json
import re
from functools import cached_property
from pathlib import PurePath

from wilt_exp.base.arrays import Json, Keys
from wilt_exp.base.documents import flattened, updated
from wilt_exp.base.hydra_text import ARM
from wilt_exp.record.record import Record
from wilt_exp.record.sweep import unseeded
from wilt_exp.trackers.views import LONGEST_LABEL, RunView, short_digest

_BESIDE_THE_RESULT = ("out", "shards", "tags", "note", "analyses", "wandb", "logger")
_GROWING = ("repeats", "trials", "arms")
"""Keys of a study that grow with a record, and must leave its earlier runs as they are."""


class Naming:
    def __init__(self, record: Record, name: str | None = None) -> None:
        """`name` stands for the record's, and also begins the names of its trials."""
        self.name, self._prefix = name or record.name, f"{name} " if name else ""
        self.record, self.sweep = record, record.store.experiment.sweep
        first = record.store.experiment.provenance
        self.identity = short_digest([first.created, first.command, first.data_hash])
        # A group's name goes into artifact names and the dashboard's filter, which allow little.
        readable = re.sub(r"[^\w.-]+", "_", record.name, flags=re.ASCII)[:60]
        self.group = f"{readable}-{self.identity[:6]}"

    def trial(self, number: int, arm: int, changes: Keys) -> RunView:
        labels = self.sweep.arms[arm].labels | changes
        return RunView(
            key=trial_key(number),
            name=self.prefixed(f"{number}: {_title(labels)}") if labels else self.name,
            job_type=_job_type(self.configuration(arm, changes)),
            config=self.config(arm, changes),
        )

    def prefixed(self, title: str) -> str:
        return self._prefix + title

    def configuration(self, arm: int, changes: Keys) -> str:
        """The same for trials that differ only in their seeds and fold."""
        return _title(unseeded(self.sweep.arms[arm].labels | changes)) or "all trials"

    def config(self, arm: int, changes: Keys) -> Json:
        config = updated(self.sweep.configs[arm], changes)
        study = {key: value for key, value in config["study"].items() if key not in _GROWING}
        return {k: v for k, v in config.items() if k not in _BESIDE_THE_RESULT} | {"study": study}

    def without_paths(self, view: RunView) -> RunView:
        """Data files keep their names and lose their folders, in errors and notes too."""
        if not self._paths:
            return view
        text = json.dumps(vars(view) | {"model": None})
        for path in self._paths:
            text = text.replace(json.dumps(path)[1:-1], json.dumps(PurePath(path).name)[1:-1])
        return RunView(**json.loads(text) | {"model": view.model})

    @cached_property
    def _paths(self) -> list[str]:
        """Longest first, since one may begin with another."""
        values = (v for config in self.sweep.configs for v in flattened(config["data"]).values())
        items = {str(item) for v in values for item in (v if isinstance(v, list) else [v])}
        paths = (item for item in items if PurePath(item).is_absolute() and PurePath(item).name)
        return sorted(paths, key=len, reverse=True)


def trial_key(number: int) -> str:
    return f"trial-{number}"


def _job_type(configuration: str) -> str:
    """One that is too long for W&B keeps its end, where sweeps vary, and stays distinct."""
    if len(configuration) <= LONGEST_LABEL:
        return configuration
    return f"{short_digest(configuration)[:6]}~{configuration[7 - LONGEST_LABEL :]}"


def _title(keys: Keys) -> str:
    texts = {key: f"{v:.6g}" if isinstance(v, float) else str(v) for key, v in keys.items()}
    return " ".join(text if key == ARM else f"{key}={text}" for key, text in texts.items())
