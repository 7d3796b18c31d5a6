"""Where the data brings `model=auto`, a command that only suits a network means the shallow one."""

from collections.abc import Sequence

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import flattened, lookup
from wilt_exp.config.composer import Composer
from wilt_exp.config.overrides import Axis, Change, parse
from wilt_exp.config.settings import family_of
from wilt_exp.config.sweep import latest

_SHALLOW = Change("", "model", "shallow")
_DATA_WITHOUT_A_MODEL = Change("", "data", "wilt_derived")
_STUDIES_OF_ONE_MODEL = ("growing_neurons", "search")


def with_implied_model(axes: Sequence[Axis], composer: Composer) -> list[Axis]:
    if any(axis.key == "model" for axis in axes):
        return list(axes)
    groups = [axis for axis in latest(axes) if axis.is_group]
    first = [axis.changes()[0] for axis in groups]
    # In a sweep of data or overlays, any of them may be the one that brings the portfolio.
    choices = [
        [*first[:n], own, *first[n + 1 :]] for n, a in enumerate(groups) for own in a.changes()
    ]
    implies = any(_implies_network(own, axes, composer) for own in choices or [first])
    return [*parse([str(_SHALLOW)], composer.loader), *axes] if implies else list(axes)


def _implies_network(groups: list[Change], axes: Sequence[Axis], composer: Composer) -> bool:
    composition = composer.compose(groups)
    if composition.choices.get("model") != "auto":
        return False
    if not _is_for_a_network(composition.config, axes, composer):
        return False
    others = [group for group in groups if group.key != "data"]
    return composer.compose([_DATA_WITHOUT_A_MODEL, *others]).choices["model"] != "auto"


def _is_for_a_network(config: Json, axes: Sequence[Axis], composer: Composer) -> bool:
    """By what is typed, and by what an overlay or a study has changed in the config."""
    if lookup(config, "study.kind") in _STUDIES_OF_ONE_MODEL:
        return True
    plain = flattened(composer.compose_without_hydra([Change("", "data", "file")]))
    keys = {key for key, value in flattened(config).items() if value != plain.get(key)}
    keys |= {axis.key for axis in axes}
    network = composer.compose_without_hydra([_SHALLOW])
    own = {f"{name}.{key}" for name in ("model", "loss") for key in network[name]}
    own = own - plain.keys() | set(family_of(config).capabilities.unused_keys)
    return any(key in own or key.partition(".")[0] in own - {"loss"} for key in keys)
