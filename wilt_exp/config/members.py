"""`model.members`, checked into the typed members of a portfolio."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import assigned, lookup
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import check_section
from wilt_exp.models.auto.member import Member, Terms, blaming_member

if TYPE_CHECKING:
    from wilt_exp.config.settings import Settings

PORTFOLIO_KEYS = ("model.effort", "model.members")
MEMBER_SECTIONS = ("model", "features", "loss", "optimizer", "trainer")


def is_portfolio(config: Json) -> bool:
    return bool(lookup(config, "model.family") == "auto")


def member_entries(config: Json) -> dict[str, Json]:
    """By name; none unless the model is a portfolio. One that is null is switched off."""
    if not is_portfolio(config):
        return {}
    entries = config["model"].get("members") or {}
    if not isinstance(entries, dict):
        raise UserError(f"model.members must be a section with one for each name; got {entries}.")
    for name, entry in entries.items():
        if not (isinstance(entry, dict | None) and str(name).replace("-", "_").isidentifier()):
            raise UserError(
                f"model.members.{name} must have a plain name and be a section, such as "
                f"{{overrides: [model=forest]}}, or null; got {entry!r}."
            )
    return {name: entry for name, entry in entries.items() if entry is not None}


def checked_members(config: Json, check: Callable[[Json], "Settings"]) -> tuple[Member, ...]:
    """`check` turns a whole config into settings."""
    members = []
    for name, entry in member_entries(config).items():
        terms = {key: value for key, value in entry.items() if key not in MEMBER_SECTIONS}
        own = config | {section: entry.get(section) for section in MEMBER_SECTIONS}
        if lookup(config, "features.clip") is False:
            own = assigned(own, "features.clip", False)
        with blaming_member(name):
            if is_portfolio(own):
                raise UserError("A portfolio cannot be a member. List its members instead.")
            settings = _one_fit(check(own))
        members.append(
            Member(
                name=name,
                terms=check_section(Terms, terms, f"model.members.{name}"),
                features=settings.features,
                model=settings.model,
                loss=settings.loss,
                optimizer=settings.optimizer,
                trainer=settings.trainer,
                code=tuple(path for _, path in settings.targets),
            )
        )
    return tuple(members)


def _one_fit(settings: "Settings") -> "Settings":
    model = settings.model
    if getattr(model, "hidden", None) == "auto" or list(model.trials(0)) != [{}]:
        raise UserError("A member is one fit, and this is several. Make each a member of its own.")
    return settings
