"""The members of `model=auto`: from the overrides that define each to its own config sections."""

import json
from copy import deepcopy
from functools import lru_cache

from omegaconf import OmegaConf

from wilt_exp.base.arrays import Json, Keys
from wilt_exp.base.documents import assigned, flattened, lookup
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import as_list
from wilt_exp.config.composer import Composer, as_plain
from wilt_exp.config.members import MEMBER_SECTIONS, member_entries
from wilt_exp.config.overrides import Change, parse, unknown_key
from wilt_exp.config.settings import section
from wilt_exp.config.trainer_keys import asks_for_nothing
from wilt_exp.config.unused import applicable, why_unused
from wilt_exp.models.auto.member import blaming_member

_MEMBERS = "model.members."


def with_member_sections(config: Json, composer: Composer) -> Json:
    """So a record holds every value of its members, whatever becomes of the defaults later."""
    for name, entry in member_entries(config).items():
        is_recorded = "alone" in entry
        if is_recorded and "overrides" not in entry:
            continue
        with blaming_member(name):
            if not is_recorded:
                _refuse_sections(entry)
            overrides = list(map(str, as_list(entry.get("overrides") or f"model={name}")))
            terms = {key: value for key, value in entry.items() if key != "overrides"}
            trainer = json.dumps(section(config, "trainer"))
            # A copy, or members with the same overrides would become aliases in a YAML file.
            sections = deepcopy(_sections(tuple(overrides), trainer, composer))
        config = assigned(config, f"{_MEMBERS}{name}", terms | {"alone": overrides} | sections)
    return config


def with_member_changes(config: Json, changes: Keys) -> Json:
    """A change to a section of a record's member also goes into the overrides that fit it alone."""
    for key, value in changes.items():
        if key.startswith(_MEMBERS):
            name, _, inner = key.removeprefix(_MEMBERS).partition(".")
            alone = lookup(config, f"{_MEMBERS}{name}.alone")
            if inner.partition(".")[0] in MEMBER_SECTIONS and isinstance(alone, list):
                others = [text for text in alone if text.lstrip("+").partition("=")[0] != inner]
                changed = [*others, str(Change("++", inner, value))]
                config = assigned(config, f"{_MEMBERS}{name}.alone", changed)
    return config


def _refuse_sections(entry: Json) -> None:
    """Those of the overrides would replace them."""
    given = flattened({name: entry[name] for name in MEMBER_SECTIONS if name in entry})
    if texts := [str(Change("", key, value)) for key, value in given.items()]:
        raise UserError(f"A member is set through its overrides. Put {texts[0]} into that list.")


@lru_cache(maxsize=256)
def _sections(overrides: tuple[str, ...], whole_trainer: str, composer: Composer) -> Json:
    """As the same overrides give them for a table of the user's. A study asks for every split."""
    axes = parse(overrides, composer.loader)
    for axis in axes:
        if axis.sweeps or axis.key.partition(".")[0] not in MEMBER_SECTIONS:
            raise UserError(
                f"{axis.text} cannot define a member. Give single values to keys of "
                f"{', '.join(MEMBER_SECTIONS)}."
            )
    groups = [axis.changes()[0] for axis in axes if axis.is_group]
    if not any(group.key == "model" for group in groups):
        raise UserError("Its overrides name no model. Add one, such as model=forest.")
    composed = composer.compose_member(groups)
    changes = [axis.changes()[0] for axis in axes if not axis.is_group]
    # The whole's threads reach a member when it is fitted, so that a rerun can change them.
    trainer = json.loads(whole_trainer) | {"threads": None} | composed.get("trainer", {})
    config, unused = applicable(composed | {"trainer": trainer}, changes)
    for change in changes:
        if change.key in unused:
            raise UserError(f"{change} {why_unused(change.key, config)}")
        if (changed := change.applied(config)) is None:
            raise unknown_key(change.key, config)
        config = changed
    # Lightning's unset keys would fill a record's config, once for each member.
    set_keys = {
        key: value
        for key, value in config["trainer"].items()
        if not asks_for_nothing(f"trainer.{key}", value)
    }
    config = config | {"trainer": set_keys}
    return _resolved({name: config[name] for name in MEMBER_SECTIONS if name in config})


def _resolved(sections: Json) -> Json:
    return (
        as_plain(OmegaConf.create(sections), resolve=True) if "${" in repr(sections) else sections
    )
