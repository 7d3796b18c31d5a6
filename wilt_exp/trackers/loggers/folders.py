"""The loggers that write a folder for each run: CSV and TensorBoard."""

import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from wilt_exp.base.atomic import write_text
from wilt_exp.base.documents import to_json, typed
from wilt_exp.record.files import read_document
from wilt_exp.trackers.loggers.destination import Destination, Held
from wilt_exp.trackers.loggers.runs import Run
from wilt_exp.trackers.views import short_digest

_MARK = ".wilt-exp.json"
"""Says which run a folder holds. No folder without it is ever removed."""
_LONGEST_NAME = 60
"""Characters. File systems allow 255 bytes."""


class Folders(Destination):
    keeps_others = False

    @property
    def place(self) -> str:
        record = self.naming.record.path
        if self._is_in_record:
            return str(record / self._root.relative_to(record.resolve()))
        return str(self._root)

    def held(self) -> list[Held]:
        found = []
        for path in (*self._root.glob(f"*/{_MARK}"), *self._root.glob(f"*/*/{_MARK}")):
            mark = read_document(path)
            if mark.get("owner") == self._owner:
                found.append(replace(typed(Held, mark["run"]), address=str(path.parent)))
        return found

    def open(self, run: Run) -> Any:
        folder = self._root / self._version(run)
        if folder.exists() and any(folder.iterdir()):
            raise FileExistsError(f"{folder} holds other files. Choose another save_dir")
        self._mark(run, Held(run.key))
        return self.build(self.place_of(run))

    def place_of(self, run: Run) -> dict[str, object]:
        return {"save_dir": str(self._root), "name": "", "version": self._version(run)}

    def confirm(self, logger: Any, run: Run) -> None:
        self._mark(run, Held(run.key, run.figures_digest, run.labels_digest))

    def relabel(self, held: Held, run: Run) -> bool:
        return False

    def remove(self, held: Held) -> None:
        shutil.rmtree(held.address)

    @property
    def _root(self) -> Path:
        name = self.settings.arguments.get("name")
        return (self.save_dir / ("" if name is None else str(name))).resolve()

    @property
    def _is_in_record(self) -> bool:
        return self._root.is_relative_to(self.naming.record.path.resolve())

    @property
    def _owner(self) -> list[str]:
        return [self.naming.identity, self.settings.name]

    def _version(self, run: Run) -> str:
        """Outside the record, the runs of several records may lie side by side."""
        spaced = run.name.replace(": ", " ").replace(" ", "_")
        name = re.sub(r"[^\w=,.()\[\]+-]|^\.", "_", spaced)[:_LONGEST_NAME]
        name = name if name == spaced else f"{name}~{short_digest(run.key)[:6]}"
        return name if self._is_in_record else f"{self.naming.group}/{name}"

    def _mark(self, run: Run, held: Held) -> None:
        mark = {"owner": self._owner, "run": held}
        write_text(self._root / self._version(run) / _MARK, to_json(mark))


class TensorBoard(Folders):
    def place_of(self, run: Run) -> dict[str, object]:
        return super().place_of(run) | {"default_hp_metric": False}

    def write(self, logger: Any, run: Run) -> None:
        """With the run's row in the HParams table.

        Lightning's own row also fixes the table's columns, for all runs, and always says success.
        """
        from tensorboard.compat.proto.summary_pb2 import Summary
        from tensorboard.plugins.hparams import api_pb2, metadata, plugin_data_pb2, summary_v2

        super().write(logger, run)
        status = api_pb2.STATUS_FAILURE if run.failed else api_pb2.STATUS_SUCCESS
        ending = plugin_data_pb2.HParamsPluginData(session_end_info={"status": status})
        end = Summary()
        end.value.add(
            tag=metadata.SESSION_END_INFO_TAG, metadata=metadata.create_summary_metadata(ending)
        )
        # A note is too long for a table.
        row = {key: value for key, value in run.hyperparameters.items() if key != "run.note"}
        if run.markdown_note:
            logger.experiment.add_text("note", run.markdown_note)
        start = summary_v2.hparams_pb(row, trial_id=self._version(run))
        for summary in (start, end):
            logger.experiment.file_writer.add_summary(summary)
