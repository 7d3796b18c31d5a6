"""Models as the batches hold them."""

from collections.abc import Sequence

from wilt_exp.base.errors import UserError
from wilt_exp.evaluation.decision import Decision
from wilt_exp.models.ensemble import Ensemble
from wilt_exp.models.family import Classifier, State
from wilt_exp.models.frame import Frame
from wilt_exp.models.saved import Model
from wilt_exp.record.batches import Batches, Outcome, pack, unpack


def packed(classifier: Classifier, decision: Decision) -> bytes:
    state = classifier.state()
    return pack({"kind": state.kind, "spec": state.spec, "decision": vars(decision)}, state.arrays)


def combined(classifiers: Sequence[Classifier]) -> Classifier:
    return classifiers[0] if len(classifiers) == 1 else Ensemble(tuple(classifiers))


def stored_model(
    batches: Batches,
    outcome: Outcome,
    trial: int | None = None,
    *,
    last_epoch: bool = False,
    trust_code: bool,
) -> Model:
    """The selection's model, or that of one of its trials."""
    blobs = batches.weights(outcome, outcome.chosen if trial is None else [trial], last=last_epoch)
    if outcome.frame is None:
        raise UserError(f"Trial {trial} failed, so it has no model. Choose one from trials.csv.")
    parts = [unpack(blob) for blob in blobs if blob is not None]
    if not parts:
        raise UserError("This model was not trained by epochs. Drop --last-epoch.")
    members = [
        State(spec["kind"], spec["spec"], arrays).restore(trust_code=trust_code)
        for spec, arrays in parts
    ]
    decision = Decision(**(parts[0][0]["decision"] if len(parts) == 1 else outcome.decision))
    return Model(Frame.unflatten(*unpack(outcome.frame)), combined(members), decision)
