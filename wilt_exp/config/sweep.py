"""From overrides to arms: the configs of a sweep, as Hydra's own sweeper would give them."""

import itertools
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from omegaconf import OmegaConf

from wilt_exp.base.arrays import Json, Keys
from wilt_exp.base.documents import ABSENT, lookup, updated
from wilt_exp.base.errors import UserError
from wilt_exp.base.hydra_text import ARM, title
from wilt_exp.config.composer import Composer, Composition, as_plain, explained
from wilt_exp.config.credentials import without_credentials
from wilt_exp.config.default_model import implied_model
from wilt_exp.config.hydra_state import own_hydra_state
from wilt_exp.config.limits import check_interpolations
from wilt_exp.config.overrides import MOST_ARMS, Axis, Change, parse, unknown_key
from wilt_exp.config.portfolio import with_member_changes, with_member_sections
from wilt_exp.config.settings import Settings, check_settings, with_absolute_paths
from wilt_exp.config.trainer_keys import asks_for_nothing
from wilt_exp.config.unused import CHOOSING_KEYS, applicable, why_absent, why_unused
from wilt_exp.record.sweep import SWEEP, Sweep


class Template:
    """A composed config in which plain values can be set at almost no cost."""

    def __init__(
        self,
        raw: Json,
        composition: Composition,
        composer: Composer,
        implied: Sequence[Change] = (),
    ) -> None:
        """`implied` are the choices of groups that were made for the user."""
        self.raw, self.composition, self.composer = raw, composition, composer
        self.implied = implied
        self._mentioned = set(re.findall(r"\w+", " ".join(re.findall(r"\$\{.*?\}", repr(raw)))))
        self._resolved: dict[str, Json] = {}

    @property
    def study(self) -> str | None:
        """The option of the group, if the config has groups."""
        return self.composition.choices.get("study")

    def has(self, key: str) -> bool:
        return not why_unused(key, self.raw) and lookup(self.raw, key) is not ABSENT

    def configured(self, values: Keys) -> Json:
        """OmegaConf resolves again only for values that an interpolation might refer to."""
        early = {
            key: v for key, v in values.items() if self._mentioned.intersection(key.split("."))
        }
        if (key := repr(early)) not in self._resolved:
            self._resolved[key] = self._resolve(updated(self.raw, early))
        config = with_absolute_paths(updated(self._resolved[key], values))
        return with_member_sections(config, self.composer)

    def _resolve(self, raw: Json) -> Json:
        if not self._mentioned:
            return raw
        with own_hydra_state(self.composition.whole), explained():
            check_interpolations(raw)
            return as_plain(OmegaConf.create(raw), resolve=True)


@dataclass(frozen=True, eq=False)
class Arm:
    """One config of a sweep."""

    labels: Keys
    """The swept keys that apply to it, with its values."""
    template: Template
    values: Keys
    """Those that it sets in the template."""
    changes: Sequence[Change]
    """The overrides that give this arm alone."""

    @cached_property
    def config(self) -> Json:
        return self.configured({})

    @cached_property
    def settings(self) -> Settings:
        return check_settings(self.config)

    @property
    def name(self) -> str:
        return title(self.labels)

    def configured(self, changes: Keys) -> Json:
        config = self.template.configured(self.values | changes)
        typed = {own.key: own.value for own in self.changes if own.prefix != "~"}
        return with_member_changes(config, typed | changes)


def expand(
    composer: Composer, axes: Sequence[Axis], named: Mapping[str, Sequence[str]]
) -> list[Arm]:
    """The grid of `axes`, for each named list of overrides. An override that suits only some of
    the configs applies to those, and one that suits none is an error.
    """
    arms: dict[str, Arm] = {}
    for name, texts in named.items() or [("", ())]:
        own = parse(texts, composer.loader)
        _check_free([axis.key for axis in axes], [axis.key for axis in own])
        for arm in _grid(composer, latest([*own, *axes]), {ARM: name} if name else {}):
            if not _unused(own, [arm]):
                arms.setdefault(repr(arm.labels), arm)
    found = list(arms.values())
    if not found:
        raise UserError("This study's arms do not apply to this model. Choose another of either.")
    for axis in _unused(axes, found):
        if not all(asks_for_nothing(own.key, own.value) for own in axis.changes()):
            raise _inapplicable(axis, found[0])
    return [arm for first in found for arm in _recorded_sweep(first)]


