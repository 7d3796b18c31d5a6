"""The columns that prediction adds to a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pyarrow as pa

from wilt_exp.base.arrays import Bools, Floats, Ints
from wilt_exp.data.tables.matching import Matched
from wilt_exp.data.tables.spelling import listing
from wilt_exp.data.tables.table import Piece
from wilt_exp.models.saved import Model

LISTED_OUTSIDE = 5
_PIECE_VALUES = 1 << 21


@dataclass(frozen=True)
class Prediction:
    x: Floats
    scores: Floats
    predicted: Ints
    outside: Bools
    """(rows, inputs) numbers beyond the training range, and unseen categories."""
    columns: list[pa.Array]
    """In the order of `added_names`."""


def added_names(model: Model, *, rule: bool) -> list[str]:
    scores = (f"score_{label}" for label in model.classes)
    return ["predicted", *scores, "outside_range", *(["rule"] if rule else [])]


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


def predict_piece(model: Model, matched: Matched, piece: Piece, *, rule: bool) -> Prediction:
    x, unseen = matched.read(piece)
    scores = model.scores(np.ascontiguousarray(x))
    predicted = model.decision.classify(scores)
    numeric = np.array([column.categories is None for column in model.inputs])
    outside = (model.outside_training_range(x) & numeric) | unseen
    columns = [
        pa.array(model.classes).take(predicted),
        *map(pa.array, scores.T),
        _named(outside, [column.name for column in model.inputs]),
    ]
    if rule:
        from wilt_exp.models.tree.rules import fired_rules

        columns.append(pa.array(fired_rules(model, np.ascontiguousarray(x)), pa.string()))
    return Prediction(x, scores, predicted, outside, columns)


def _named(outside: Bools, names: Sequence[str]) -> pa.Array:
    """For each row, the names of its flagged inputs. Each distinct list is spelled once."""
    flagged = np.flatnonzero(outside.any(axis=1))
    packed = np.ascontiguousarray(np.packbits(outside[flagged], axis=1))
    _, firsts, kinds = np.unique(
        packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    texts = [
        listing(list(compress(names, outside[row])), LISTED_OUTSIDE, str) for row in flagged[firsts]
    ]
    codes = np.zeros(len(outside), np.intp)
    codes[flagged] = kinds + 1
    return pa.array(["", *texts]).take(codes)
