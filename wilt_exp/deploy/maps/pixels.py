"""Classifying pixels exactly as rows of a table are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wilt_exp.base.arrays import Array, Bools, Floats, Ints
from wilt_exp.base.errors import UserError
from wilt_exp.data.dataset import Input
from wilt_exp.data.raster.stack import Stack, as_floats, category_codes
from wilt_exp.deploy.maps.legend import Legend
from wilt_exp.models.saved import Model

_CHUNK_VALUES = 1 << 18
"""Pixels times columns or classes: few enough to stay in the processor's cache."""
_CHECKED_PIXEL = 211
"""One pixel in this many is compared with the training range."""


@dataclass(eq=False)
class PixelCounts:
    pixels: Ints
    """(classes,)"""
    square_metres: Floats
    """(classes,) counted only where pixels differ in area."""
    unfamiliar: Ints
    """(inputs,) checked pixels outside the training range, or of an unseen category."""
    checked: int = 0

    @classmethod
    def empty(cls, model: Model) -> Self:
        classes, inputs = len(model.classes), len(model.inputs)
        return cls(np.zeros(classes, np.int64), np.zeros(classes), np.zeros(inputs, np.int64))

    def add(self, other: Self) -> None:
        self.pixels += other.pixels
        self.square_metres += other.square_metres
        self.unfamiliar += other.unfamiliar
        self.checked += other.checked


@dataclass(frozen=True, eq=False)
class Layers:
    """Results for a run of pixels."""

    codes: Ints
    """(pixels,)"""
    scores: Floats | None
    """(classes, pixels)"""
    confidence: Floats | None
    """(pixels,)"""

    def __getitem__(self, part: slice) -> "Layers":
        return Layers(
            self.codes[part],
            None if self.scores is None else self.scores[:, part],
            None if self.confidence is None else self.confidence[part],
        )


class PixelClassifier:
    def __init__(self, model: Model, scores: bool = False, confidence: bool = False) -> None:
        self.model = model
        self.legend = Legend.of(model.classes)
        self._scores, self._confidence = scores, confidence
        widest = max(len(model.classes), len(model.inputs), len(model.frame.transform.outputs))
        self._chunk = max(256, _CHUNK_VALUES // widest)
        self._levels = {
            place: _levels(column) for place, column in enumerate(model.inputs) if column.categories
        }

    def empty_layers(self, count: int) -> Layers:
        """For `count` pixels, all nodata."""
        codes = self.legend.codes
        return Layers(
            np.full(count, self.legend.nodata, codes.dtype),
            np.full((len(codes), count), np.nan, np.float32) if self._scores else None,
            np.full(count, np.nan, np.float32) if self._confidence else None,
        )

    def warm_up(self, dtype: np.dtype[Any]) -> None:
        """Load whatever the model needs for pixels of this type."""
        self.model.classify(as_floats(np.zeros((1, len(self.model.inputs)), dtype)))

    def fill(
        self,
        layers: Layers,
        stack: Stack,
        values: Array,
        hidden: Bools,
        areas: Floats | None,
        on_progress: Callable[[int], None] = lambda pixels: None,
    ) -> PixelCounts:
        """Classify what `stack` has read into `layers`. `areas` is (pixels,) where they vary."""
        counts = PixelCounts.empty(self.model)
        for start in range(0, len(values), self._chunk):
            part = slice(start, start + self._chunk)
            valid = stack.is_valid(values[part], hidden[part])
            if valid.any():
                kept = slice(None) if valid.all() else valid
                x = self._as_rows(values[part], kept)
                classes = self._classify(x, layers[part], kept)
                self._count(counts, x, classes, None if areas is None else areas[part][kept])
            on_progress(len(valid))
        return counts

    def _as_rows(self, values: Array, kept: Bools | slice) -> Floats:
        # NumPy selects whole records many times faster than rows of a matrix.
        records = values.view(f"V{values.strides[0]}")[:, 0][kept]
        x = as_floats(records.view(values.dtype).reshape(-1, values.shape[1]))
        for place, levels in self._levels.items():
            x[:, place] = category_codes(x[:, place], levels)
        return x

    def _classify(self, x: Floats, layers: Layers, kept: Bools | slice) -> Ints:
        if layers.scores is None and layers.confidence is None:
            classes = self.model.classify(x)
        else:
            scores = self.model.scores(x)
            classes = self.model.decision.classify(scores)
            if layers.scores is not None:
                for plane, column in zip(layers.scores, scores.T, strict=True):
                    plane[kept] = column
            if layers.confidence is not None:
                layers.confidence[kept] = scores[np.arange(len(x)), classes]
        layers.codes[kept] = self.legend.codes.take(classes)
        return classes

    def _count(self, counts: PixelCounts, x: Floats, classes: Ints, areas: Floats | None) -> None:
        counts.pixels += np.bincount(classes, minlength=len(counts.pixels))
        if areas is not None:
            counts.square_metres += np.bincount(classes, areas, len(counts.pixels))
        checked = x[::_CHECKED_PIXEL]
        counts.unfamiliar += (self.model.outside_training_range(checked) | np.isnan(checked)).sum(0)
        counts.checked += len(checked)


def _levels(column: Input) -> Floats:
    """The pixel value of each category."""
    try:
        return np.array(column.categories, np.float64)
    except ValueError:
        raise UserError(
            f"The model's input {column.name} has categories that are text, and a band holds "
            "numbers. Train on a table that has the band's codes in that column."
        ) from None
