"""What a record cannot rebuild: the experiment, the batches, the findings and the data's rows."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from wilt_exp.base.atomic import atomically, write_text
from wilt_exp.base.documents import to_json, typed
from wilt_exp.base.errors import UserError
from wilt_exp.record import files
from wilt_exp.record.batches import Batches, Packed
from wilt_exp.record.commands import train_command
from wilt_exp.record.findings import Experiment, Findings
from wilt_exp.record.results import Result
from wilt_exp.record.tables import prediction_table

T = TypeVar("T")

Restate = Callable[[Result, Batches], Packed]
"""Gives a result of an older format its key, split and predictions, from the data."""


class Store:
    """Files are read when first asked for. Nothing in them is run or unpickled."""

    fixed_files: tuple[str, ...] = ()
    """Derived files that cannot be rebuilt, since this store reads from them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def experiment(self) -> Experiment:
        return self._read(Experiment, files.EXPERIMENT, "Restore it from a copy.")

    @cached_property
    def findings(self) -> Findings | None:
        if not (self.folder / files.FINDINGS).exists():
            return None
        return self._read(Findings, files.FINDINGS, f"Delete it, and run {self.resume_command}")

    @cached_property
    def batches(self) -> Batches:
        return Batches(self.folder / files.BATCHES).refresh()

    @property
    def resume_command(self) -> str:
        return train_command(self.experiment.arguments, self.folder)

    @property
    def is_concluded(self) -> bool:
        """False while a command has not ended, even if an earlier one has left its findings."""
        return self.findings is not None and self.findings.sweep.is_like(self.experiment.sweep)

    def results(self, findings: Findings) -> list[Result]:
        """In the order of the plan."""
        stored = self.batches.results
        if not all(entry.key in stored for entry in findings.plan):
            raise UserError(f"{self.folder} lacks batches. To redo them, run {self.resume_command}")
        return [stored[entry.key].planned_as(entry) for entry in findings.plan]

    def predictions(self, findings: Findings, listed: list[Result]) -> pa.Table:
        tables = {own.model.row_table: own for own in listed}
        rows = {name: self.row_table(result) for name, result in tables.items()}
        return prediction_table(listed, findings.sweep, self.batches, rows)

    def row_table(self, result: Result) -> pa.Table:
        path = self._row_table_path(result.model.row_table)
        try:
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                return file.read()
        except (OSError, pa.ArrowException) as error:
            raise files.damaged(path, f"Delete it, and run {self.resume_command}") from error

    def upgraded(self, restate: Restate) -> "Store":
        """In the current format, which alone can be written to."""
        return self

    def write_experiment(self, experiment: Experiment) -> None:
        self._write(files.EXPERIMENT, experiment)
        self.experiment = self._read(Experiment, files.EXPERIMENT, "")

    def write_findings(self, findings: Findings) -> None:
        # As they will be read later, so that a view is the same now and when it is rebuilt.
        self._write(files.FINDINGS, findings)
        self.findings = self._read(Findings, files.FINDINGS, "")

    def write_row_table(self, name: str, table: pa.Table) -> None:
        if not (path := self._row_table_path(name)).exists():
            with atomically(path, sync=True) as partial:
                pq.write_table(table, partial, write_page_checksum=True)

    def _row_table_path(self, name: str) -> Path:
        return self.folder / files.STORE / f"rows-{name}.parquet"

    def _write(self, name: str, document: object) -> None:
        write_text(self.folder / name, to_json(document, strict=False) + "\n", sync=True)

    def _read(self, kind: type[T], name: str, remedy: str) -> T:
        try:
            return typed(kind, (self.folder / name).read_bytes())
        except (OSError, ValueError) as error:
            raise files.damaged(self.folder / name, remedy) from error
