"""Where the data brings `model=auto`, a command that only suits a network means the shallow one."""

from collections.abc import Iterator, Sequence

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import flattened, lookup
from wilt_exp.config.composer import Composer
from wilt_exp.config.overrides import Axis, Change, parse
from wilt_exp.config.settings import family_of
from wilt_exp.config.sweep import latest

_DATA_WITHOUT_A_MODEL = Change("", "data", "wilt_derived")
_STUDIES_THAT_TUNE = ("growing_neurons", "search")
_LEFT_TO_THE_MODEL = (None, "auto")


def with_implied_model(axes: Sequence[Axis], composer: Composer) -> list[Axis]:
    names_a_model = any(axis.key == "model" for axis in axes)
    if names_a_model or not any(_means_network(own, axes, composer) for own in _choices(axes)):
        return list(axes)
    return [*parse(["model=shallow"], composer.loader), *axes]


def _choices(axes: Sequence[Axis]) -> Iterator[list[Change]]:
    """Of groups: the first, and one for each further value of a swept group."""
    values = [axis.changes() for axis in latest(axes) if axis.is_group]
    first = [own[0] for own in values]
    yield first
    for place, own in enumerate(values):
        yield from ([*first[:place], value, *first[place + 1 :]] for value in own[1:])


def _means_network(groups: list[Change], axes: Sequence[Axis], composer: Composer) -> bool:
    composition = composer.compose(groups)
    if composition.choices.get("model") != "auto":
        return False
    if not _suits_only_a_network(composition.config, axes, composer):
        return False
    # An overlay may have named the portfolio, and then it stays.
    others = [group for group in groups if group.key != "data"]
    return composer.compose([_DATA_WITHOUT_A_MODEL, *others]).choices["model"] != "auto"


def _suits_only_a_network(config: Json, axes: Sequence[Axis], composer: Composer) -> bool:
    """By what is typed, and by what an overlay or a study has set."""
    if lookup(config, "study.kind") in _STUDIES_THAT_TUNE:
        return True
    keys = {key for key, value in flattened(config).items() if value not in _LEFT_TO_THE_MODEL}
    keys |= {f"model.{key}" for key in config["model"]} | {axis.key for axis in axes}
    network = flattened(composer.compose_member([])).keys() - {"model.family", "loss.weights"}
    own = {key for key in network if not key.startswith("features.")}
    own |= set(family_of(config).capabilities.unused_keys)
    return any(key in own or key.partition(".")[0] in own - {"loss"} for key in keys)
