"""Whether a record holds this very experiment, so that it may be resumed."""

import hashlib
from collections.abc import Sequence

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import flattened, lookup
from wilt_exp.base.errors import UserError
from wilt_exp.base.keys import TOTALS
from wilt_exp.config.overrides import hydra_text
from wilt_exp.config.sweep import Arm
from wilt_exp.experiments.preparation import Preparer
from wilt_exp.record.record import Record

_FREE = ("out", "shards", "trainer.threads", *TOTALS)


def data_hash(arms: Sequence[Arm], preparer: Preparer) -> str:
    digests = list(dict.fromkeys(preparer.dataset(arm.settings.data).digest for arm in arms))
    return (
        digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
    )


def check_same_experiment(record: Record, arms: Sequence[Arm], data: str) -> None:
    difference = (
        _config_difference(record, arms) if (record.path / "config.yaml").exists() else None
    )
    if difference is None and record.manifest["data_hash"] != data:
        difference = "its data has other content"
    if difference:
        raise UserError(
            f"{record.path} holds a different experiment: {difference}. Choose another out, or "
            f"resume that one with {record.manifest['resume']}"
        )


def is_complete(record: Record, config: Json) -> bool:
    """Whether a record of this experiment has its result already, for these totals."""
    try:
        same = all(lookup(record.config, key) == lookup(config, key) for key in TOTALS)
        return same and record.status == "finished"
    except UserError:
        return False  # A damaged summary is about to be rebuilt.


def _config_difference(record: Record, arms: Sequence[Arm]) -> str | None:
    recorded = record.arm_configs
    for config, arm in zip(recorded, arms, strict=False):
        free = (*_FREE, *(f"data.{key}" for key in arm.settings.data.path_keys))
        then, now = _deciding(config, free), _deciding(arm.config, free)
        for key in then | now:
            if then.get(key) != now.get(key):
                return (
                    f"{key} was {hydra_text(then.get(key))} and is now {hydra_text(now.get(key))}"
                )
    if len(recorded) != len(arms):
        keys = ", ".join(
            {**record.config.get("sweep", [{"labels": {}}])[0]["labels"], **arms[0].labels}
        )
        return f"its sweep over {keys} had {len(recorded)} configs and now has {len(arms)}"
    return None


def _deciding(config: Json, free: Sequence[str]) -> Json:
    flat = flattened(config)
    return {k: v for k, v in flat.items() if k not in free and not k.startswith("wandb.")}
