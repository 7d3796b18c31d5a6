"""An experiment's folder, for reading."""

import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import yaml
from filelock import FileLock, Timeout

from wilt_exp.base.arrays import Floats, Json
from wilt_exp.base.documents import plain
from wilt_exp.base.errors import UserError
from wilt_exp.base.formats import check_format

if TYPE_CHECKING:
    import pandas as pd

    from wilt_exp.record.batches import Batches

TOOL = "wilt-exp"
MANIFEST, LOCK, MODEL, REPORT = "manifest.json", ".lock", "model.safetensors", "report.html"
BATCHES = "batches"
INTERRUPTED = "interrupted"


class Record:
    """Files are read when first asked for. Nothing in them is run or unpickled."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.manifest: Json = self._json(MANIFEST) if (self.path / MANIFEST).is_file() else {}
        if self.manifest.get("tool") != TOOL:
            raise UserError(
                f"{self.path} is not a wilt-exp record. Give the folder that `train` printed; "
                "`wilt-exp list` shows them."
            )
        check_format(self.manifest.get("format"), self.path)

    @classmethod
    def finishing(cls, path: Path, summary: Json, batches: "Batches") -> Self:
        """For the report, which is drawn just before `summary.json` declares the record done."""
        record = cls(path)
        record.summary, record.batches = plain(summary), batches
        return record

    def __repr__(self) -> str:
        return f"Record({str(self.path)!r}, status={self.status!r})"

    @property
    def name(self) -> str:
        return self.path.resolve().name

    @cached_property
    def summary(self) -> Json:
        written = (self.path / "summary.json").exists()
        return self._json("summary.json", "status") if written else {"status": INTERRUPTED}

    @property
    def status(self) -> str:
        """finished, failed, running or interrupted. Only a held lock shows that it still runs."""
        status = self.summary["status"]
        return "running" if status == INTERRUPTED and self._is_locked() else status

    @cached_property
    def config(self) -> Json:
        """The first arm's resolved config; `sweep` lists how each arm differs from it."""
        return self._parse("config.yaml", lambda text: yaml.load(text, yaml.CSafeLoader), "model")

    @property
    def arm_configs(self) -> list[Json]:
        shared = {key: value for key, value in self.config.items() if key != "sweep"}
        return [shared | arm["sections"] for arm in self.config.get("sweep", [{"sections": {}}])]

    @cached_property
    def analysis(self) -> Json:
        return self._json(self._derived("analysis.json").name, "testing")

    @cached_property
    def batches(self) -> "Batches":
        from wilt_exp.record.batches import Batches

        return Batches(self.path / BATCHES).refresh()

    @cached_property
    def trial_rows(self) -> list[Json]:
        """The rows of `trials.csv`, with their types."""
        return self.batches.rows(self.selections)

    @property
    def selections(self) -> list[int]:
        """Those of the last plan, which may ask for fewer repeats than the batches hold."""
        planned = self.summary.get("selections", float("inf"))
        found = sorted(number for number in self.batches.outcomes if number < planned)
        if not found or (self.summary["status"] == "finished" and len(found) < planned):
            raise UserError(
                f"{self.path} lacks batches. To redo them, run {self.manifest['resume']}"
            )
        return found

    @cached_property
    def trials(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.trial_rows)

    @cached_property
    def curves(self) -> "pd.DataFrame":
        return self.batches.curves(self.selections).to_pandas()

    @cached_property
    def trial_curves(self) -> dict[int, dict[str, Floats]]:
        """By trial and name, the values from epoch 0 on."""
        table = self.batches.curves(self.selections)
        trials, _, *columns = (column.to_numpy() for column in table.columns)
        numbers, starts, counts = (
            own.tolist() for own in np.unique(trials, return_index=True, return_counts=True)
        )
        named = dict(zip(table.column_names[2:], columns, strict=True))
        return {
            number: {name: values[start : start + count] for name, values in named.items()}
            for number, start, count in zip(numbers, starts, counts, strict=True)
        }

    @cached_property
    def predictions(self) -> "pd.DataFrame":
        """Ids and labels stay text, so that `007` is not 7 and `NA` is not missing."""
        import pandas as pd

        path, text = self._derived("predictions.csv"), self.analysis["text_columns"]
        return pd.read_csv(path, dtype=dict.fromkeys(text, str), keep_default_na=False)

    def require_success(self) -> None:
        if self.summary["status"] != "finished":
            raise UserError(
                f"{self.summary['failed']:,} of {self.summary['trials']:,} trials failed. Their "
                f"tracebacks are in {self.path / 'errors'}."
            )

    def _derived(self, name: str) -> Path:
        if self.summary["status"] == INTERRUPTED or not (self.path / name).exists():
            raise self.unfinished()
        return self.path / name

    def unfinished(self) -> UserError:
        return UserError(
            f"{self.path} has no result: its status is {self.status}. To complete it, run "
            f"{self.manifest['resume']}"
        )

    def _json(self, name: str, *required: str) -> Json:
        return self._parse(name, json.loads, *required)

    def _parse(self, name: str, parse: Callable[[bytes], Any], *required: str) -> Json:
        try:
            document = parse((self.path / name).read_bytes())
        except (OSError, ValueError, yaml.YAMLError):
            document = None
        if not isinstance(document, dict) or not all(key in document for key in required):
            raise UserError(f"{self.path / name} is missing or damaged. Restore it from a copy.")
        return document

    def _is_locked(self) -> bool:
        try:
            with FileLock(self.path / LOCK, timeout=0):
                return False
        except Timeout:
            return True
        except OSError:
            return False
