"""Removing rows that lie outside Tukey's fences."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from wilt_exp.base.arrays import Bools, Floats, Ints
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Positive, Section
from wilt_exp.data.dataset import Dataset


@dataclass(frozen=True, kw_only=True)
class Cleaning(Section):
    fences_from: Literal["train", "all"] | None
    remove_from: Literal["train", "all"] = "train"
    factor: Positive = 3.0

    def __post_init__(self) -> None:
        if self.remove_from == "all" and self.fences_from != "all":
            raise UserError(
                "cleaning.remove_from=all acts before the split, so it cannot use training rows. "
                "Use cleaning=tukey_global."
            )

    def flag(self, dataset: Dataset, rows: Ints) -> Bools:
        """(rows, inputs): the values outside the fences. `rows` are those that may be removed."""
        x = dataset.x[rows]
        reference = dataset.x if self.fences_from == "all" else x
        flags = np.zeros(x.shape, bool)
        for place, column in enumerate(dataset.inputs):
            if column.categories is None:
                flags[:, place] = self._outside(x[:, place], reference[:, place])
        return flags

    def _outside(self, values: Floats, reference: Floats) -> Bools:
        known = reference[~np.isnan(reference)]
        lower, upper = np.quantile(known, [0.25, 0.75]) if len(known) else (0, 0)
        reach = self.factor * (upper - lower)
        return ((values < lower - reach) | (values > upper + reach)) & (reach > 0)
