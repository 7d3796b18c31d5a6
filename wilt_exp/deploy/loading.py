"""Opening a saved model."""

from pathlib import Path

from wilt_exp.base.errors import UserError
from wilt_exp.models.saved import Model
from wilt_exp.record.record import INTERRUPTED, MODEL, Record


def open_model(
    path: Path | str, trial: int | None = None, last_epoch: bool = False, trust_code: bool = False
) -> Model:
    """The model of a record, or of one of its trials, or in a `model.safetensors` of its own."""
    path, selected = Path(path), trial is None and not last_epoch
    if path.is_file() and selected:
        return Model.load(path, trust_code=trust_code)
    record = Record(path)
    if trial is None and (record.summary["status"] == INTERRUPTED or "kept" not in record.summary):
        raise record.unfinished()
    if selected:
        return Model.load(path / MODEL, trust_code=trust_code)
    from wilt_exp.record.models import stored_model

    outcomes = record.batches.outcomes
    if trial is None:
        outcome = outcomes[record.summary["kept"]["selection"]]
    elif holders := [outcome for outcome in outcomes.values() if str(trial) in outcome.trials]:
        outcome = holders[0]
    else:
        raise UserError(f"{path} has no trial {trial}. Choose one from its trials.csv.")
    return stored_model(
        record.batches, outcome, trial, last_epoch=last_epoch, trust_code=trust_code
    )
