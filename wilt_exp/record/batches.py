"""Finished batches: the immutable part of a record, from which the rest is derived."""

import json
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from safetensors.numpy import load, save

from wilt_exp.base.arrays import Array, Floats, Ints, Json
from wilt_exp.base.atomic import atomically
from wilt_exp.base.documents import to_json
from wilt_exp.base.errors import UserError

FINISHED, PRUNED, FAILED = "finished", "pruned", "failed"
LOSS_CURVES = ("train/loss", "val/loss")
_CURVE_PREFIX = "curve:"
_PREDICTED_SIDES = ("test", "last_test")


@dataclass(frozen=True, kw_only=True)
class TrialResult:
    trial: int
    selection: int
    row: Json
    """Its row of `trials.csv`."""
    curves: Mapping[str, Floats] = field(default_factory=dict)
    weights: bytes | None = None
    last_weights: bytes | None = None


@dataclass(frozen=True, eq=False)
class Predictions:
    rows: Ints
    """Places in the data set."""
    actual: Ints
    predicted: Ints
    scores: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    """The result of a selection: the trials that compete on one split and yield one model."""

    selection: int
    arm: int
    place: Json
    """`repeat`, `fold` or `candidate`, where the plan has them."""
    changes: Json
    """What the study changed in the arm's config."""
    trials: dict[str, Json]
    """By trial number, what the model family changed beyond that."""
    status: str
    error: str | None = None
    """The traceback of a failure."""
    chosen: list[int] = field(default_factory=list)
    """The trials that make up the model: the best one, or all of an ensemble."""
    decision: Json = field(default_factory=dict)
    data: Json = field(default_factory=dict)
    size: Json = field(default_factory=dict)
    metrics: dict[str, Json] = field(default_factory=dict)
    """By rows: train, val, test, and last_test for the last epoch's weights."""
    row_keys: dict[str, str] = field(default_factory=dict)
    """Hashes of the val and test rows. Results are comparable where they are equal."""
    seconds: float = 0.0
    frame: bytes | None = None
    predictions: dict[str, Predictions] = field(default_factory=dict)
    """For test and last_test."""


def pack(spec: Json, arrays: Mapping[str, Array]) -> bytes:
    """A JSON document and some arrays, as safetensors."""
    tensors = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return save(tensors | {"__spec__": np.frombuffer(json.dumps(spec).encode(), np.uint8)})


def unpack(blob: bytes) -> tuple[Json, dict[str, Array]]:
    arrays = load(blob)
    return json.loads(arrays.pop("__spec__").tobytes()), arrays


