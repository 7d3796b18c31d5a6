"""Prediction on a pandas DataFrame, or on an array."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from wilt_exp.base.errors import UserError
from wilt_exp.data.tables.faults import map_gathering
from wilt_exp.data.tables.matching import with_origin
from wilt_exp.data.tables.options import Options
from wilt_exp.data.tables.spelling import listing
from wilt_exp.data.tables.table import OpenTable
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
    from numpy.typing import ArrayLike


def predict_frame(
    model: Model, rows: "pd.DataFrame | ArrayLike", *, rule: bool = False
) -> "pd.DataFrame":
    """The rows as a new DataFrame, with the columns that `wilt-exp predict` adds."""
    import pandas as pd

    from wilt_exp.data.tables.dataframe import FrameTable

    is_frame = isinstance(rows, pd.DataFrame)
    frame = rows if isinstance(rows, pd.DataFrame) else _framed(model, rows)
    table = OpenTable(
        title="The DataFrame" if is_frame else "The array",
        names=_names(model, frame),
        pieces=(),
        options=with_origin(Options(syntax="data.{}={} in training"), model.frame.origin),
    )
    matched = match_inputs(model, table)
    cells = FrameTable.of(frame, table.title, set(matched.places))
    matched = replace(matched, table=replace(table, declared=cells.declared))
    names = added_names(model, rule=rule)
    predict = partial(predict_piece, model, matched, rule=rule)
    predictions = map_gathering(predict, in_pieces(model, cells.piece))
    added = pa.concat_tables(pa.table(prediction.columns, names) for prediction in predictions)
    kept = frame.rename(columns={name: kept_name(name, [*names, *table.names]) for name in names})
    return pd.concat([kept, added.to_pandas().set_axis(frame.index)], axis=1)


def _names(model: Model, frame: "pd.DataFrame") -> list[str]:
    import pandas as pd

    from wilt_exp.data.tables.dataframe import column_names

    width = frame.shape[1]
    # pandas numbers the columns of a file without a header from 0, and we do from 1.
    if model.frame.origin.header is None and frame.columns.equals(pd.RangeIndex(width)):
        return [str(place + 1) for place in range(width)]
    return column_names(frame)


def _framed(model: Model, rows: Any) -> "pd.DataFrame":
    """An array's columns are the model's inputs in order, unless it is a structured one."""
    import pandas as pd

    # As objects, so that a category's name does not turn the numbers beside it into text.
    array = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
    if array.dtype.names:
        return pd.DataFrame(array.ravel())
    inputs = [column.name for column in model.inputs]
    if array.shape[1:] != (len(inputs),):
        found = f"the shape {array.shape}" if array.ndim else type(rows).__name__
        hint = " For one row, write [row]." if array.shape == (len(inputs),) else ""
        raise UserError(
            f"Prediction needs a DataFrame, or an array of the shape (rows, {len(inputs)}) with "
            f"the columns {listing(inputs)}; got {found}.{hint}"
        )
    return pd.DataFrame(array, columns=inputs).infer_objects()
