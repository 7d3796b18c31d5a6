"""Opening a saved model."""

from pathlib import Path

from wilt_exp.base.user_code import notice_edits
from wilt_exp.models.saved import Model
from wilt_exp.record.files import MODEL
from wilt_exp.record.record import Record


def open_model(
    path: Path | str, trial: int | None = None, last_epoch: bool = False, trust_code: bool = False
) -> Model:
    """The model of a record, or of one of its trials, or in a `model.safetensors` of its own.

    While a record is being extended, its model is the one that it had before.
    """
    path, is_kept = Path(path), trial is None and not last_epoch
    if trust_code:
        notice_edits()
    if is_kept and path.is_file():
        return Model.load(path, trust_code=trust_code)
    record = Record(path)
    if is_kept and (path / MODEL).exists():
        return Model.load(path / MODEL, trust_code=trust_code)
    from wilt_exp.record.models import model_parts

    result = record.kept if trial is None else record.holder(trial)
    parts = model_parts(record.store.batches, result, trial, last_epoch=last_epoch)
    return Model.from_parts(parts, trust_code=trust_code)
