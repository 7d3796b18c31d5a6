"""The members of `model=auto`: from the overrides that define each to its own config sections."""

from omegaconf import OmegaConf

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import assigned
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import as_list
from wilt_exp.config.composer import Composer, as_plain
from wilt_exp.config.members import MEMBER_SECTIONS, blaming_member, member_entries
from wilt_exp.config.overrides import parse, unknown_key
from wilt_exp.config.trainer_keys import asks_for_nothing
from wilt_exp.config.unused import applicable, why_unused


def with_member_sections(config: Json, composer: Composer) -> Json:
    """So a record holds every value of its members, whatever becomes of the defaults later."""
    for name, entry in member_entries(config).items():
        if "overrides" in entry or "model" not in entry:
            with blaming_member(name):
                overrides = list(map(str, as_list(entry.get("overrides") or f"model={name}")))
                terms = {key: value for key, value in entry.items() if key != "overrides"}
                expanded = (
                    terms | {"alone": overrides} | _sections(overrides, config["trainer"], composer)
                )
            config = assigned(config, f"model.members.{name}", expanded)
    return config


def _sections(overrides: list[str], trainer: Json, composer: Composer) -> Json:
    """As the same overrides give them for a table of the user's. `trainer` is that of the whole."""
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
    config, unused = applicable(
        composed | {"trainer": trainer | composed.get("trainer", {})}, changes
    )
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
