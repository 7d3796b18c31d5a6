"""Reading cells as labels: classes, categories and groups."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.data.tables.numbers import MISSING_LABELS
from wilt_exp.data.tables.spelling import label_key, listing, natural_key, printable
from wilt_exp.data.tables.table import Column

MISSING, UNKNOWN = -1, -2


@dataclass(frozen=True)
class Labels:
    """A column as its distinct spellings; None is the spelling of a missing value."""

    spellings: list[str | None]
    indices: Ints

    @classmethod
    def of(cls, column: Column, known: Sequence[str] = ()) -> "Labels":
        """A `known` or declared label is never taken for a missing value."""
        declared, missing = column.table.declared.get(column.place), column.table.options.missing
        words = {*MISSING_LABELS} - {*known, *(declared or ())} if missing is None else {*missing}
        encoded = pc.dictionary_encode(column.text)
        spellings = [None if not s or s in words else s for s in encoded.dictionary.to_pylist()]
        return cls(spellings, encoded.indices.to_numpy())

    def distinct(self) -> tuple[str, ...]:
        """Each label in its commonest spelling, in natural order."""
        counts = Counter(dict(zip(self.spellings, np.bincount(self.indices).tolist(), strict=True)))
        commonest: dict[str, str] = {}
        for spelling, _ in counts.most_common():
            if spelling is not None:
                commonest.setdefault(label_key(spelling), spelling)
        return tuple(sorted(commonest.values(), key=lambda label: (natural_key(label), label)))

    def codes(self, known: Sequence[str]) -> Ints:
        """Each cell's place in `known`, or MISSING, or UNKNOWN."""
        exact = {label: code for code, label in enumerate(known)}
        loose = {label_key(label): code for label, code in reversed(exact.items())}
        codes = [
            MISSING if s is None else exact[s] if s in exact else loose.get(label_key(s), UNKNOWN)
            for s in self.spellings
        ]
        return np.array(codes, np.intp)[self.indices]


def learn_labels(column: Column) -> tuple[tuple[str, ...], Ints]:
    """A training column's labels, and each cell's place among them."""
    labels = Labels.of(column)
    distinct = column.table.declared.get(column.place) or labels.distinct()
    variants = sorted(set(filter(None, labels.spellings)) - set(distinct))
    if variants:
        column.table.remarks.append(
            f"In {printable(column.name)}, taken as other spellings: {listing(variants, 5)}."
        )
    return distinct, labels.codes(distinct)


def as_input(codes: Ints) -> Floats:
    """A model takes a missing and an unseen category alike as NaN."""
    return np.where(codes < 0, np.nan, codes)
