"""Prediction on a pandas DataFrame."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from wilt_exp.base.errors import UserError
from wilt_exp.data.tables.cells import plain
from wilt_exp.data.tables.faults import map_gathering
from wilt_exp.data.tables.matching import with_origin
from wilt_exp.data.tables.options import Options
from wilt_exp.data.tables.table import OpenTable, Piece
from wilt_exp.deploy.predict.columns import (
    added_names,
    in_pieces,
    kept_name,
    match_inputs,
    predict_piece,
)
from wilt_exp.models.saved import Model

if TYPE_CHECKING:
    import pandas as pd


def predict_frame(model: Model, frame: "pd.DataFrame", *, rule: bool = False) -> "pd.DataFrame":
    """A copy of `frame` with the columns that `wilt-exp predict` adds."""
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"Prediction needs a pandas DataFrame; got {type(frame).__name__}.")
    # pandas numbers the columns of a file without a header from 0, and we do from 1.
    unnamed = frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    table = OpenTable(
        title="The DataFrame",
        names=[str(name + 1 if unnamed else name).strip() for name in frame.columns],  # type: ignore[operator]
        pieces=(),
        options=with_origin(Options(syntax="data.{}={} in training"), model.frame.origin),
    )
    matched = match_inputs(model, table)
    columns = [
        _as_arrow(frame.iloc[:, place]) if place in matched.places else pa.nulls(len(frame))
        for place in range(frame.shape[1])
    ]
    names, whole = added_names(model, rule=rule), Piece(columns, np.arange(len(frame))).trimmed()
    predict = partial(predict_piece, model, matched, rule=rule)
    predictions = map_gathering(predict, in_pieces(model, whole))
    added = pa.concat_tables(pa.table(prediction.columns, names) for prediction in predictions)
    kept = frame.rename(columns={name: kept_name(name, [*names, *table.names]) for name in names})
    return pd.concat([kept, added.to_pandas().set_axis(frame.index)], axis=1)


def _as_arrow(series: "pd.Series[Any]") -> pa.Array:
    """A column of Python objects may mix numbers and words, so it is read as text."""
    return plain(pa.array(series.astype("str") if series.dtype == object else series))
