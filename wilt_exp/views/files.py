"""A record's derived files. All are written from its store, without the data or the user's code."""

from collections.abc import Callable
from pathlib import Path

import pyarrow.parquet as pq

from wilt_exp.base.atomic import atomically, write_text
from wilt_exp.base.documents import to_json
from wilt_exp.data.tables.writing import write_table
from wilt_exp.models.saved import save_parts
from wilt_exp.record import files
from wilt_exp.record.models import model_parts
from wilt_exp.record.record import Record
from wilt_exp.record.store import Store
from wilt_exp.record.summary import (
    INTERRUPTED,
    analysis_document,
    manifest_document,
    summary_document,
)
from wilt_exp.views.report import write_report

_Writers = dict[str, Callable[[Path], None]]


def write_opening_files(store: Store) -> None:
    """Those that need no result. An earlier result stays, as it is still the record's."""
    if not store.is_concluded:
        # Written now, because a killed process cannot say so afterwards.
        earlier = files.read_document(store.folder / files.SUMMARY)
        _write_json(store.folder / files.SUMMARY, earlier | {"status": INTERRUPTED})
    _write(store, _opening_writers(store))


def write_derived_files(record: Record) -> list[Path]:
    return [*_write(record.store, _opening_writers(record.store)), *write_result_files(record)]


def write_result_files(record: Record) -> list[Path]:
    """The summary comes last, so a record that says it is finished has every file."""
    store, writers = record.store, _Writers()
    if record.results:
        writers[files.TRIALS] = lambda path: write_table(record.trial_table.to_arrow(), path)
        writers[files.CURVES] = lambda path: _write_curves(record, path)
    if outcome := record.findings.outcome:
        kept = record.kept
        writers |= {
            files.MODEL: lambda path: save_parts(model_parts(store.batches, kept), path),
            files.PREDICTIONS: lambda path: write_table(record.prediction_table(), path),
            files.ROWS: lambda path: write_table(record.role_table(kept), path),
            files.ANALYSIS: lambda path: _write_json(
                path, analysis_document(outcome, kept.model.classes), indent=None
            ),
            files.REPORT: lambda path: write_report(record),
        }
    writers[files.SUMMARY] = lambda path: _write_summary(record, path)
    return _write(store, writers)


def _write(store: Store, writers: _Writers) -> list[Path]:
    written = [store.folder / name for name in writers if name not in store.fixed_files]
    for path in written:
        writers[path.name](path)
    return written


def _opening_writers(store: Store) -> _Writers:
    manifest = manifest_document(store.experiment, store.resume_command)
    config = store.experiment.sweep.to_config()
    return {
        files.MANIFEST: lambda path: _write_json(path, manifest),
        files.CONFIG: lambda path: write_text(path, files.yaml_text(config)),
    }


def _write_curves(record: Record, path: Path) -> None:
    with atomically(path) as partial:
        pq.write_table(record.curve_table, partial, use_dictionary=["trial", "epoch"])


def _write_summary(record: Record, path: Path) -> None:
    unfinished = {} if record.store.is_concluded else {"status": INTERRUPTED}
    _write_json(path, summary_document(record.findings, record.results) | unfinished)


def _write_json(path: Path, document: object, indent: int | None = 2) -> None:
    write_text(path, to_json(document, indent) + "\n")
