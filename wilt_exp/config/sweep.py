"""From overrides to arms: the configs of a sweep, as Hydra's own sweeper would give them."""

import itertools
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from omegaconf import OmegaConf

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import ABSENT, lookup, updated
from wilt_exp.base.errors import UserError
from wilt_exp.config.composer import Composer, as_plain, explained
from wilt_exp.config.overrides import MOST_ARMS, Axis, Change, hydra_text, parse, unknown_key
from wilt_exp.config.settings import Settings, check_settings, family_of, with_absolute_paths

_NETWORK_GROUPS = ("loss", "optimizer")
_NETWORK_KEYS = (*_NETWORK_GROUPS, "trainer.max_epochs", "trainer.patience", "trainer.batch_size")


class Template:
    """A composed config in which plain values can be set at almost no cost."""

    def __init__(self, raw: Json) -> None:
        self.raw = raw
        self._mentioned = set(re.findall(r"\w+", " ".join(re.findall(r"\$\{.*?\}", repr(raw)))))
        self._resolved: dict[str, Json] = {}

    def has(self, key: str) -> bool:
        for_networks = key in _NETWORK_KEYS and not family_of(self.raw).has_epochs
        return not for_networks and lookup(self.raw, key) is not ABSENT

    def configured(self, values: Mapping[str, Any]) -> Json:
        """OmegaConf resolves again only for values that an interpolation might refer to."""
        early = {
            key: v for key, v in values.items() if self._mentioned.intersection(key.split("."))
        }
        if (key := repr(early)) not in self._resolved:
            with explained():
                unresolved = OmegaConf.create(updated(self.raw, early))
            self._resolved[key] = as_plain(unresolved, resolve=True)
        return with_absolute_paths(updated(self._resolved[key], values))


@dataclass(frozen=True, eq=False)
class Arm:
    """One config of a sweep."""

    labels: Json
    """The swept keys that apply to it, with its values."""
    config: Json
    changes: Sequence[Change]
    """The overrides that give this arm alone."""
    template: Template

    @cached_property
    def settings(self) -> Settings:
        return check_settings(self.config)

    @property
    def name(self) -> str:
        return title(self.labels)


def title(labels: Json) -> str:
    return " ".join(v if k == "arm" else f"{k}={hydra_text(v)}" for k, v in labels.items())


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
        for arm in _grid(composer, latest([*own, *axes]), {"arm": name} if name else {}):
            if not _unused(own, [arm]):
                arms.setdefault(repr(arm.labels), arm)
    found = list(arms.values())
    if not found:
        raise UserError("This study's arms do not apply to this model. Choose another of either.")
    for axis in _unused(axes, found):
        raise _inapplicable(axis, found[0].config)
    return [arm for first in found for arm in _recorded_sweep(first)]


def latest(axes: Sequence[Axis]) -> list[Axis]:
    """Of two overrides of one key, the later counts."""
    return list({axis.override.get_key_element(): axis for axis in axes}.values())


def _grid(composer: Composer, axes: Sequence[Axis], labels: Json) -> Iterator[Arm]:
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
            template.configured({changes[n].key: changes[n].value for n in places if is_plain[n]}),
            [changes[n] for n in places],
            template,
        )


def _is_plain(change: Change) -> bool:
    return (
        not change.prefix and not isinstance(change.value, dict) and "${" not in str(change.value)
    )


def _template(
    composer: Composer, axes: Sequence[Axis], changes: Sequence[Change], is_plain: Sequence[bool]
) -> tuple[Template, set[int]]:
    """The config under all but the plain sweeps, and which of the changes apply to it."""
    used = {n for n, axis in enumerate(axes) if axis.is_group}
    raw = composer.compose([changes[n] for n in sorted(used)])[1]
    ignored: tuple[str, ...] = ()
    if not family_of(raw).has_epochs:
        raw = raw | {"optimizer": None, "loss": {"weights": raw["loss"]["weights"]}}
        ignored = _NETWORK_KEYS
    for n, change in enumerate(changes):
        if change.key in ignored:
            used.discard(n)
        elif n not in used and (changed := change.applied(raw)) is not None:
            raw = raw if is_plain[n] else changed
            used.add(n)
    return Template(raw), used


def _check_free(typed: Collection[str], varied: Collection[str]) -> None:
    for key in typed:
        if key in varied:
            raise UserError(
                f"This experiment's arms differ in {key}, so it cannot be set. Drop it."
            )


def _unused(axes: Sequence[Axis], arms: Sequence[Arm]) -> list[Axis]:
    used = {change.key for arm in arms for change in arm.changes}
    return [axis for axis in axes if axis.key not in used]


def _inapplicable(axis: Axis, config: Json) -> UserError:
    if axis.key in _NETWORK_KEYS or (axis.key.startswith("optimizer.") and not config["optimizer"]):
        family = config["model"]["family"]
        return UserError(f"{axis.text} is for networks, not for model={family}. Drop it.")
    return unknown_key(axis.key, config)


def _recorded_sweep(first: Arm) -> list[Arm]:
    """A record's `config.yaml` lists its arms under `sweep`."""
    if "sweep" not in first.config:
        return [first]
    shared = {key: value for key, value in first.config.items() if key != "sweep"}
    typed = {change.key: change.value for change in first.changes if not change.prefix}
    _check_free(typed, [key for arm in first.config["sweep"] for key in arm["labels"]])
    configs = (updated(shared | arm["sections"], typed) for arm in first.config["sweep"])
    return [
        Arm(
            first.labels | arm["labels"],
            config,
            (*first.changes, Change("~", "sweep", None)),
            Template(config),
        )
        for arm, config in zip(first.config["sweep"], configs, strict=True)
    ]


def recorded_config(arms: Sequence[Arm]) -> Json:
    first = arms[0].config
    sweep = [
        {
            "labels": arm.labels,
            "sections": {k: v for k, v in arm.config.items() if k not in first or first[k] != v},
        }
        for arm in arms
    ]
    return first | {"out": None} | ({"sweep": sweep} if arms[0].labels or len(arms) > 1 else {})
