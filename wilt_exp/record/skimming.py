"""Reading a record's configs fast enough to list a thousand records in a second."""

import re
from functools import lru_cache
from typing import Any

import yaml

from wilt_exp.base.arrays import Json
from wilt_exp.record import files
from wilt_exp.record.record import Record
from wilt_exp.record.sweep import SWEEP, StoredArm, Sweep

_SECTION_START = re.compile(r"\n(?=\w)")
_ARM_START = re.compile(r"\n(?=- )")


def skimmed_sweep(record: Record) -> Sweep:
    """Unchecked, and not to be changed: records may share its parts."""
    try:
        stored = files.read_document(record.path / files.EXPERIMENT).get(SWEEP)
        config = stored["first"] | {SWEEP: stored["arms"]} if stored else _config(record)
        arms = [StoredArm(**arm) for arm in config.pop(SWEEP, ())]
    except (OSError, ValueError, TypeError, KeyError, yaml.YAMLError):
        return record.store.experiment.sweep
    return Sweep(config, arms or [StoredArm({}, {})])


def _config(record: Record) -> Json:
    """YAML takes a millisecond a config, but records have most of their sections in common."""
    config: Json = {}
    for section in _SECTION_START.split((record.path / files.CONFIG).read_text("utf-8")):
        if section.startswith(f"{SWEEP}:\n"):
            config[SWEEP] = [_parsed(arm)[0] for arm in _ARM_START.split(section)[1:]]
        else:
            config |= _parsed(section)
    return config


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Any:
    # With the line break that splitting took: it is part of a block of text.
    return yaml.load(text + "\n", yaml.CSafeLoader)
