"""The config of a `Classifier`: one arm of `data=file`, without test rows."""

import re
from functools import lru_cache
from pathlib import Path

from wilt_exp.base.errors import UserError
from wilt_exp.config.composer import Sources
from wilt_exp.config.given import Overrides, override_texts, table_defaults
from wilt_exp.config.overrides import parse
from wilt_exp.config.settings import is_for_whole_experiment
from wilt_exp.config.sweep import Arm
from wilt_exp.data.file import File
from wilt_exp.experiments.design import design

_WITHOUT_TEST_ROWS = ("split.test=0", "split.folds=null", "split.fold=null", "split.val=null")
_READING_KEYS = ("positive", "categorical", "missing", "fill_values", "letter_case", "decimal")
_TEST_KEYS = ("split.test", "split.folds", "split.fold")
_LOOKS_OUTSIDE = re.compile(r"\$\{|_target_|family")
"""An override that can read the environment, or the user's code."""


def single_arm(given: Overrides, config_dir: Path | str | None) -> Arm:
    overrides = tuple(override_texts(given))
    # Composing takes longer than a small fit, but the user's files may change between two fits.
    if config_dir is not None or any(map(_LOOKS_OUTSIDE.search, overrides)):
        return _composed(overrides, config_dir)
    return _remembered(overrides, None)


def _composed(overrides: tuple[str, ...], config_dir: Path | str | None) -> Arm:
    for axis in parse(overrides):
        if reason := _refusal(axis.key):
            raise UserError(f"{axis.text} does not apply to a Classifier, {reason}.")
    sources = Sources(None if config_dir is None else Path(config_dir))
    defaults = [*table_defaults(sources), *_WITHOUT_TEST_ROWS]
    designed = design([*defaults, *overrides], sources, multirun=True)
    if len(designed.arms) > 1 or designed.study.kind != "grid":
        raise UserError(
            "A Classifier fits one model, and these settings are a sweep or a study. Use "
            "GridSearchCV, or wilt_exp.run(..., data=frame)."
        )
    if not isinstance(designed.arms[0].settings.data, File):
        raise UserError("A Classifier needs a config for tables, as that of data=file.")
    return designed.arms[0]


_remembered = lru_cache(maxsize=64)(_composed)


def _refusal(key: str) -> str | None:
    section, _, name = key.partition(".")
    if section == "data" and name not in _READING_KEYS:
        return "which learns y from all columns of X. Select them first, and give groups to fit"
    if key in _TEST_KEYS:
        return "which holds out no test rows. Use cross_val_score"
    if is_for_whole_experiment(key.partition("/")[0]):
        return "which runs no study and keeps no record. Use wilt_exp.run(..., data=frame)"
    return None
