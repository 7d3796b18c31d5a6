"""A record's group, and its trials' names and configs. None of them needs a finished record."""

import json
import re
from functools import cached_property
from pathlib import PurePath

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import flattened, updated
from wilt_exp.base.keys import SEED_KEYS, TOTALS
from wilt_exp.record.record import Record
from wilt_exp.trackers.wandb.settings import LONGEST_LABEL
from wilt_exp.trackers.wandb.views import RunView, digest

_PLACEMENT = ("out", "shards", "wandb")


class Naming:
    def __init__(self, record: Record) -> None:
        self.record = record
        manifest = record.manifest
        self.identity = digest([manifest[key] for key in ("created", "command", "data_hash")])
        # A group's name goes into artifact names and the dashboard's filter, which allow little.
        readable = re.sub(r"[^\w.-]+", "_", record.name, flags=re.ASCII)[:60]
        self.group = f"{readable}-{self.identity[:6]}"

    def trial(self, number: int, arm: int, changes: Json) -> RunView:
        return RunView(
            key=f"trial-{number}",
            name=f"{number}: {_title(self._labels[arm] | changes)}"
            if self._labels[arm] or changes
            else self.record.name,
            job_type=self.configuration(arm, changes)[:LONGEST_LABEL],
            config=self.config(arm, changes),
        )

    def configuration(self, arm: int, changes: Json) -> str:
        """The same for trials that differ only in their seeds and fold."""
        return _title(unseeded(self._labels[arm] | changes)) or "all trials"

    def config(self, arm: int, changes: Json) -> Json:
        """Without the study's totals, so that raising one leaves the earlier runs as they are."""
        config = updated(self._configs[arm], changes)
        study = {k: v for k, v in config["study"].items() if f"study.{k}" not in TOTALS}
        return {k: v for k, v in config.items() if k not in _PLACEMENT} | {"study": study}

    def without_paths(self, view: RunView) -> RunView:
        """Data files keep their names and lose their folders, in errors and notes too."""
        if not self._paths:
            return view
        text = json.dumps(vars(view) | {"model": None})
        for path in self._paths:
            text = text.replace(json.dumps(path)[1:-1], json.dumps(PurePath(path).name)[1:-1])
        return RunView(**json.loads(text) | {"model": view.model})

    @cached_property
    def _configs(self) -> list[Json]:
        return self.record.arm_configs

    @cached_property
    def _labels(self) -> list[Json]:
        return [arm["labels"] for arm in self.record.config.get("sweep", [{"labels": {}}])]

    @cached_property
    def _paths(self) -> list[str]:
        """Longest first, since one may begin with another."""
        values = (v for config in self._configs for v in flattened(config["data"]).values())
        items = {str(item) for v in values for item in (v if isinstance(v, list) else [v])}
        paths = (item for item in items if PurePath(item).is_absolute() and PurePath(item).name)
        return sorted(paths, key=len, reverse=True)


def unseeded(keys: Json) -> Json:
    return {key: value for key, value in keys.items() if key not in SEED_KEYS}


def _title(keys: Json) -> str:
    texts = {key: f"{v:.6g}" if isinstance(v, float) else str(v) for key, v in keys.items()}
    return " ".join(text if key == "arm" else f"{key}={text}" for key, text in texts.items())
