"""Where the data brings `model=auto`, a command that only suits a network means the shallow one."""

from collections.abc import Collection, Sequence

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import flattened, lookup
from wilt_exp.config.composer import Composer
from wilt_exp.config.members import PORTFOLIO_KEYS
from wilt_exp.config.overrides import Axis, Change
from wilt_exp.config.settings import family_of
from wilt_exp.config.trainer_keys import asks_for_nothing

_DATA_WITHOUT_A_MODEL = Change("", "data", "wilt_derived")
_STUDIES_THAT_TUNE = ("growing_neurons", "search")
_LEFT_TO_THE_MODEL: tuple[object, ...] = (None, "auto", {})


def implied_model(
    groups: Sequence[Change], axes: Sequence[Axis], composer: Composer
) -> list[Change]:
    """`model=shallow` or nothing, for these choices of groups. `axes` are all that is typed."""
    keys = [
        axis.key
        for axis in axes
        if axis.sweeps or not asks_for_nothing(axis.key, axis.override.value())
    ]
    composition = composer.compose(groups)
    if "model" in keys or composition.choices.get("model") != "auto":
        return []
    if any(key.startswith(PORTFOLIO_KEYS) for key in keys):
        return []
    if not _suits_only_a_network(composition.config, keys, composer):
        return []
    # An overlay may have named the portfolio, and then it stays.
    others = [group for group in groups if group.key != "data"]
    is_named = composer.compose([_DATA_WITHOUT_A_MODEL, *others]).choices["model"] == "auto"
    return [] if is_named else [Change("", "model", "shallow")]


def first_groups(axes: Sequence[Axis], composer: Composer) -> list[Change]:
    """The first choice of each typed group, after the model that they imply."""
    groups = [axis.changes()[0] for axis in axes if axis.is_group and not axis.is_hydra]
    return [*implied_model(groups, axes, composer), *groups]


def _suits_only_a_network(config: Json, typed: Collection[str], composer: Composer) -> bool:
    """By what is typed, and by what an overlay or a study has set."""
    if lookup(config, "study.kind") in _STUDIES_THAT_TUNE:
        return True
    keys = {
        key
        for key, value in flattened(config).items()
        if not (value in _LEFT_TO_THE_MODEL or asks_for_nothing(key, value))
    }
    keys |= {f"model.{key}" for key in config["model"]} | set(typed)
    network = flattened(composer.compose_member([])).keys() - {"model.family", "loss.weights"}
    own = {key for key in network if not key.startswith("features.")}
    own |= set(family_of(config).capabilities.unused_keys)
    return any(key in own or key.partition(".")[0] in own - {"loss"} for key in keys)