def latest(axes: Sequence[Axis]) -> list[Axis]:
    """Of two overrides of one key, the later counts."""
    return list({axis.override.get_key_element(): axis for axis in axes}.values())


def _grid(composer: Composer, axes: Sequence[Axis], labels: Keys) -> Iterator[Arm]:
    choices = [axis.changes() for axis in axes]
    if math.prod(map(len, choices)) > MOST_ARMS:
        raise UserError(
            f"The sweep has over {MOST_ARMS:,} configs. Narrow it, or use study=search."
        )
    is_plain = [
        a.sweeps and not a.is_group and all(map(_is_plain, c))
        for a, c in zip(axes, choices, strict=True)
    ]
    templates: dict[tuple[int, ...], tuple[Template, set[int]]] = {}
    for picks in itertools.product(*(range(len(choice)) for choice in choices)):
        changes = [choice[pick] for choice, pick in zip(choices, picks, strict=True)]
        key = tuple(pick for pick, plain in zip(picks, is_plain, strict=True) if not plain)
        if key not in templates:
            templates[key] = _template(composer, axes, changes, is_plain)
        template, used = templates[key]
        places = sorted(used)
        yield Arm(
            labels | {changes[n].key: changes[n].value for n in places if axes[n].sweeps},
            template,
            {changes[n].key: changes[n].value for n in places if is_plain[n]},
            [*template.implied, *(changes[n] for n in places)],
        )


def _is_plain(change: Change) -> bool:
    if change.prefix or change.key in CHOOSING_KEYS:
        return False
    return not isinstance(change.value, dict) and "${" not in str(change.value)


def _template(
    composer: Composer, axes: Sequence[Axis], changes: Sequence[Change], is_plain: Sequence[bool]
) -> tuple[Template, set[int]]:
    """The config under all but the plain sweeps, and which of the changes apply to it."""
    used = {n for n, axis in enumerate(axes) if axis.is_group}
    groups = [changes[n] for n in sorted(used)]
    implied = implied_model(groups, axes, composer)
    composition = composer.compose([*implied, *groups])
    raw, ignored = applicable(composition.config, changes)
    for n, change in enumerate(changes):
        if change.key in ignored:
            used.discard(n)
        elif n not in used and (changed := change.applied(raw)) is not None:
            raw = raw if is_plain[n] else changed
            used.add(n)
    return Template(raw, composition, composer, implied), used


def _check_free(typed: Collection[str], varied: Collection[str]) -> None:
    for key in typed:
        if key in varied:
            raise UserError(
                f"This experiment's arms differ in {key}, so it cannot be set. Drop it."
            )


def _unused(axes: Sequence[Axis], arms: Sequence[Arm]) -> list[Axis]:
    used = {change.key for arm in arms for change in arm.changes}
    return [axis for axis in axes if axis.key not in used]


def _inapplicable(axis: Axis, arm: Arm) -> UserError:
    if reason := why_unused(axis.key, arm.config) or why_absent(axis.key):
        return UserError(f"{axis.text} {reason}")
    # The arm's own config has the sections of a portfolio's members too, which cannot be typed.
    return unknown_key(axis.key, arm.template.raw)


def _recorded_sweep(first: Arm) -> list[Arm]:
    """A record's `config.yaml` lists its arms."""
    if SWEEP not in first.template.raw:
        return [first]
    try:
        sweep = Sweep.from_config(first.config)
    except ValueError:
        raise UserError(f"The key {SWEEP} holds the arms of a record. Rename yours.") from None
    typed: Keys = {own.key: own.value for own in first.changes if own.prefix in ("", "++")}
    _check_free(typed, [key for arm in sweep.arms for key in arm.labels])
    composition, composer = first.template.composition, first.template.composer
    changes = (*first.changes, Change("~", SWEEP, None))
    # Unresolved, so that what a logger takes from the environment stays out of the next record too.
    logger = {key: own for key, own in first.template.raw.items() if key == "logger"}
    templates = (Template(config | logger, composition, composer) for config in sweep.configs)
    return [
        Arm(first.labels | arm.labels, template, typed, changes)
        for arm, template in zip(sweep.arms, templates, strict=True)
    ]


def stored_sweep(arms: Sequence[Arm]) -> Sweep:
    configs = [without_credentials(arm.config, arm.template.raw) for arm in arms]
    return Sweep.of([arm.labels for arm in arms], configs)
