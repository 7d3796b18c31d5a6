"""Whether a command may go on in a record: it must hold all that is there, and contradict none."""

import hashlib
import json
from collections.abc import Sequence

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import ABSENT, flattened, lookup
from wilt_exp.base.errors import UserError
from wilt_exp.base.hydra_text import hydra_text
from wilt_exp.base.sections import Section
from wilt_exp.config.settings import check_settings, is_for_whole_experiment
from wilt_exp.config.sweep import Arm
from wilt_exp.experiments.plan import Plan
from wilt_exp.experiments.preparation import Preparer
from wilt_exp.experiments.study import Study
from wilt_exp.record.files import CODE
from wilt_exp.record.results import Result
from wilt_exp.record.store import Store

_LISTED_VALUES = 4


class Conflict(Exception):
    """What keeps a command from going on in a record."""


class OtherSettings(Conflict):
    """The command gives another config than the record's."""


def data_hash(arms: Sequence[Arm], preparer: Preparer) -> str:
    digests = list(dict.fromkeys(preparer.dataset(arm.settings.data).digest for arm in arms))
    return (
        digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
    )


def continuing_arms(store: Store, plan: Plan, study: Study) -> list[Arm]:
    """For each arm of the record, the command's arm that goes on with it. Raises `Conflict`."""
    recorded = store.experiment.sweep.configs
    fitted = [own for own in store.batches.results.values() if own.selected]
    if _holds_all(plan, fitted) and not _study_differences(recorded[0], plan.arms[0], study):
        return list(plan.arms)
    arms = _matched(recorded, plan.arms, study)
    if not study.grows and arms != list(plan.arms):
        raise Conflict(f"study={study.kind} cannot take further arms, or another order of them")
    if store.experiment.data_hash != data_hash(arms, plan.preparer):
        raise Conflict("its data has other content, or its columns are now taken in another way")
    if len(arms) == 1 < len(plan.arms) and _settled_on_no_validation(arms[0], fitted):
        raise Conflict(
            "with split.val=null its one config had no validation rows, which a sweep needs"
        )
    current = {
        module: own for selection in plan.selections for module, own in selection.code.items()
    }
    current |= {m: file.digest for arm in plan.arms for m, file in arm.settings.code.items()}
    for result in fitted:
        for module, digest in result.model.code.items():
            if current.get(module, digest) != digest:
                raise Conflict(
                    f"the code of {module} has changed (a copy is in {store.folder / CODE})"
                )
    return arms


def _holds_all(plan: Plan, fitted: Sequence[Result]) -> bool:
    """Then the arms that it leaves out have failed or never ran, and nothing is lost."""
    keys = {selection.entry.key for selection in plan.selections}
    return bool(fitted) and all(result.entry.key in keys for result in fitted)


def _settled_on_no_validation(arm: Arm, fitted: Sequence[Result]) -> bool:
    return arm.settings.split.val is None and any(not own.model.data.val for own in fitted)


def _matched(recorded: Sequence[Json], arms: Sequence[Arm], study: Study) -> list[Arm]:
    by_settings: dict[str, list[Arm]] = {}
    for arm in arms:
        by_settings.setdefault(arm.settings.digest, []).append(arm)
    plugins = {_plugins(arm.config) for arm in arms}
    matched = []
    for config in recorded:
        # Checking a config imports the plugins that it names, which only the user may ask for.
        alike = by_settings.get(_digest(config), []) if _plugins(config) in plugins else []
        alike = [arm for arm in alike if not _study_differences(config, arm, study)]
        if not alike:
            raise OtherSettings(_difference(config, arms, study))
        # Arms that differ only in their files: the same files if they have not moved, else in turn.
        matched.append(next((a for a in alike if a.config["data"] == config["data"]), alike[0]))
        by_settings[matched[-1].settings.digest].remove(matched[-1])
    return matched


def _plugins(config: Json) -> tuple[object, object]:
    return config["model"].get("family"), config["data"].get("source")


def _digest(config: Json) -> str:
    try:
        return check_settings(config).digest
    except UserError:
        return ""


def _study_differences(config: Json, arm: Arm, study: Study) -> list[str]:
    then, now = config["study"], arm.config["study"]
    shared = (key for key in then if key in now and key not in study.free_keys)
    return [f"study.{key}" for key in shared if hydra_text(then[key]) != hydra_text(now[key])]


def _difference(config: Json, arms: Sequence[Arm], study: Study) -> str:
    """Names the first key in which the nearest of the command's arms differ."""
    then = flattened(config)

    def differing(arm: Arm) -> list[str]:
        free = {
            f"{n}.{key}" for n in ("data", "trainer") for key in getattr(arm.settings, n).free_keys
        }
        now = flattened(arm.config)
        keys = [key for key in then | now if key not in free and not is_for_whole_experiment(key)]
        keys = [key for key in keys if key in then or not _has_default(arm, key)]
        changed = [key for key in keys if then.get(key) != now.get(key)]
        # A key that only one side has says less: it may be new, or come with another model.
        changed.sort(key=lambda key: (key != "model.family", not (key in then and key in now)))
        return [*_study_differences(config, arm, study), *changed]

    found = [(differing(arm), arm) for arm in arms]
    nearest = min((keys for keys, _ in found if keys), key=len, default=None)
    if nearest is None:
        return "it has more arms than this command"
    key = nearest[0]
    values = dict.fromkeys(
        hydra_text(_value(arm.config, key)) for keys, arm in found if keys == nearest
    )
    listed = ",".join(list(values)[:_LISTED_VALUES]) + (
        ",..." if len(values) > _LISTED_VALUES else ""
    )
    return f"{key} was {hydra_text(_value(config, key))} and is now {listed}"


def _has_default(arm: Arm, key: str) -> bool:
    """A key that was added after the record was made differs only if it has another value."""
    name, _, field = key.partition(".")
    section = getattr(arm.settings, name, None)
    if not (isinstance(section, Section) and hasattr(section, field)):
        return False
    return field not in json.loads(section.deciding_text)


def _value(config: Json, key: str) -> object:
    return None if (value := lookup(config, key)) is ABSENT else value
