"""Reading each data set once, and preparing each split once."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from wilt_exp.base.arrays import Floats, Ints, Json
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import as_list
from wilt_exp.config.settings import Settings
from wilt_exp.data.dataset import Dataset, Source
from wilt_exp.data.splits import Partition, partition
from wilt_exp.experiments.plan import Selection
from wilt_exp.models.family import Job, Problem
from wilt_exp.models.frame import Frame
from wilt_exp.record.batches import pack

_HASHED_BYTES = 1 << 22
MEMORY_BUDGET = 400e6
"""Bytes of prepared splits that are kept, or fitted together."""


@dataclass(frozen=True, eq=False)
class Prepared:
    dataset: Dataset
    table_key: str
    rows: Partition
    frame: Frame
    problem: Problem

    @property
    def memory(self) -> int:
        return self.problem.x_train.nbytes + self.problem.x_val.nbytes

    @cached_property
    def packed_frame(self) -> bytes:
        return pack(*self.frame.flatten())

    @cached_property
    def row_keys(self) -> dict[str, str]:
        return {side: self.row_key(getattr(self.rows, side)) for side in ("val", "test")}

    @cached_property
    def counts(self) -> Json:
        sizes = {side: len(getattr(self.rows, side)) for side in ("train", "val", "test")}
        return {
            "name": self.dataset.name,
            "rows": len(self.dataset.y),
            "removed": self.rows.removed,
            **sizes,
            "split": self.rows.method,
        }

    def row_key(self, rows: Ints) -> str:
        """Equal for the same rows of the same table, whichever inputs and cleaning are used."""
        labelled = np.column_stack([rows, self.dataset.y[rows]]).astype(np.int64)
        return hashlib.sha256(self.table_key.encode() + labelled.tobytes()).hexdigest()[:16]

    def class_weights(self, settings: Settings) -> Floats:
        counts = self.problem.class_counts
        if settings.loss.weights_from == "all":
            held_out = self.dataset.y[np.concatenate([self.rows.val, self.rows.test])]
            counts = counts + np.bincount(held_out, minlength=len(counts))
        return settings.loss.class_weights(self.dataset.classes, counts)


@dataclass(frozen=True, eq=False)
class Task:
    """A selection that is ready to fit."""

    selection: Selection
    prepared: Prepared
    jobs: list[Job]


class Preparer:
    def __init__(self) -> None:
        self.datasets: dict[Source, Dataset] = {}
        self._prepared: dict[tuple[object, ...], Prepared] = {}
        self._table_keys: dict[Source, str] = {}
        self._bytes = 0

    def dataset(self, source: Source) -> Dataset:
        if source not in self.datasets:
            self.datasets[source] = source.load()
            self._table_keys[source] = _table_key(source, self.datasets[source])
        return self.datasets[source]

    def prepare(self, settings: Settings) -> Prepared:
        dense = settings.model.dense
        precision = np.float32 if settings.model.has_epochs else np.float64
        key = (
            settings.data,
            settings.split,
            settings.cleaning,
            settings.features,
            dense,
            precision,
        )
        if key not in self._prepared:
            if self._bytes > MEMORY_BUDGET:
                self._prepared, self._bytes = {}, 0
            self._prepared[key] = _prepare(
                self.dataset(settings.data), self._table_keys[settings.data], settings, precision
            )
            self._bytes += self._prepared[key].memory
        return self._prepared[key]

    def task(self, selection: Selection) -> Task:
        prepared = self.prepare(selection.settings)
        _check_decision(selection.settings, prepared.problem)
        class_weights = prepared.class_weights(selection.settings)
        jobs = []
        for trial, changes in selection.trials.items():
            settings = selection.settings.changed(changes)
            job = Job(
                trial=trial,
                problem=prepared.problem,
                model=settings.model,
                loss=settings.loss,
                optimizer=settings.optimizer,
                trainer=settings.trainer,
                seed=settings.seed,
                class_weights=class_weights,
            )
            job.model.check(job)
            jobs.append(job)
        return Task(selection, prepared, jobs)


def _table_key(source: Source, dataset: Dataset) -> str:
    """The same for one table whichever of its columns are inputs, so it is taken from the files."""
    paths = [path for key in source.path_keys for path in as_list(getattr(source, key)) if path]
    digest = hashlib.sha256(repr((source.source, len(dataset.y), dataset.classes)).encode())
    for path in map(Path, paths):
        if not path.is_file():
            return dataset.digest
        with path.open("rb") as file:
            digest.update(file.read(_HASHED_BYTES) + b"%d" % path.stat().st_size)
    return digest.hexdigest()


def _prepare(
    dataset: Dataset, table_key: str, settings: Settings, precision: type[np.floating]
) -> Prepared:
    rows = partition(dataset, settings.split, settings.cleaning)
    x, y = dataset.x[rows.train], dataset.y[rows.train]
    transform = settings.features.fit(
        dataset.inputs, x, y, dense=settings.model.dense, auto_clip=dataset.auto_clip
    )
    held_out = np.concatenate([rows.test[:1], rows.val[:1]])
    frame = Frame(
        target=dataset.target,
        classes=dataset.classes,
        transform=transform,
        low=np.fmin.reduce(x).astype(np.float64),
        high=np.fmax.reduce(x).astype(np.float64),
        example=dataset.x[held_out[0]].astype(np.float64) if len(held_out) else None,
        origin=dataset.origin,
    )
    problem = Problem(
        columns=transform.outputs,
        classes=dataset.classes,
        x_train=transform(x, precision),
        y_train=y,
        x_val=transform(dataset.x[rows.val], precision),
        y_val=dataset.y[rows.val],
    )
    return Prepared(dataset, table_key, rows, frame, problem)


def _check_decision(settings: Settings, problem: Problem) -> None:
    if not settings.decision.is_plain and len(problem.classes) != 2:
        raise UserError(
            f"decision.* is for two classes; this data has {len(problem.classes)}. Drop those keys."
        )
    if settings.decision.needs_validation and len(np.unique(problem.y_val)) < 2:
        raise UserError(
            "Calibration and a chosen threshold need validation rows of both classes. "
            "Raise split.val."
        )
