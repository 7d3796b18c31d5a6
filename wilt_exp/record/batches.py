"""Finished batches: the results of fitting, which are never changed."""

import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wilt_exp.base.arrays import Array, Floats, Ints
from wilt_exp.base.atomic import PARTIAL_PREFIX, atomically
from wilt_exp.base.documents import to_json, typed
from wilt_exp.base.errors import UserError
from wilt_exp.base.tensors import pack, unpack
from wilt_exp.record.results import Predictions, Result, Side

LOSS_CURVES = ("train/loss", "val/loss")
ROLES = ("train", "val", "test", "removed")
TRIALS_FILE = "trials.parquet"
_CURVE_PREFIX = "curve:"
_PREDICTED_SIDES: tuple[Side, ...] = ("test", "last_test")


@dataclass(frozen=True, eq=False)
class PackedSplit:
    frame: bytes
    roles: Ints
    """(rows,) int8 places in ROLES."""


@dataclass(frozen=True)
class PackedTrial:
    number: int
    curves: Mapping[str, Floats] = field(default_factory=dict)
    weights: bytes | None = None
    last_weights: bytes | None = None


@dataclass(frozen=True)
class Packed:
    """A result with its bulky parts, which are read only when they are needed."""

    result: Result
    trials: Sequence[PackedTrial]
    split: PackedSplit | None = None
    predictions: Mapping[Side, Predictions] = field(default_factory=dict)


@dataclass(frozen=True)
class Home:
    batch: Path
    split: int
    """The row of the batch's table that has the frame."""
    predictions: Mapping[Side, Predictions]


class Batches:
    """A selection that was run twice counts once."""

    marker = "results.parquet"

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.results: dict[str, Result] = {}
        """By key."""
        self.homes: dict[str, Home] = {}
        self._holders: dict[int, str] = {}
        self._known: set[Path] = set()

    def refresh(self) -> Self:
        """Read the batches that others have written."""
        found = {path.parent for path in self.folder.glob(f"*/{self.marker}")}
        for batch in sorted(found - self._known):
            if not batch.name.startswith(PARTIAL_PREFIX):
                self._add(batch, self.read_results(batch))
        return self

    def read_results(self, batch: Path) -> list[tuple[Result, Home]]:
        results = []
        for row in read_columns(batch / self.marker).to_pylist():
            tests = {s: Predictions(**unpack(row[s])[1]) for s in _PREDICTED_SIDES if row[s]}
            results.append((typed(Result, row["result"]), Home(batch, row["split"], tests)))
        return results

    def write(self, packed: Sequence[Packed], name: str | None = None) -> None:
        batch = self.folder / (name or f"{time.time_ns() // 1000}-{uuid.uuid4().hex[:8]}")
        splits = list(dict.fromkeys(own.split for own in packed if own.split))
        places = {split: place for place, split in enumerate(splits)}
        homes = [Home(batch, places[p.split] if p.split else -1, p.predictions) for p in packed]
        results = [own.result for own in packed]
        tables = {
            self.marker: _result_table(results, homes),
            "splits.parquet": _split_table(splits),
            TRIALS_FILE: _trial_table([trial for own in packed for trial in own.trials]),
        }
        with atomically(batch, sync=True) as partial:
            partial.mkdir()
            for file, table in tables.items():
                # Statistics would copy a large model several times.
                pq.write_table(
                    table,
                    partial / file,
                    use_dictionary=False,
                    write_statistics=False,
                    write_page_checksum=True,
                )
        self._add(batch, list(zip(results, homes, strict=True)))

    def predictions(self, result: Result, side: Side = "test") -> Predictions | None:
        is_asked_for = side in result.entry.tested
        return self.homes[result.entry.key].predictions.get(side) if is_asked_for else None

    def frame(self, result: Result) -> bytes:
        return self._split_cell(result, "frame")

    def roles(self, result: Result) -> Ints:
        return np.frombuffer(self._split_cell(result, "roles"), np.int8)

    def trials(self, results: Sequence[Result]) -> list[PackedTrial]:
        trials = []
        for row in self._trial_columns(results, bool).to_pylist():
            curves = {
                name.removeprefix(_CURVE_PREFIX): np.array(values, np.float32)
                for name, values in row.items()
                if name.startswith(_CURVE_PREFIX) and values is not None
            }
            weights = map(self.current_weights, (row["weights"], row["last_weights"]))
            trials.append(PackedTrial(row["trial"], curves, *weights))
        return trials

    def weights(self, result: Result, *, last_epoch: bool) -> dict[int, bytes | None]:
        """By trial."""
        column = "last_weights" if last_epoch else "weights"
        table = self._trial_columns([result], lambda name: name == column)
        return {row["trial"]: self.current_weights(row[column]) for row in table.to_pylist()}

    def current_weights(self, stored: bytes | None) -> bytes | None:
        """An older format converts them here."""
        return stored

    def curves(self, results: Sequence[Result]) -> pa.Table:
        """A row for each trial and epoch."""
        table = self._trial_columns(results, lambda name: name.startswith(_CURVE_PREFIX))
        lists = {name: table[name].combine_chunks() for name in table.column_names[1:]}
        epochs = pc.list_value_length(lists[_CURVE_PREFIX + LOSS_CURVES[0]]).fill_null(0).to_numpy()
        trials = np.repeat(table["trial"].to_numpy(), epochs)
        starts = np.repeat(np.cumsum(epochs, dtype=np.int32) - epochs, epochs)
        columns = {"trial": trials, "epoch": np.arange(len(trials), dtype=np.int32) - starts}
        for name, curve in lists.items():
            values = np.full(len(trials), np.nan, np.float32)
            present = curve.is_valid().to_numpy(zero_copy_only=False)
            values[np.repeat(present, epochs)] = curve.flatten().to_numpy()
            columns[name.removeprefix(_CURVE_PREFIX)] = values
        return pa.table(columns)

    def _add(self, batch: Path, found: Sequence[tuple[Result, Home]]) -> None:
        self._known.add(batch)
        for result, home in found:
            key = result.entry.key
            # A cluster job that outlived its command may have used numbers that are now taken.
            rivals = {key, *(self._holders.get(trial.number, key) for trial in result.trials)}
            rivals = {rival for rival in rivals if rival in self.results}
            if all(self._gives_way(rival, key, home) for rival in rivals):
                for rival in rivals:
                    self._remove(rival)
                self.results[key], self.homes[key] = result, home
                self._holders |= {trial.number: key for trial in result.trials}

    def _gives_way(self, known: str, key: str, home: Home) -> bool:
        """A failure does, and so does the same result without its test."""
        is_less_tested = len(self.homes[known].predictions) < len(home.predictions)
        return self.results[known].status == "failed" or (known == key and is_less_tested)

    def _remove(self, key: str) -> None:
        for trial in self.results.pop(key).trials:
            del self._holders[trial.number]
        del self.homes[key]

    def _split_cell(self, result: Result, column: str) -> bytes:
        home = self.homes[result.entry.key]
        table = read_columns(home.batch / "splits.parquet", lambda name: name == column)
        return table[column][home.split].as_py()

    def _trial_columns(self, results: Sequence[Result], wanted: Callable[[str], bool]) -> pa.Table:
        by_batch: dict[Path, list[int]] = {}
        for result in results:
            numbers = by_batch.setdefault(self.homes[result.entry.key].batch, [])
            numbers += (trial.number for trial in result.trials)
        parts = [] if results else [_trial_table([]).drop_columns(["weights", "last_weights"])]
        for batch, numbers in by_batch.items():
            table = read_columns(batch / TRIALS_FILE, lambda name: name == "trial" or wanted(name))
            parts.append(table.filter(pc.is_in(table["trial"], pa.array(numbers, pa.int32()))))
        return pa.concat_tables(parts, promote_options="default").sort_by("trial")


