"""An experiment's folder, for reading."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from wilt_exp.base.arrays import Floats, Json
from wilt_exp.base.documents import plain
from wilt_exp.base.errors import UserError
from wilt_exp.base.formats import check_format
from wilt_exp.record import files
from wilt_exp.record.summary import INTERRUPTED, analysis_document, manifest_document
from wilt_exp.record.tags import Tags

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from wilt_exp.record.findings import Findings, Outcome
    from wilt_exp.record.results import Result
    from wilt_exp.record.store import Store
    from wilt_exp.record.tables import TrialTable


@dataclass(frozen=True)
class Progress:
    done: int
    planned: int
    """Both in trials. Format 1 did not store the planned number, and gives 0."""


class Record:
    """The dicts and DataFrames are for users, and the typed parts for the views."""

    def __init__(self, path: Path | str, store: "Store | None" = None) -> None:
        self.path, self._store = Path(path), store
        if not files.is_record(self.path):
            raise UserError(
                f"{self.path} is not a wilt-exp record. Give the folder that `train` printed; "
                "`wilt-exp list` shows them."
            )
        if manifest := files.read_document(self.path / files.MANIFEST):
            check_format(manifest.get("format"), self.path)

    def __repr__(self) -> str:
        return f"Record({str(self.path)!r}, status={self.status!r})"

    @property
    def name(self) -> str:
        return self.path.resolve().name

    @property
    def status(self) -> str:
        """finished, failed, running or interrupted. Only a held lock shows that it still runs."""
        status = self.summary["status"]
        return "running" if status == INTERRUPTED and self._is_locked() else status

    @property
    def progress(self) -> Progress:
        """As of now, also for a record that is still running."""
        if self.summary["status"] == "finished":
            return Progress(self.summary["trials"], self.summary["trials"])
        planned = self.store.experiment.planned_trials
        done = sum(len(own.trials) for own in self.store.batches.refresh().results.values())
        return Progress(min(done, planned or done), planned)

    @property
    def tags(self) -> list[str]:
        return list(Tags.read(self.path).tags)

    @property
    def note(self) -> str:
        return Tags.read(self.path).note

    @cached_property
    def summary(self) -> Json:
        path = self.path / files.SUMMARY
        summary = files.read_document(path) if path.exists() else {"status": INTERRUPTED}
        if "status" not in summary:
            raise files.damaged(path, f"To rebuild it, run wilt-exp report {self.path}")
        return summary

    @cached_property
    def manifest(self) -> Json:
        stored = files.read_document(self.path / files.MANIFEST)
        return stored or manifest_document(self.store.experiment, self.store.resume_command)

    @cached_property
    def config(self) -> Json:
        """The first arm's resolved config; `sweep` lists how each arm differs from it."""
        return self.store.experiment.sweep.to_config()

    @cached_property
    def analysis(self) -> Json:
        return plain(analysis_document(self.outcome, self.kept.model.classes))

    @cached_property
    def trials(self) -> "pd.DataFrame":
        import pandas as pd

        from wilt_exp.record.tables import TrialTable

        table = TrialTable.of(self.results_so_far)
        return pd.DataFrame(table.rows, columns=table.columns)

    @cached_property
    def curves(self) -> "pd.DataFrame":
        return self.store.batches.curves(self.results_so_far).to_pandas()

    @cached_property
    def predictions(self) -> "pd.DataFrame":
        return self.prediction_table().to_pandas()

    @cached_property
    def ranking(self) -> "pd.DataFrame":
        """The configurations of a sweep, or the candidates of a search, best first."""
        from wilt_exp.record.standings import ranking_frame

        return ranking_frame(self.outcome.found, self.results)

    @cached_property
    def arms(self) -> "pd.DataFrame":
        """Each arm's means over the splits of a repeated study, with their intervals."""
        from wilt_exp.record.standings import arms_frame

        return arms_frame(self.outcome.found)

    @cached_property
    def paired(self) -> "pd.DataFrame":
        """The paired differences between those arms."""
        from wilt_exp.record.standings import paired_frame

        return paired_frame(self.outcome.found)

    def rows(self, trial: int | None = None) -> "pd.DataFrame":
        """Each row's role in the split of the kept model, or of another trial."""
        return self.role_table(self.kept if trial is None else self.holder(trial)).to_pandas()

    @cached_property
    def store(self) -> "Store":
        from wilt_exp.record.format1 import open_store

        return self._store or open_store(self.path)

    @property
    def findings(self) -> "Findings":
        if self.store.findings is None:
            raise self.unfinished()
        return self.store.findings

    @property
    def outcome(self) -> "Outcome":
        if self.findings.outcome is None:
            raise self.unfinished()
        return self.findings.outcome

    @cached_property
    def results(self) -> "list[Result]":
        """Those of the findings, in the order of their plan."""
        return self.store.results(self.findings)

    @property
    def results_so_far(self) -> "list[Result]":
        return self.results if self.store.is_concluded else [*self.store.batches.results.values()]

    @property
    def kept(self) -> "Result":
        return self.results[self.outcome.kept]

    def holder(self, trial: int) -> "Result":
        """The result of the selection that this trial belongs to."""
        for result in self.store.batches.results.values():
            if any(own.number == trial for own in result.trials):
                return result
        raise UserError(f"{self.path} has no trial {trial}. Choose one from its trials.csv.")

    @cached_property
    def trial_table(self) -> "TrialTable":
        from wilt_exp.record.tables import TrialTable

        return TrialTable.of(self.results)

    @cached_property
    def curve_table(self) -> "pa.Table":
        return self.store.batches.curves(self.results)

    @cached_property
    def trial_curves(self) -> dict[int, dict[str, Floats]]:
        """By trial and name, the values from epoch 0 on."""
        import numpy as np

        trials, _, *columns = (column.to_numpy() for column in self.curve_table.columns)
        named = dict(zip(self.curve_table.column_names[2:], columns, strict=True))
        starts = np.flatnonzero(np.diff(trials, prepend=-1)).tolist()
        return {
            int(trials[start]): {name: values[start:end] for name, values in named.items()}
            for start, end in zip(starts, [*starts[1:], len(trials)], strict=False)
        }

    def prediction_table(self) -> "pa.Table":
        return self.store.predictions(self.findings, [self.results[n] for n in self.outcome.listed])

    def role_table(self, result: "Result") -> "pa.Table":
        from wilt_exp.record.tables import role_table

        if result.status == "failed":
            raise UserError("That trial failed, so it has no split. Choose one from trials.csv.")
        return role_table(result, self.store.row_table(result), self.store.batches.roles(result))

    def require_success(self) -> None:
        if self.summary["status"] != "finished":
            raise UserError(
                f"{self.summary['failed']:,} of {self.summary['trials']:,} trials failed. Their "
                f"tracebacks are in {self.path / files.ERRORS}."
            )

    def unfinished(self) -> UserError:
        return UserError(
            f"{self.path} has no result: its status is {self.status}. To complete it, run "
            f"{self.store.resume_command}"
        )

    def _is_locked(self) -> bool:
        try:
            with FileLock(self.path / files.LOCK, timeout=0):
                return False
        except Timeout:
            return True
        except OSError:
            return False
