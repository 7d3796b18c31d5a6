"""What each destination has of a record, so that nothing is sent twice."""

import json
from pathlib import Path
from threading import Lock

from wilt_exp.base.arrays import Json
from wilt_exp.base.atomic import atomically
from wilt_exp.trackers.views import short_digest
from wilt_exp.trackers.wandb.settings import FOLDER

_PATH = Path(FOLDER, "published.json")


class Ledger:
    """Ids follow from the record and the key, so a lost ledger only costs sending again."""

    def __init__(self, identity: str, destination: str) -> None:
        self._identity = identity
        self._whole: Json = json.loads(_PATH.read_bytes()) if _PATH.exists() else {}
        empty: Json = {"runs": {}, "retired": {}, "dashboard": {}, "series": {}}
        self._own: Json = empty | self._whole.get(destination, {})
        self._whole[destination] = self._own
        self._lock = Lock()

    @property
    def runs(self) -> dict[str, Json]:
        """By key, what a run has received; that is empty until the run is complete."""
        return self._own["runs"]

    @property
    def series(self) -> dict[str, str]:
        """By key, for the runs that have one."""
        return self._own["series"]

    @property
    def dashboard(self) -> Json:
        return self._own["dashboard"]

    def run_id(self, key: str) -> str:
        return short_digest([self._identity, key, self._own["retired"].get(key, 0)])

    def retire_id(self, key: str) -> None:
        """W&B refuses the id of a run that was deleted. The next note saves this."""
        self._own["retired"][key] = self._own["retired"].get(key, 0) + 1

    def note_run(self, key: str, received: Json | None) -> None:
        """None: the run is gone."""
        with self._lock:
            if received is None:
                del self.runs[key]
            else:
                self.runs[key] = received
            self._save()

    def note_series(self, by_key: dict[str, str]) -> None:
        with self._lock:
            self.series.update(by_key)
            self._save()

    def note_dashboard(self, dashboard: Json) -> None:
        with self._lock:
            self._own["dashboard"] = dashboard
            self._save()

    def _save(self) -> None:
        with atomically(_PATH) as partial:
            partial.write_text(json.dumps(self._whole))