class Batches:
    """A record's batches. A selection that was run twice counts once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.outcomes: dict[int, Outcome] = {}
        self._homes: dict[int, Path] = {}
        self._known: set[Path] = set()

    def refresh(self) -> Self:
        """Read the batches that others have written."""
        for batch in sorted(set(self.folder.glob("[0-9]*")) - self._known):
            self._add(batch, _outcomes(_read(batch / "selections.parquet")))
        return self

    def write(self, outcomes: Sequence[Outcome], trials: Sequence[TrialResult]) -> None:
        batch = self.folder / f"{outcomes[0].selection:07}-{uuid.uuid4().hex[:8]}"
        with atomically(batch) as partial:
            partial.mkdir()
            tables = {"selections": _outcome_table(outcomes), "trials": _trial_table(trials)}
            for name, table in tables.items():
                path = partial / f"{name}.parquet"
                pq.write_table(table, path, use_dictionary=["frame"], write_page_checksum=True)
        self._add(batch, outcomes)

    def _add(self, batch: Path, outcomes: Sequence[Outcome]) -> None:
        self._known.add(batch)
        for outcome in outcomes:
            known = self.outcomes.get(outcome.selection)
            if known is None or known.status == FAILED:
                self.outcomes[outcome.selection], self._homes[outcome.selection] = outcome, batch

    def rows(self, selections: Sequence[int]) -> list[Json]:
        """The rows of `trials.csv`, in order."""
        texts = self._trials(selections, lambda name: name == "row")["row"].to_pylist()
        return json.loads(f"[{','.join(texts)}]")

    def curves(self, selections: Sequence[int]) -> pa.Table:
        """A row for each trial and epoch."""
        table = self._trials(selections, lambda name: name.startswith(_CURVE_PREFIX))
        lists = {name: table[name].combine_chunks() for name in table.column_names[2:]}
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

    def weights(self, outcome: Outcome, trials: Sequence[int], *, last: bool) -> list[bytes | None]:
        column = "last_weights" if last else "weights"
        path = self._homes[outcome.selection] / "trials.parquet"
        table = _read(path, lambda name: name == column)
        places = pc.index_in(pa.array(trials, pa.int32()), table["trial"].combine_chunks())
        return table[column].take(places).to_pylist()

    def _trials(self, selections: Sequence[int], wanted: Callable[[str], bool]) -> pa.Table:
        by_home: dict[Path, list[int]] = {}
        for selection in selections:
            by_home.setdefault(self._homes[selection], []).append(selection)
        parts = []
        for home, own in by_home.items():
            table = _read(home / "trials.parquet", wanted)
            parts.append(table.filter(pc.is_in(table["selection"], pa.array(own, pa.int32()))))
        return pa.concat_tables(parts, promote_options="default").sort_by("trial")


def _read(path: Path, wanted: Callable[[str], bool] = bool) -> pa.Table:
    """The columns that number the rows, and those with a wanted name."""
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            names = file.schema_arrow.names
            columns = [name for name in names if name in ("trial", "selection") or wanted(name)]
            return file.read(columns, use_threads=False)
    except (OSError, pa.ArrowException) as error:
        raise UserError(
            f"{path} is damaged ({error}). Delete the folder {path.parent} and run the "
            "experiment's command again, with the same out, to redo that batch."
        ) from error


def _list_array(parts: Sequence[Array | None], dtype: type[np.generic]) -> pa.Array:
    offsets = np.cumsum([0, *(0 if part is None else part.size for part in parts)])
    present = [part.ravel() for part in parts if part is not None]
    values = np.concatenate([np.empty(0, dtype), *present], dtype=dtype, casting="same_kind")
    missing = pa.array([part is None for part in parts])
    return pa.LargeListArray.from_arrays(offsets, values, mask=missing)


def _trial_table(trials: Sequence[TrialResult]) -> pa.Table:
    names = dict.fromkeys([*LOSS_CURVES, *(name for trial in trials for name in trial.curves)])
    return pa.table(
        {
            "trial": pa.array([trial.trial for trial in trials], pa.int32()),
            "selection": pa.array([trial.selection for trial in trials], pa.int32()),
            "row": [to_json(trial.row) for trial in trials],
            "weights": pa.array([trial.weights for trial in trials], pa.large_binary()),
            "last_weights": pa.array([trial.last_weights for trial in trials], pa.large_binary()),
        }
        | {
            _CURVE_PREFIX + name: _list_array([t.curves.get(name) for t in trials], np.float32)
            for name in names
        }
    )


def _outcome_table(outcomes: Sequence[Outcome]) -> pa.Table:
    plain = [own.name for own in fields(Outcome) if own.name not in ("frame", "predictions")]
    blobs = {"frame": [outcome.frame for outcome in outcomes]} | {
        side: [
            pack({}, vars(o.predictions[side])) if side in o.predictions else None for o in outcomes
        ]
        for side in _PREDICTED_SIDES
    }
    return pa.table(
        {"outcome": [to_json({name: getattr(o, name) for name in plain}) for o in outcomes]}
        | {name: pa.array(values, pa.large_binary()) for name, values in blobs.items()}
    )


def _outcomes(table: pa.Table) -> list[Outcome]:
    return [
        Outcome(
            **json.loads(row["outcome"]),
            frame=row["frame"],
            predictions={s: Predictions(**unpack(row[s])[1]) for s in _PREDICTED_SIDES if row[s]},
        )
        for row in table.to_pylist()
    ]
