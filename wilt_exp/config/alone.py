"""The command that fits one trial of an experiment by itself, without its study."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from wilt_exp.base.arrays import Keys
from wilt_exp.base.documents import ABSENT, flattened, lookup, updated
from wilt_exp.config.composer import Composer
from wilt_exp.config.idle_keys import Case, why_idle
from wilt_exp.config.members import PORTFOLIO_KEYS
from wilt_exp.config.overrides import Change, parse
from wilt_exp.config.own_keys import is_unfitted, reaches_a_fit
from wilt_exp.config.settings import check_settings, is_for_whole_experiment
from wilt_exp.config.sweep import Arm, Template, expand
from wilt_exp.data.dataset import Dataset
from wilt_exp.record.commands import train_command

_NO_STUDY = Change("", "study", "none")
_ANOTHER_MODEL = Change("", "model", "tree")
_KEYS_OF_ANY_STUDY = ("kind", "metric", "hidden")


@dataclass(frozen=True)
class CommandsAlone:
    flags: Sequence[str]
    untyped: dict[Template, Keys]
    """The values that an arm's overrides give without the study, which may bring its own."""
    switching_off: dict[Template, list[Change]]
    """The overrides that take back a study, and its keys, which an overlay brings."""

    @classmethod
    def of(cls, arms: Sequence[Arm], composer: Composer) -> Self:
        """A config without groups, such as a record's, gets none: its study cannot be left out."""
        untyped, switching_off = {}, {}
        for template, arm in {arm.template: arm for arm in arms}.items():
            own, config = _own_changes(arm), arm.config
            if template.study is None:
                continue
            if template.study != _NO_STUDY.value:
                switching_off[template] = _switching_off(own, composer)
                own += switching_off[template]
                config = expand(composer, parse(list(map(str, own)), composer.loader), {})[0].config
            untyped[template] = flattened(config)
        return cls(composer.sources.flags, untyped, switching_off)

    def command(self, arm: Arm, changes: Keys, dataset: Dataset) -> str | None:
        """Keys that served only the study, such as its range of sizes, would be refused."""
        if arm.template not in self.untyped:
            return None
        own = [*_own_changes(arm), *self.switching_off.get(arm.template, [])]
        given, config = self.untyped[arm.template] | arm.values, arm.configured(changes)
        further = [
            Change("" if key in given else "++", key, value)
            for key, value in flattened(config).items()
            if given.get(key, ABSENT) != value and not is_for_whole_experiment(key)
        ]
        final = {change.key: change for change in (*own, *further)}
        case = Case(check_settings(config), dataset)
        raw = updated(arm.template.raw, arm.values | {own.key: own.value for own in further})
        idle = [key for key in final if why_idle(key, [case]) and not reaches_a_fit(key, raw)]
        raw = updated(raw, dict.fromkeys(idle))
        groups = arm.template.composition.choices
        needed = (
            key for key in final if key in groups or not (key in idle or is_unfitted(key, raw))
        )
        texts = [str(final[key]) for key in needed]
        return train_command([*self.flags, *texts])

    def with_model(self, arm: Arm, overrides: Sequence[str]) -> str:
        """The arm's command, with these overrides in the place of its model's."""
        if arm.template not in self.untyped:
            # A record's config has no groups, so only the user knows the rest of the command.
            return f"... {shlex.join(overrides)}"
        own = [change for change in _own_changes(arm) if change.key.partition(".")[0] != "model"]
        own += self.switching_off.get(arm.template, [])
        own += _without_portfolio(own, arm.template.composer)
        if any(change.key == "loss.weights" for change in own):
            # The whole's class weights apply to every member.
            overrides = [text for text in overrides if text != "loss.weights=none"]
        return train_command([*self.flags, *map(str, own), *overrides])


def _switching_off(changes: Sequence[Change], composer: Composer) -> list[Change]:
    groups = [change for change in changes if composer.options(change.key)]
    composition, off = composer.compose(groups), []
    if composition.choices["study"] != _NO_STUDY.value or composition.has_optuna:
        composition, off = composer.compose([*groups, _NO_STUDY]), [_NO_STUDY]
    left = (key for key in composition.config["study"] if key not in _KEYS_OF_ANY_STUDY)
    return [*off, *(Change("~", f"study.{key}", None) for key in left)]


def _without_portfolio(changes: Sequence[Change], composer: Composer) -> list[Change]:
    """The overrides that take back an overlay's keys of `model=auto`, which no other model has."""
    if not composer.sources.config_dir:
        return []
    groups = [change for change in changes if composer.options(change.key)]
    config = composer.compose([*groups, _ANOTHER_MODEL]).config
    return [Change("~", key, None) for key in PORTFOLIO_KEYS if lookup(config, key) is not ABSENT]


def _own_changes(arm: Arm) -> list[Change]:
    return [change for change in arm.changes if not is_for_whole_experiment(change.key)]
