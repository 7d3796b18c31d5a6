"""Prediction from files to a file, a piece at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
from threadpoolctl import threadpool_limits

from wilt_exp.base.arrays import Ints
from wilt_exp.base.console import progress_bar
from wilt_exp.base.threads import map_in_order
from wilt_exp.data.tables.cells import as_text, is_text
from wilt_exp.data.tables.faults import SCREENFUL, BadCell, BadCells
from wilt_exp.data.tables.labels import Labels
from wilt_exp.data.tables.matching import Matched, open_like
from wilt_exp.data.tables.options import Options
from wilt_exp.data.tables.spelling import name_key
from wilt_exp.data.tables.table import OpenTable, Piece
from wilt_exp.data.tables.writing import write_pieces
from wilt_exp.deploy.predict.columns import (
    Prediction,
    added_names,
    in_pieces,
    kept_name,
    match_inputs,
    predict_piece,
)
from wilt_exp.deploy.predict.counts import RowCounts
from wilt_exp.models.saved import Model

_Key = tuple[str, int]
"""A column's name, and how many columns before it in its file have that name."""


def predict_files(
    model: Model, inputs: Sequence[Path], output: Path, options: Options, *, rule: bool = False
) -> RowCounts:
    """Write the rows of all inputs, in order, with their predictions."""
    job = _Job(model, options, rule, typed=output.suffix.lower() == ".parquet")
    tally = RowCounts(model)
    # The pieces already run side by side, so BLAS threads would only get in their way.
    with threadpool_limits(1, "blas"), progress_bar() as bar:
        task = bar.add_task("Predicting", total=None)

        def counted() -> Iterator[pa.Table]:
            for piece in job.pieces(inputs, tally):
                bar.update(task, description=f"Predicted {tally.rows:,} rows")
                yield piece

        write_pieces(counted(), output)
    return tally


@dataclass(frozen=True)
class _Job:
    model: Model
    options: Options
    rule: bool
    typed: bool
    """Whether the output format knows numbers from text."""

    def pieces(self, paths: Sequence[Path], tally: RowCounts) -> Iterator[pa.Table]:
        several = len(paths) > 1
        added = [*(["file"] if several else []), *added_names(self.model, rule=self.rule)]
        # With several files, all are checked and their columns united before any is classified.
        kept: dict[_Key, str] = {}
        for path in paths if several else ():
            for key, name in _keyed(self._open(path).table).items():
                kept.setdefault(key, name)
        for path in paths:
            matched = self._open(path)
            kept = kept or _keyed(matched.table)
            taken = [*added, *kept.values()]
            names = [kept_name(n, taken) if n in added else n for n in kept.values()] + added
            for columns, prediction in self._predictions(matched, tally):
                if several:
                    columns = self._united(matched, columns, list(kept), path)
                yield pa.table([*columns, *prediction.columns], names)
            tally.remarks += matched.table.remarks

    def _open(self, path: Path) -> Matched:
        frame, inputs = self.model.frame, self.model.inputs
        table = open_like(path, self.options, inputs, frame.target, frame.origin)
        return match_inputs(self.model, table)

    def _predictions(
        self, matched: Matched, tally: RowCounts
    ) -> Iterator[tuple[list[pa.Array], Prediction]]:
        pieces = (piece for b in matched.table.stream() for piece in in_pieces(self.model, b))
        bad_cells: list[BadCell] = []
        for piece, prediction in map_in_order(partial(self._predict, matched), pieces):
            if isinstance(prediction, BadCells):
                bad_cells += prediction.cells
                if len(bad_cells) > SCREENFUL:
                    break
            elif not bad_cells:
                tally.add(prediction, self._labels(matched.table, piece))
                yield self._kept_columns(matched, piece, prediction), prediction
        if bad_cells:
            raise BadCells(bad_cells)

    def _predict(self, matched: Matched, piece: Piece) -> tuple[Piece, Prediction | BadCells]:
        """Bad cells are returned, so that those of later pieces can be listed with them."""
        try:
            return piece, predict_piece(self.model, matched, piece, rule=self.rule)
        except BadCells as error:
            return piece, error

    def _labels(self, table: OpenTable, piece: Piece) -> Ints | None:
        classes, place = self.model.classes, table.find(self.model.frame.target)
        if place is None:
            return None
        return Labels.of(table.column(piece, place), classes).codes(classes)

    def _kept_columns(
        self, matched: Matched, piece: Piece, prediction: Prediction
    ) -> list[pa.Array]:
        """The cells as they came, but numeric inputs as numbers where text would not read back."""
        columns = list(piece.columns)
        if self.typed or (self.options.decimal or matched.table.decimal) == "comma":
            for index in self.model.frame.transform.numeric:
                if is_text(columns[matched.places[index]]):
                    values = prediction.values.x[:, index]
                    columns[matched.places[index]] = pa.array(values, from_pandas=True)
        return columns

    def _united(
        self, matched: Matched, columns: list[pa.Array], keys: list[_Key], path: Path
    ) -> list[pa.Array]:
        """The columns of all files, each in one type whatever its file gave it."""
        numeric = {matched.places[index] for index in self.model.frame.transform.numeric}
        own = {
            key: column.cast(pa.float64(), safe=False)
            if self.typed and place in numeric
            else as_text(column)
            for place, (key, column) in enumerate(zip(_keyed(matched.table), columns, strict=True))
        }
        absent = pa.nulls(len(columns[0]), pa.string())
        return [*(own.get(key, absent) for key in keys), pa.repeat(str(path), len(absent))]


def _keyed(table: OpenTable) -> dict[_Key, str]:
    seen: Counter[str] = Counter()
    keyed = {}
    for name in table.names:
        keyed[name_key(name), seen[name_key(name)]] = name
        seen[name_key(name)] += 1
    return keyed
