"""A record's tables: of trials, of predictions and of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from wilt_exp.base.arrays import Array, Ints, Keys
from wilt_exp.base.hydra_text import hydra_text, title
from wilt_exp.record.batches import ROLES, Batches
from wilt_exp.record.results import Predictions, Result
from wilt_exp.record.sweep import Sweep

_ID_PREFIX = "id:"


@dataclass(frozen=True)
class TrialTable:
    columns: list[str]
    rows: list[Keys]
    """By trial number. A row lacks the columns that do not apply to it."""

    @classmethod
    def of(cls, results: Sequence[Result]) -> Self:
        """The columns follow the plan, so that a sweep has the same ones however it grew."""
        rows = {trial.number: result.row(trial) for result in results for trial in result.trials}
        layouts = dict.fromkeys(map(tuple, rows.values()))
        columns = dict.fromkeys(name for layout in layouts for name in layout)
        return cls(list(columns), [rows[number] for number in sorted(rows)])

    def to_arrow(self) -> pa.Table:
        return pa.table({n: _column([row.get(n) for row in self.rows]) for n in self.columns})


def row_table(numbers: Ints, y: Ints, ids: Mapping[str, Array]) -> pa.Table:
    """What a record keeps of a data set: no inputs."""
    carried = {_ID_PREFIX + name: values for name, values in ids.items()}
    return pa.table({"row": numbers, "class": y.astype(np.int16), **carried})


def role_table(result: Result, rows: pa.Table, roles: Ints) -> pa.Table:
    actual = pa.array(result.model.classes).take(rows["class"])
    return _with_ids({}, rows, {"actual": actual, "role": pa.array(ROLES).take(roles)})


def prediction_table(
    listed: Sequence[Result], sweep: Sweep, batches: Batches, row_tables: Mapping[str, pa.Table]
) -> pa.Table:
    names_arms = len({own.entry.arm for own in listed}) > 1 or "repeat" in listed[0].entry.place
    parts = []
    for result in listed:
        entry, classes = result.entry, result.model.classes
        nothing = np.zeros(0, int)
        untested = Predictions(nothing, nothing, nothing, np.zeros((0, len(classes))))
        test, names = batches.predictions(result) or untested, pa.array(classes)
        place: Keys = {key: value for key, value in entry.place.items() if key != "candidate"}
        if names_arms:
            place["arm"] = title(sweep.arms[entry.arm].labels) or "default"
        before = {key: pa.repeat(value, len(test.rows)) for key, value in place.items()}
        after = {"actual": names.take(test.actual), "predicted": names.take(test.predicted)}
        after |= {f"score_{name}": test.scores[:, n] for n, name in enumerate(classes)}
        parts.append(_with_ids(before, row_tables[result.model.row_table].take(test.rows), after))
    return pa.concat_tables(parts, promote_options="permissive")


def _with_ids(before: Keys, rows: pa.Table, after: Keys) -> pa.Table:
    columns = before | {"row": rows["row"]}
    for stored in rows.column_names[2:]:
        name = stored.removeprefix(_ID_PREFIX)
        columns[f"{name} (id)" if name in columns or name in after else name] = rows[stored]
    return pa.table(columns | after)


def _column(values: list[object]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {int, float}:
        return pa.array(values)
    texts = [v if v is None or isinstance(v, str) else hydra_text(v) for v in values]
    return pa.array(texts, pa.string())
