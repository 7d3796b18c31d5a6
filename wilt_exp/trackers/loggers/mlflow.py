"""MLflow, which can list, rename and delete runs, and so is asked what it has."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import Any

from wilt_exp.base.arrays import Json
from wilt_exp.record.files import TOOL
from wilt_exp.trackers.loggers.destination import Destination, Held
from wilt_exp.trackers.loggers.runs import Run
from wilt_exp.trackers.views import short_digest

NO_CALLS_OUT = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
"""MLflow would send usage data, and fetch the prices of language models from GitHub."""
DEFAULTS = {
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # By default it tries a dead server for four minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
}

_RECORD, _KEY, _FIGURES, _LABELS = (f"wilt_exp.{n}" for n in ("id", "key", "figures", "labels"))
_BATCH = 1000
"""The most metrics that MLflow takes in one request."""
_LONGEST_KEY = 240


class Mlflow(Destination):
    @property
    def place(self) -> str:
        return f"{self._given_uri or self._database}, experiment {self._experiment_name}"

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Lightning's logger sets MLflow's global address, which a notebook may be using."""
        import mlflow

        before = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
        if not self._given_uri:
            if re.search(r"\?|%[0-9a-fA-F]{2}", self._database):
                raise ValueError("an address cannot hold the ? or % of this path. Set save_dir")
            self.save_dir.mkdir(parents=True, exist_ok=True)
        try:
            yield
        finally:
            mlflow.set_tracking_uri(before)

    def held(self) -> list[Held]:
        experiment = self._client.get_experiment_by_name(self._experiment_name)
        if experiment is None:
            return []
        ours, found, token = f"tags.`{_RECORD}` = '{self.naming.identity}'", [], None
        while True:
            page = self._client.search_runs([experiment.experiment_id], ours, page_token=token)
            for run in page:
                key, figures, labels = (run.data.tags.get(n, "") for n in (_KEY, _FIGURES, _LABELS))
                found.append(Held(key, figures, labels, run.info.run_id))
            if not (token := page.token):
                return found

    def open(self, run: Run) -> Any:
        given = self.settings.arguments
        own = {name: str(value) for name, value in (given.get("tags") or {}).items()}
        marks = {_RECORD: self.naming.identity, _KEY: run.key, "mlflow.source.name": TOOL}
        filled: Json = {
            "tracking_uri": self._uri,
            "experiment_name": self._experiment_name,
            "run_name": run.name,
            "tags": own | marks,
        }
        if not (self._given_uri or given.get("artifact_location")):
            filled["artifact_location"] = (self.save_dir.absolute() / "artifacts").as_uri()
        return self.build(filled)

    def write(self, logger: Any, run: Run) -> None:
        """Labels are tags here, since a parameter can never change."""
        from mlflow.entities import Metric
        from pytorch_lightning.loggers import MLFlowLogger

        logger.log_hyperparams({_allowed(key): value for key, value in run.settings.items()})
        steps = [(step, {_allowed(n): v for n, v in own.items()}) for step, own in run.steps]
        if self.kind.log_metrics is not MLFlowLogger.log_metrics:
            for step, own in steps:
                logger.log_metrics(own, step)
            return
        # `log_metrics` makes a request for each epoch, and drops letters that are not English.
        prefix = self.settings.arguments.get("prefix")
        start, now = f"{prefix}{logger.LOGGER_JOIN_CHAR}" if prefix else "", int(time.time() * 1000)
        metrics = (Metric(start + n, v, now, step) for step, own in steps for n, v in own.items())
        while batch := list(islice(metrics, _BATCH)):
            logger.experiment.log_batch(logger.run_id, metrics=batch, synchronous=True)

    def confirm(self, logger: Any, run: Run) -> None:
        self._tag(logger.run_id, run)

    def relabel(self, held: Held, run: Run) -> bool:
        self._tag(held.address, run)
        return True

    def remove(self, held: Held) -> None:
        self._client.delete_run(held.address)

    def _tag(self, run_id: str, run: Run) -> None:
        from mlflow.entities import RunTag

        tags = {name: text for name, text in run.labels.items() if name != "note"}
        tags |= {"mlflow.runName": run.name, "mlflow.note.content": run.markdown_note}
        tags |= {_FIGURES: run.figures_digest, _LABELS: run.labels_digest}
        listed = [RunTag(name, text) for name, text in tags.items()]
        self._client.log_batch(run_id, tags=listed, synchronous=True)

    @cached_property
    def _client(self) -> Any:
        from mlflow import MlflowClient

        return MlflowClient(self._uri)

    @cached_property
    def _given_uri(self) -> str | None:
        given = self.settings.arguments
        from_environment = None if given.get("save_dir") else os.environ.get("MLFLOW_TRACKING_URI")
        return given.get("tracking_uri") or from_environment

    @property
    def _database(self) -> str:
        return f"sqlite:///{self.save_dir.absolute() / 'mlflow.db'}"

    @cached_property
    def _uri(self) -> str:
        """MLflow keeps a connection for each address, even after a notebook has deleted the record
        and made it anew. SQLite ignores the parameter that makes this address a new one.
        """
        return str(self._given_uri or f"{self._database}?opened={time.time_ns()}")

    @property
    def _experiment_name(self) -> str:
        return str(self.settings.arguments.get("experiment_name") or TOOL)


def _allowed(key: str) -> str:
    """MLflow refuses some signs, and a key that is no tidy path. Class names can have both."""
    steps = (re.sub(r"[^\w.\- ]|^\.|^$", "_", step) for step in key.split("/"))
    name = "/".join(steps)[:_LONGEST_KEY]
    return name if name == key else f"{name}-{short_digest(key)[:4]}"
