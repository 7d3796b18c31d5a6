"""A record and its arms as flat rows, read from its small files alone."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from wilt_exp.base.arrays import Json, Keys
from wilt_exp.base.documents import flattened
from wilt_exp.base.errors import UserError
from wilt_exp.base.hydra_text import ARM, title
from wilt_exp.record import files
from wilt_exp.record.record import Record
from wilt_exp.record.skimming import skimmed_sweep
from wilt_exp.record.summary import INTERRUPTED, Brief
from wilt_exp.record.sweep import SEED_KEYS, StoredArm, Sweep, unseeded
from wilt_exp.record.tags import Tags

FACTS = ("record", "status", "data", "fits", "planned", "result", "accuracy", "arm", "arms")
REMARKS = ("tags", "note", "created", "seconds")
"""Both are columns that hold neither a setting nor a metric."""
GROUPS = {
    "model": "model.family",
    "study": "study.kind",
    "features": "features.kind",
    "optimizer": "optimizer.kind",
    "loss": "loss.kind",
    "split": "split.kind",
}
"""So that a filter can say `study=search`, as `train` does."""
_OPTION_NAMES = {"repeated": "repeated_validation", "grid": "none"}
_OVERRIDE = re.compile(r" '?[+~]*([\w.]+)=([^\s']*)")


@dataclass(frozen=True)
class Overview:
    path: Path
    row: Keys
    """With the settings and metrics of the kept model."""
    arms: list[Keys] = field(default_factory=list)
    """A row for each configuration of a sweep, with its own settings and metrics."""
    typed: frozenset[str] = frozenset()
    """The keys that its command named."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """A record that cannot be read has a row too, which says why."""
        try:
            return cls.of(Record(path))
        except UserError as error:
            reason = str(error)
        except (LookupError, TypeError, ValueError, AttributeError):
            reason = f"Its files are damaged. To rebuild them, run wilt-exp report {path}"
        return cls(path, {"record": str(path), "status": "unreadable", "result": reason})

    @classmethod
    def of(cls, record: Record) -> Self:
        summary, sweep = record.summary, skimmed_sweep(record)
        typed = dict(_OVERRIDE.findall(record.manifest["resume"]))
        briefs = Brief.by_arm(summary)
        named = _configurations(sweep, briefs)
        shared = _facts(record) | {"arms": list(named) if len(named) > 1 else None}
        kept = _kept_arm(summary, sweep)
        row = _settings(sweep, kept, typed) | _found(summary) | shared | _figures(Brief.of(summary))
        if len(sweep.arms) == 1:
            return cls(record.path, row, typed=frozenset(typed))
        arms = []
        for name, own in named.items():
            arm = _settings(sweep, own[0], typed) | _seeds(own) | shared | {ARM: name or None}
            if _data_of(sweep, own[0]) != _data_of(sweep, kept):
                arm["data"] = _data_name(sweep, own[0])
            arms.append(arm | (_figures(briefs[name]) if name in briefs else {}))
            if "kept" in summary and any(other is kept for other in own):
                row[ARM] = name or None
        return cls(record.path, row, arms, frozenset(typed))

    @property
    def named_arms(self) -> list[Keys]:
        """Empty where they differ only in their seeds."""
        return self.arms if self.row.get("arms") else []

    def arm_title(self, arm: Keys) -> str:
        is_kept = ARM in self.row and arm[ARM] == self.row[ARM]
        return f"{arm[ARM] or 'default'}{' (kept)' * is_kept}"


def _kept_arm(summary: Json, sweep: Sweep) -> StoredArm:
    """The first, until there is a result. A sweep that is being widened has moved its arms."""
    if "kept" in summary and summary["status"] != INTERRUPTED:
        return sweep.arms[summary["kept"]["arm"]]
    selected = summary.get("selected", {}).items()
    return next((arm for arm in sweep.arms if arm.labels.items() <= selected), sweep.arms[0])


def _facts(record: Record) -> Keys:
    summary, status = record.summary, record.status
    # Checking the tags' types would load pydantic, which takes as long as 500 records.
    tags = files.read_document(record.path / files.TAGS) or vars(Tags.read(record.path))
    facts: Keys = {
        "record": str(record.path),
        "status": status,
        "data": summary.get("data", {}).get("name"),
        "fits": summary.get("trials", 0),
        "tags": list(tags.get("tags", ())),
        "note": tags.get("note") or None,
        "created": record.manifest["created"],
        "seconds": summary.get("seconds", {}).get("fit"),
    }
    if status in ("finished", "failed"):
        return facts
    progress = record.progress
    return facts | {"fits": progress.done, "planned": progress.planned or None}


def _figures(brief: Brief) -> Keys:
    return {"result": brief.sentence, "accuracy": brief.accuracy, **brief.metrics}


def _found(summary: Json) -> Keys:
    """What a study chose for the kept model, such as its size. Its refit's split is no setting."""
    selected = unseeded(summary.get("selected", {})).items()
    return {key: value for key, value in selected if "." in key and not key.startswith("split.")}


def _settings(sweep: Sweep, arm: StoredArm, typed: dict[str, str]) -> Keys:
    settings = flattened(sweep.first | arm.sections)
    settings.pop("out", None)
    for group, key in GROUPS.items():
        kind = settings.get(key)
        settings[group] = _OPTION_NAMES.get(kind, kind) if isinstance(kind, str) else None
    # The config does not hold these names: extra_trees is of the family forest.
    for group in ("model", "experiment"):
        if option := arm.labels.get(group, typed.get(group)):
            settings[group] = option
    return settings


def _configurations(sweep: Sweep, briefs: dict[str, Brief]) -> dict[str, list[StoredArm]]:
    """By name. Arms that differ only in their seeds are one, unless the study keeps them apart."""
    named: dict[str, list[StoredArm]] = {}
    for arm in sweep.arms:
        name = title(arm.labels)
        named.setdefault(name if name in briefs else title(unseeded(arm.labels)), []).append(arm)
    return named


def _seeds(arms: list[StoredArm]) -> Keys:
    """A swept seed is a list, so that a filter finds each of its values."""
    swept = [key for key in SEED_KEYS if key in arms[0].labels]
    values = {key: list(dict.fromkeys(arm.labels.get(key) for arm in arms)) for key in swept}
    return {key: own[0] if len(own) == 1 else own for key, own in values.items()}


def _data_of(sweep: Sweep, arm: StoredArm) -> Json:
    return (sweep.first | arm.sections)["data"]


def _data_name(sweep: Sweep, arm: StoredArm) -> object:
    """The summary names only the kept arm's data."""
    data = _data_of(sweep, arm)
    return Path(data["path"]).name if data.get("path") else arm.labels.get("data", data["source"])
