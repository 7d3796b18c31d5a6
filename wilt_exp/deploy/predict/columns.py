"""The columns that prediction adds to a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pyarrow as pa

from wilt_exp.base.arrays import Bools, Floats, Ints
from wilt_exp.data.tables.matching import Matched, Values
from wilt_exp.data.tables.spelling import listing
from wilt_exp.data.tables.table import OpenTable, Piece
from wilt_exp.models.saved import Model

LISTED_INPUTS = 5
NO_CLASS = -1
_PIECE_VALUES = 1 << 21


@dataclass(frozen=True)
class Prediction:
    values: Values
    scores: Floats
    predicted: Ints
    """NO_CLASS for a row with no input at all."""
    outside: Bools
    """(rows, inputs) numbers beyond the training range, and unseen categories."""
    columns: list[pa.Array]
    """In the order of `added_names`."""


def added_names(model: Model, *, rule: bool) -> list[str]:
    scores = (f"score_{label}" for label in model.classes)
    return ["predicted", *scores, "outside_range", "missing_inputs", *(["rule"] if rule else [])]


def kept_name(name: str, taken: Sequence[str]) -> str:
    """The name under which a column stays when an added one has its own."""
    return kept_name(f"input_{name}", taken) if name in taken else name


def in_pieces(model: Model, piece: Piece) -> Iterator[Piece]:
    """Pieces that stay small in memory, however many classes and categories there are."""
    step = max(1, _PIECE_VALUES // max(len(model.classes), len(model.frame.transform.outputs)))
    for at in range(0, max(len(piece), 1), step):
        yield Piece(
            [column.slice(at, step) for column in piece.columns], piece.rows[at : at + step]
        )


def match_inputs(model: Model, table: OpenTable) -> Matched:
    return Matched.by_name(table, model.inputs, model.frame.low, model.frame.high)


def predict_piece(model: Model, matched: Matched, piece: Piece, *, rule: bool) -> Prediction:
    values = matched.read(piece)
    x, missing = np.ascontiguousarray(values.x), np.isnan(values.x)
    blank = missing.all(axis=1)
    scores = model.scores(x)
    predicted = np.where(blank, NO_CLASS, model.decision.classify(scores))
    numeric = np.array([column.categories is None for column in model.inputs])
    outside = (model.outside_training_range(values.x) & numeric) | values.unseen
    names, nulls = [column.name for column in model.inputs], blank if blank.any() else None
    columns = [
        pa.array(model.classes).take(pa.array(predicted, mask=nulls)),
        *(pa.array(column, mask=nulls) for column in scores.T),
        _named(outside, names),
        _named(missing, names),
    ]
    if rule:
        from wilt_exp.models.tree.rules import fired_rules

        columns.append(pa.array(fired_rules(model, x), pa.string(), mask=nulls))
    return Prediction(values, scores, predicted, outside, columns)


def _named(flags: Bools, names: Sequence[str]) -> pa.Array:
    """For each row, the names of its flagged inputs. Each distinct list is spelled once."""
    if not flags.any():
        return pa.repeat("", len(flags))
    flagged = np.flatnonzero(flags.any(axis=1))
    packed = np.ascontiguousarray(np.packbits(flags[flagged], axis=1))
    _, firsts, kinds = np.unique(
        packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    texts = [
        listing(list(compress(names, flags[row])), LISTED_INPUTS, str) for row in flagged[firsts]
    ]
    codes = np.zeros(len(flags), np.intp)
    codes[flagged] = kinds + 1
    return pa.array(["", *texts]).take(codes)
