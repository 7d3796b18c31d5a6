"""The command that fits one trial of an experiment by itself, without its study."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from wilt_exp.base.arrays import Keys
from wilt_exp.base.documents import ABSENT, flattened
from wilt_exp.config.composer import Composer
from wilt_exp.config.overrides import Change, parse
from wilt_exp.config.settings import is_for_whole_experiment
from wilt_exp.config.sweep import Arm, Template, expand
from wilt_exp.record.commands import train_command

_NO_STUDY = Change("", "study", "none")


@dataclass(frozen=True)
class CommandsAlone:
    flags: Sequence[str]
    untyped: dict[Template, Keys]
    """The values that an arm's overrides give without the study, which may bring its own."""
    with_overlay: set[Template]
    """Those whose study comes from an overlay, and so must be switched off."""

    @classmethod
    def of(cls, arms: Sequence[Arm], composer: Composer) -> Self:
        """A config without groups, such as a record's, gets none: its study cannot be left out."""
        untyped, with_overlay = {}, set()
        for template, arm in {arm.template: arm for arm in arms}.items():
            own, config = _own_changes(arm), arm.config
            if template.study is None:
                continue
            if template.study != _NO_STUDY.value:
                groups = [change for change in own if composer.options(change.key)]
                if composer.compose(groups).choices["study"] != _NO_STUDY.value:
                    with_overlay.add(template)
                    own.append(_NO_STUDY)
                config = expand(composer, parse(list(map(str, own)), composer.loader), {})[0].config
            untyped[template] = flattened(config)
        return cls(composer.sources.flags, untyped, with_overlay)

    def command(self, arm: Arm, changes: Keys) -> str | None:
        if arm.template not in self.untyped:
            return None
        own = [*_own_changes(arm), *([_NO_STUDY] if arm.template in self.with_overlay else [])]
        given = self.untyped[arm.template] | arm.values
        further = [
            Change("" if key in given else "++", key, value)
            for key, value in flattened(arm.configured(changes)).items()
            if given.get(key, ABSENT) != value and not is_for_whole_experiment(key)
        ]
        final = {change.key: str(change) for change in (*own, *further)}
        return train_command([*self.flags, *final.values()])

    def with_model(self, arm: Arm, overrides: Sequence[str]) -> str:
        """The arm's command, with these overrides in the place of its model's."""
        if arm.template not in self.untyped:
            # A record's config has no groups, so only the user knows the rest of the command.
            return f"... {shlex.join(overrides)}"
        own = [change for change in _own_changes(arm) if change.key.partition(".")[0] != "model"]
        own += [_NO_STUDY] if arm.template in self.with_overlay else []
        return train_command([*self.flags, *map(str, own), *overrides])


def _own_changes(arm: Arm) -> list[Change]:
    return [change for change in arm.changes if not is_for_whole_experiment(change.key)]
