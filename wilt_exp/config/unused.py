"""The keys that a config's choice of model and optimizer leaves without effect."""

from collections.abc import Sequence

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import lookup, updated
from wilt_exp.base.user_code import locate_callable
from wilt_exp.config.overrides import Change
from wilt_exp.config.settings import family_of, with_own_optimizer
from wilt_exp.config.trainer_keys import why_fixed
from wilt_exp.models.custom.own_steps import has_own_steps
from wilt_exp.models.general import requirements

CHOOSING_KEYS = ("model.family", "model._target_", "optimizer._target_")
"""They decide which other keys apply."""


def applicable(config: Json, changes: Sequence[Change]) -> tuple[Json, set[str]]:
    """The config without what its model cannot use, and the changes' keys that have no effect."""
    choices = {
        change.key: change.value
        for change in changes
        if change.key in CHOOSING_KEYS and change.applied(config) is not None
    }
    chosen = updated(config, choices)
    unused = {
        change.key
        for change in changes
        if why_unused(change.key, chosen) and not _is_referred_to(change.key, chosen, changes)
    }
    lacking = family_of(chosen).capabilities.unused_keys
    if "optimizer" in lacking:
        config = config | {"optimizer": None}
    elif _target(chosen, "optimizer") and "optimizer._target_" not in unused:
        # The change itself still has to find the key as it was.
        before = {"optimizer._target_": (config.get("optimizer") or {}).get("_target_")}
        config = updated(config | {"optimizer": with_own_optimizer(chosen)["optimizer"]}, before)
    if "loss" in lacking:
        config = config | {"loss": {"weights": config["loss"]["weights"]}}
    if "callbacks" in unused:
        config = config | {"callbacks": None}
    return config, unused


def why_unused(key: str, config: Json) -> str | None:
    """The end of a sentence that begins with the key. None if the key can take effect.

    The user's code is imported only for a key whose fate depends on it.
    """
    family = family_of(config)
    if any(_is_within(key, unused) for unused in family.capabilities.unused_keys):
        return f"does not apply to model={config['model']['family']}. Drop it."
    if not family.capabilities.lightning:
        return None
    if _is_within(key, "optimizer") and _has_own_steps(config):
        return requirements.OWN_OPTIMIZERS
    if key == "optimizer.weight_decay" and (target := _target(config, "optimizer")):
        reason = f"does not apply to {target}, which has no argument of that name. Drop it."
        return None if requirements.takes_weight_decay(target) else reason
    if key in requirements.BATCH_KEYS and _is_lbfgs(config) and not _has_own_steps(config):
        return requirements.NO_BATCHES
    return None


def why_absent(key: str) -> str | None:
    """For a key of Lightning's Trainer that the config does not list."""
    return why_fixed(key.removeprefix("trainer.")) if key.startswith("trainer.") else None


def _is_referred_to(key: str, config: Json, changes: Sequence[Change]) -> bool:
    """By an interpolation, as in `+model.lr=${optimizer.lr}`."""
    text = repr([config, *(change.value for change in changes)])
    return f"${{{key}}}" in text


def _is_within(key: str, outer: str) -> bool:
    # `loss.weights` serves the families that take no loss.
    return key == outer or (key.startswith(f"{outer}.") and outer != "loss")


def _target(config: Json, name: str) -> str | None:
    """None also while it is an interpolation."""
    target = lookup(config, f"{name}._target_")
    return target if isinstance(target, str) and "${" not in target else None


def _has_own_steps(config: Json) -> bool:
    target = _target(config, "model")
    return bool(target and has_own_steps(locate_callable(target, "model._target_")))


def _is_lbfgs(config: Json) -> bool:
    return lookup(config, "optimizer.kind") == "lbfgs" and not _target(config, "optimizer")
