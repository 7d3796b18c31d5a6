"""Opening a saved model."""

from dataclasses import replace
from pathlib import Path

from wilt_exp.base.user_code import notice_edits
from wilt_exp.models.saved import Model
from wilt_exp.record.files import MODEL, SUMMARY, is_record, read_document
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
        model = Model.load(path, trust_code=trust_code)
        if path.name == MODEL and is_record(path.parent):
            return _named(model, Record(path.parent))
        return replace(model, source=f"the file {path.name}")
    record = Record(path)
    if is_kept and (path / MODEL).exists():
        return _named(Model.load(path / MODEL, trust_code=trust_code), record)
    from wilt_exp.record.models import model_parts

    result = record.kept if trial is None else record.holder(trial)
    parts = model_parts(record.store.batches, result, trial, last_epoch=last_epoch)
    model = Model.from_parts(parts, trust_code=trust_code)
    part = "the last epoch of " * last_epoch + f"trial {trial} of " * (trial is not None)
    frame = replace(model.frame, data=result.model.data.name)
    return replace(model, frame=frame, source=f"{part}the record {record.name}")


def _named(model: Model, record: Record) -> Model:
    """A model of format 1 does not name its data, but its record's summary does."""
    data = model.frame.data or read_document(record.path / SUMMARY).get("data", {}).get("name", "")
    return replace(model, frame=replace(model.frame, data=data), source=f"the record {record.name}")
