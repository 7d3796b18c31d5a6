"""scikit-learn's X, y and groups, as our data. Cells are read as those of any table."""

from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from numbers import Number
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d, validate_data

from wilt_exp.base.arrays import Array, Floats, Ints
from wilt_exp.base.errors import UserError
from wilt_exp.data.dataset import Dataset, Source
from wilt_exp.data.file import File
from wilt_exp.data.origin import Origin
from wilt_exp.data.tables.dataframe import FrameTable, Series
from wilt_exp.data.tables.faults import map_gathering
from wilt_exp.data.tables.kinds import take_chosen
from wilt_exp.data.tables.matching import Matched, with_origin
from wilt_exp.data.tables.options import Options
from wilt_exp.data.tables.positive import positive_last
from wilt_exp.models.frame import Frame

_CELL_TYPES = (str, Number, np.bool_, date, time, timedelta)
_EPOCH = pd.Timestamp(0, tz="UTC", unit="s")


def checked_rows(estimator: BaseEstimator, X: Any, *, reset: bool) -> FrameTable:
    """scikit-learn checks the shape and the names, or with `reset` notes them on the estimator."""
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise UserError(f"X needs at least one row and one column; its shape is {X.shape}.")
        frame = validate_data(estimator, X, reset=reset, skip_check_array=True)
    else:
        # As objects, so that a category's name does not turn the numbers beside it into text.
        rows = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
        array = validate_data(estimator, rows, reset=reset, dtype=None, ensure_all_finite=False)
        if np.ma.is_masked(X):
            array = np.ma.array(array, mask=X.mask)
        frame = pd.DataFrame(array, copy=False)
    if any(kind.kind in "OMc" for kind in frame.dtypes):
        frame = pd.concat([_learnable(series) for _, series in frame.items()], axis=1)
    return FrameTable.of(frame, "X")


def _learnable(series: Series) -> Series:
    """A date, which a table only carries along, becomes the days since 1970."""
    if series.dtype == object:
        for kind in set(map(type, series.dropna())):
            if not issubclass(kind, _CELL_TYPES):
                raise TypeError(
                    "The X argument must be made of strings, dates and numbers, but its column "
                    f"{series.name} holds a {kind.__name__}."
                )
        is_dated = pd.api.types.infer_dtype(series) in ("date", "datetime")
        series = pd.to_datetime(series, utc=True) if is_dated else series.infer_objects()
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.start_time
    if series.dtype.kind == "M":
        return (pd.to_datetime(series, utc=True) - _EPOCH) / pd.Timedelta(days=1)
    if series.dtype.kind == "c":
        raise UserError(f"Complex data not supported: X has it in column {series.name}.")
    return series


@dataclass(frozen=True)
class Labelled:
    rows: FrameTable
    classes: Array
    """The user's own labels, sorted."""
    y: Ints
    groups: Ints | None

    @classmethod
    def of(cls, rows: FrameTable, y: ArrayLike | None, groups: ArrayLike | None) -> Self:
        if y is None:
            raise UserError("Classifier requires y to be passed, but the target y is None.")
        check_consistent_length(rows.piece.rows, labels := _labels(y), groups)
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise UserError(f"y has only one class, {classes[0]}. Training needs two.")
        return cls(rows, classes, codes, None if groups is None else _group_numbers(groups))

    @property
    def names(self) -> list[str]:
        """Those of the classes, as config keys such as `loss.weights` give them."""
        return list(map(str, self.classes))

    def dataset(self, source: Source) -> Dataset:
        assert isinstance(source, File)
        table = self.rows.open(source.options())
        coded = {table.require(name, "data.categorical") for name in source.categorical}
        columns = [table.column(self.rows.piece, place) for place in range(len(table.names))]
        taken = map_gathering(lambda c: take_chosen(c, categorical=c.place in coded), columns)
        counts = dict(zip(self.names, np.bincount(self.y).tolist(), strict=True))
        classes = positive_last(counts, source.positive, "y")
        return Dataset(
            name="X",
            inputs=tuple(own.input for own in taken),
            target="y",
            classes=classes,
            x=np.ascontiguousarray(np.array([own.values for own in taken]).T),
            y=np.array(list(map(classes.index, self.names)))[self.y],
            source_rows=self.rows.piece.rows + 1,
            groups=self.groups,
            origin=Origin(
                missing=source.missing, fill_values=source.fill_values, decimal=source.decimal
            ),
        )


def input_values(rows: FrameTable, frame: Frame) -> Floats:
    """By their places, as scikit-learn matches columns."""
    options = replace(with_origin(Options(), frame.origin), decimal=frame.origin.decimal)
    inputs = frame.transform.inputs
    matched = Matched(rows.open(options), inputs, list(range(len(inputs))), frame.low, frame.high)
    return np.ascontiguousarray(matched.read(rows.piece).x)


def _labels(y: ArrayLike) -> Array:
    labels = column_or_1d(np.asarray(y), warn=True)
    if lacking := int(pd.isna(labels).sum()):
        raise UserError(f"y contains NaN: {lacking:,} of its rows have no label. Leave them out.")
    if labels.dtype == object:
        # scikit-learn knows only text among objects.
        labels = pd.Series(labels, dtype=object).infer_objects().to_numpy()
    if labels.dtype.kind != "O":
        check_classification_targets(labels)
    elif len({isinstance(label, str) for label in labels}) > 1:
        raise UserError("y mixes text with other labels. Convert it, as with y.astype(str).")
    return labels


def _group_numbers(groups: ArrayLike) -> Ints:
    numbers, _ = pd.factorize(column_or_1d(np.asarray(groups), input_name="groups"))
    if lacking := int((numbers < 0).sum()):
        raise UserError(f"groups lacks a value for {lacking:,} of the rows. Fill them in.")
    return numbers
