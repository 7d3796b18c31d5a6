"""A selection's model, put together from its batch."""

import numpy as np

from wilt_exp.base.errors import UserError
from wilt_exp.base.tensors import unpack
from wilt_exp.models.classifier import State
from wilt_exp.models.ensemble import mean_state
from wilt_exp.models.saved import Parts, joined, named, part_of
from wilt_exp.record.batches import Batches
from wilt_exp.record.results import Result


def model_parts(
    batches: Batches, result: Result, trial: int | None = None, *, last_epoch: bool = False
) -> Parts:
    """Of the selection's model, or of one of its trials. None of the model's code is imported."""
    if result.status == "failed":
        raise UserError(f"Trial {trial} failed, so it has no model. Choose one from trials.csv.")
    weights = batches.weights(result, last_epoch=last_epoch)
    blobs = [weights[number] for number in (result.model.trials if trial is None else [trial])]
    members = [unpack(blob) for blob in blobs if blob is not None]
    if not members:
        raise UserError("This model was not trained by epochs. Drop --last-epoch.")
    whole = members[0] if len(members) == 1 else _mean(members, result)
    return joined(unpack(batches.frame(result)), whole)


def _mean(members: list[Parts], result: Result) -> Parts:
    state = mean_state(
        [
            State(**own["classifier"], arrays=part_of("classifier", arrays))
            for own, arrays in members
        ]
    )
    header = {
        "classifier": {"kind": state.kind, "spec": state.spec},
        "decision": vars(result.model.decision),
    }
    checks = [part_of("check", arrays) for _, arrays in members]
    check = {}
    if all(checks):
        check = {"x": checks[0]["x"], "scores": np.mean([c["scores"] for c in checks], axis=0)}
    return header, named("classifier", dict(state.arrays)) | named("check", check)