def read_columns(path: Path, wanted: Callable[[str], bool] = bool) -> pa.Table:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            return file.read(list(filter(wanted, file.schema_arrow.names)), use_threads=False)
    except (OSError, pa.ArrowException) as error:
        raise UserError(
            f"{path} is damaged ({error}). Delete the folder {path.parent} and run the "
            "experiment's command again, with the same out, to redo that batch."
        ) from error


def _blobs(values: Sequence[bytes | None]) -> pa.Array:
    return pa.array(values, pa.large_binary())


def _result_table(results: Sequence[Result], homes: Sequence[Home]) -> pa.Table:
    def packed(predictions: Predictions | None) -> bytes | None:
        return pack({}, vars(predictions)) if predictions else None

    tests: dict[str, pa.Array] = {
        s: _blobs([packed(home.predictions.get(s)) for home in homes]) for s in _PREDICTED_SIDES
    }
    texts = [to_json(result, strict=False) for result in results]
    splits = [home.split for home in homes]
    return pa.table({"result": texts, "split": splits, **tests})


def _split_table(splits: Sequence[PackedSplit]) -> pa.Table:
    frames, roles = [own.frame for own in splits], [own.roles.tobytes() for own in splits]
    return pa.table({"frame": _blobs(frames), "roles": _blobs(roles)})


def _trial_table(trials: Sequence[PackedTrial]) -> pa.Table:
    names = dict.fromkeys([*LOSS_CURVES, *(name for trial in trials for name in trial.curves)])
    return pa.table(
        {
            "trial": pa.array([trial.number for trial in trials], pa.int32()),
            "weights": _blobs([trial.weights for trial in trials]),
            "last_weights": _blobs([trial.last_weights for trial in trials]),
        }
        | {_CURVE_PREFIX + name: _lists([t.curves.get(name) for t in trials]) for name in names}
    )


def _lists(parts: Sequence[Array | None]) -> pa.Array:
    offsets = np.cumsum([0, *(0 if part is None else len(part) for part in parts)])
    present = [part for part in parts if part is not None]
    values = np.concatenate([[], *present], dtype=np.float32, casting="same_kind")
    missing = pa.array([part is None for part in parts], pa.bool_())
    return pa.LargeListArray.from_arrays(offsets, values, mask=missing)
