"""Refusing keys of the user's own, such as `+lr=0.1`, that nothing reads."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import ABSENT, flattened, is_within, lookup, updated
from wilt_exp.base.errors import UserError
from wilt_exp.base.source_files import SourceFile
from wilt_exp.config.composer import CONF
from wilt_exp.config.limits import references
from wilt_exp.config.optuna_sweeper import OPTIMIZED_METRIC
from wilt_exp.config.overrides import Axis, similar_key
from wilt_exp.config.request import Request
from wilt_exp.config.settings import is_for_whole_experiment
from wilt_exp.config.sweep import Arm
from wilt_exp.record.files import read_document
from wilt_exp.record.sweep import SWEEP

_LISTED_KEYS = 8
_FOR_REFERENCE = "study.hidden"
"""It is ours, and yet acts only through an interpolation."""


@dataclass(frozen=True, kw_only=True)
class OwnKeys:
    request: Request
    arms: Sequence[Arm]
    study_code: Sequence[SourceFile]
    """A study and Hydra's callbacks are the user's only code that is given the config."""

    def check_typed(self, axes: Iterable[Axis]) -> None:
        """A typed key must reach a setting of this very command, and a swept one a fit."""
        for axis in axes:
            if axis.is_group or axis.removes or not self._is_own(axis.key):
                continue
            if axis.sweeps and not self._is_read(axis.key, _is_fitted, self.study_code):
                raise self._refusal([axis.key], "No fit reads {}, so all would be the same.")
            keys = flattened({axis.key: axis.override.value()})
            if unread := [key for key in keys if not self._is_read(key, _is_ours, self._code)]:
                raise self._refusal(unread, "Nothing reads {}.")

    def check_files(self, stored: Json) -> None:
        """A file serves many commands, so a key in it may be read by any other file.

        `stored` is the config of the record that is resumed, whose keys stay legal.
        """
        compositions = {arm.template.composition for arm in self.arms}
        # A config without groups is a record's. It is resolved, and so has lost its references.
        keys = {
            key for own in compositions if "study" in own.choices for key in flattened(own.config)
        }
        unread = [
            key
            for key in sorted(filter(self._is_own, keys - {_FOR_REFERENCE}))
            if lookup(stored, key) is ABSENT
            and any(lookup(config, key) is not ABSENT for config in self._configs)
            and not self._is_read(key, _is_ours, self._code)
            and not any(_overlap(key, name) for name in self._named_in_files)
        ]
        if unread:
            raise self._refusal(unread, "Nothing reads {} of your config files.")

    @cached_property
    def _configs(self) -> list[Json]:
        """With their interpolations: one for the arms that differ only in plain values."""
        arms = {arm.template: arm for arm in self.arms}.values()
        return [updated(arm.template.raw, arm.values) for arm in arms]

    @cached_property
    def _code(self) -> list[SourceFile]:
        return [*self.study_code, *self.request.job.callback_code]

    @cached_property
    def _named_in_files(self) -> set[str]:
        """The keys that an interpolation refers to, or that have a YAML anchor."""
        folders = filter(None, [CONF, self.request.composer.sources.config_dir])
        text = "\n".join(_text(path) for folder in folders for path in folder.rglob("*.yaml"))
        interpolations = re.findall(r"\$\{.*\}", text)
        anchors = re.findall(r"^([\w-]+):\s+&", text, re.MULTILINE)
        return {*anchors, *(name for own in interpolations for name in references("", own))}

    def _is_own(self, key: str) -> bool:
        if key == OPTIMIZED_METRIC:
            return not self.request.first.has_optuna
        return key == _FOR_REFERENCE or not _is_ours(key)

    def _is_read(self, key: str, counts: Callable[[str], bool], code: Sequence[SourceFile]) -> bool:
        name = re.escape(key.partition(".")[0])
        if any(re.search(rf"""["'.]{name}\b""", file.text) for file in code):
            return True
        hydra = self.request.first.hydra_section
        reached = (_reached(config | hydra, counts) for config in self._configs)
        return any(_overlap(key, name) for names in reached for name in names)

    def _refusal(self, keys: Sequence[str], cause: str) -> UserError:
        listed = ", ".join(keys[:_LISTED_KEYS]) + (", ..." if len(keys) > _LISTED_KEYS else "")
        config = {name: own for name, own in self._configs[0].items() if _is_ours(name)}
        return UserError(
            f"{cause.format(listed)}{similar_key(keys[0], config)} A key of your own counts only "
            f"where a setting refers to it, as in KEY='${{{keys[0]}}}'. To label a run, use tags "
            "or note."
        )


def is_unfitted(key: str, config: Json) -> bool:
    """Whether this is a key of the user's own that no fit reads. `config` is not resolved."""
    return not (_is_ours(key) or reaches_a_fit(key, config))


def reaches_a_fit(key: str, config: Json) -> bool:
    """Through an interpolation."""
    return any(_overlap(key, own) for own in _reached(config, _is_fitted))


def _is_ours(key: str) -> bool:
    return key.partition(".")[0] in _our_names()


def _is_fitted(key: str) -> bool:
    return _is_ours(key) and not is_for_whole_experiment(key)


@cache
def _our_names() -> set[str]:
    groups = (path.name for path in CONF.iterdir() if path.is_dir())
    return {*read_document(CONF / "config.yaml"), *groups, SWEEP} - {"defaults"}


def _reached(config: Json, counts: Callable[[str], bool]) -> set[str]:
    """The keys that those which count refer to, directly or through others."""
    referring = {key: set(references(key, text)) for key, text in _interpolations(config, "")}
    reached: set[str] = set()
    found = {key for key in referring if counts(key)}
    while found:
        reached.update(*(referring.pop(key) for key in found))
        found = {key for key in referring if any(_overlap(key, name) for name in reached)}
    return reached


def _interpolations(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for place, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _interpolations(item, f"{key}.{place}".lstrip("."))
    elif "${" in str(value):
        yield key, str(value)


def _overlap(one: str, other: str) -> bool:
    return is_within(one, other) or is_within(other, one)


def _text(path: Path) -> str:
    return path.read_text(errors="replace") if path.is_file() else ""
