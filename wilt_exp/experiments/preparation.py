"""Reading each data set once, and preparing each split once."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wilt_exp.base.arrays import Floats, Ints, Keys
from wilt_exp.base.documents import digest
from wilt_exp.base.errors import UserError
from wilt_exp.base.tensors import pack
from wilt_exp.config.settings import Settings
from wilt_exp.data.dataset import Dataset, Source
from wilt_exp.data.origin import fingerprint, start_and_size
from wilt_exp.data.splits import Partition, partition
from wilt_exp.models.family import Job, Problem
from wilt_exp.models.frame import Frame, whole_columns
from wilt_exp.models.saved import frame_parts
from wilt_exp.record.batches import ROLES, PackedSplit
from wilt_exp.record.results import DataCounts

MEMORY_BUDGET = 400e6
"""Bytes of prepared splits that are kept, or fitted together."""


@dataclass(frozen=True, eq=False)
class LoadedData:
    dataset: Dataset
    table_key: str
    """The same for one table whichever of its columns are inputs."""

    @cached_property
    def row_table(self) -> str:
        """Names the record's file of this data's rows."""
        ids = {name: values.tolist() for name, values in self.dataset.ids.items()}
        return digest(
            [
                self.dataset.digest,
                ids,
                hashlib.sha256(self.dataset.source_rows.tobytes()).hexdigest(),
            ]
        )


@dataclass(frozen=True, eq=False)
class Prepared:
    """One split of the data, transformed for a family."""

    data: LoadedData
    rows: Partition
    frame: Frame
    problem: Problem

    @property
    def dataset(self) -> Dataset:
        return self.data.dataset

    @property
    def memory(self) -> int:
        return self.problem.x_train.nbytes + self.problem.x_val.nbytes

    @cached_property
    def packed(self) -> PackedSplit:
        roles = np.full(len(self.dataset.y), ROLES.index("removed"), np.int8)
        for side in ("train", "val", "test"):
            roles[getattr(self.rows, side)] = ROLES.index(side)
        return PackedSplit(pack(*frame_parts(self.frame)), roles)

    @cached_property
    def row_keys(self) -> dict[str, str]:
        return {side: self.row_key(getattr(self.rows, side)) for side in ("val", "test")}

    def row_key(self, rows: Ints) -> str:
        """Equal for the same rows of the same table, whichever inputs and cleaning are used."""
        labelled = np.column_stack([rows, self.dataset.y[rows]]).astype(np.int64)
        return hashlib.sha256(self.data.table_key.encode() + labelled.tobytes()).hexdigest()[:16]

    def counts(self, class_weights: Floats) -> DataCounts:
        return DataCounts(
            name=self.dataset.name,
            rows=len(self.dataset.y),
            removed=self.rows.removed,
            train=len(self.rows.train),
            val=len(self.rows.val),
            test=len(self.rows.test),
            split=self.rows.method,
            class_weights=dict(zip(self.dataset.classes, class_weights.tolist(), strict=True)),
        )

    def jobs(self, settings: Settings, trials: dict[int, Keys], shard: int = 0) -> list[Job]:
        """Raises `UserError` for those that cannot work on these rows."""
        _check_decision(settings, self.problem)
        class_weights, jobs = self._class_weights(settings), []
        for number, changes in trials.items():
            own = settings.for_trial(changes)
            job = Job(
                trial=number,
                problem=self.problem,
                model=own.model,
                loss=own.loss,
                optimizer=own.optimizer,
                trainer=own.trainer,
                seed=own.seed,
                class_weights=class_weights,
                shard=shard,
            )
            job.model.check(job)
            jobs.append(job)
        return jobs

    def _class_weights(self, settings: Settings) -> Floats:
        counts = self.problem.class_counts
        if settings.loss.weights_from == "all":
            held_out = self.dataset.y[np.concatenate([self.rows.val, self.rows.test])]
            counts = counts + np.bincount(held_out, minlength=len(counts))
        return settings.loss.class_weights(self.dataset.classes, counts)


class Preparer:
    def __init__(self) -> None:
        self.loaded: dict[Source, LoadedData] = {}
        self._prepared: dict[tuple[object, ...], Prepared] = {}
        self._bytes = 0

    def dataset(self, source: Source) -> Dataset:
        if source not in self.loaded:
            dataset = _loaded(source)
            self.loaded[source] = LoadedData(dataset, _table_key(source, dataset))
        return self.loaded[source].dataset

    def prepare(self, settings: Settings) -> Prepared:
        can = settings.model.capabilities
        sections = (settings.data, settings.split, settings.cleaning, settings.features)
        key = (*sections, settings.model.takes_missing_values, can.float32)
        if key not in self._prepared:
            if self._bytes > MEMORY_BUDGET:
                self._prepared, self._bytes = {}, 0
            self.dataset(settings.data)
            self._prepared[key] = _prepare(self.loaded[settings.data], settings)
            self._bytes += self._prepared[key].memory
        return self._prepared[key]


def _loaded(source: Source) -> Dataset:
    dataset = source.load()
    files = [path for path in (*source.paths, *dataset.images) if path.is_file()]
    origin = replace(dataset.origin, files=tuple(sorted(set(map(fingerprint, files)))))
    return replace(dataset, origin=origin)


def _table_key(source: Source, dataset: Dataset) -> str:
    """It is taken from the files, where there are any."""
    if dataset.table_key:
        return dataset.table_key
    paths = source.paths
    hashed = hashlib.sha256(repr((source.source, len(dataset.y), dataset.classes)).encode())
    is_ours = type(source).__module__.startswith("wilt_exp.")
    if not (paths or is_ours) or not all(path.is_file() for path in paths):
        return dataset.digest
    for path in paths:
        hashed.update(start_and_size(path))
    return hashed.hexdigest()


def _prepare(data: LoadedData, settings: Settings) -> Prepared:
    dataset, can = data.dataset, settings.model.capabilities
    rows = partition(dataset, settings.split, settings.cleaning)
    x, y = dataset.x[rows.train], dataset.y[rows.train]
    dense = not settings.model.takes_missing_values
    transform = settings.features.fit(
        dataset.inputs, x, y, dense=dense, auto_clip=dataset.auto_clip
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
        data=dataset.name,
        whole=whole_columns(x),
    )
    precision = np.float32 if can.float32 else np.float64
    problem = Problem(
        columns=transform.outputs,
        classes=dataset.classes,
        x_train=transform(x, precision),
        y_train=y,
        x_val=transform(dataset.x[rows.val], precision),
        y_val=dataset.y[rows.val],
        train_units=rows.units[rows.train],
        val_units=rows.units[rows.val],
    )
    return Prepared(data, rows, frame, problem)


def _check_decision(settings: Settings, problem: Problem) -> None:
    if not settings.decision.is_plain and len(problem.classes) != 2:
        raise UserError(
            f"decision.* is for two classes; this data has {len(problem.classes)}. Drop those keys."
        )
    if settings.decides_on_validation_rows and len(np.unique(problem.y_val)) < 2:
        raise UserError(
            "Calibration and a chosen threshold need validation rows of both classes. "
            "Raise split.val."
        )
