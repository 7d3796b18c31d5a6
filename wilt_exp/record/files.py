"""The names of a record's files, and reading those that may be damaged."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from wilt_exp.base.arrays import Json
from wilt_exp.base.errors import UserError

TOOL = "wilt-exp"
PROGRAM = "wilt-exp train"

# What cannot be rebuilt.
BATCHES, STORE, CODE, TAGS = "batches", "store", "code", "tags.json"
EXPERIMENT, FINDINGS = f"{STORE}/experiment.json", f"{STORE}/findings.json"

# What is derived from that.
MANIFEST, CONFIG, SUMMARY, ANALYSIS = (
    "manifest.json",
    "config.yaml",
    "summary.json",
    "analysis.json",
)
TRIALS, CURVES, PREDICTIONS, ROWS = "trials.csv", "curves.parquet", "predictions.csv", "rows.csv"
MODEL, REPORT = "model.safetensors", "report.html"

LOCK, ERRORS, CHECKPOINTS = ".lock", "errors", "checkpoints"
LIGHTNING = "lightning"
"""What a trial's callbacks wrote. Nothing in it is ever opened unless `ckpt_path` names it."""


def is_record(folder: Path) -> bool:
    return (folder / EXPERIMENT).is_file() or (read_document(folder / MANIFEST).get("tool") == TOOL)


def read_document(path: Path) -> Json:
    """A JSON or YAML mapping; empty if the file is missing or damaged."""
    parse: Callable[[bytes], Any] = json.loads if path.suffix == ".json" else _parse_yaml
    try:
        document = parse(path.read_bytes())
    except (OSError, ValueError, yaml.YAMLError):
        return {}
    return document if isinstance(document, dict) else {}


def damaged(path: Path, remedy: str = "Restore it from a copy.") -> UserError:
    return UserError(f"{path} is missing or damaged. {remedy}")


def yaml_text(document: Json) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def _parse_yaml(text: bytes) -> Any:
    return yaml.load(text, yaml.CSafeLoader)


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True
