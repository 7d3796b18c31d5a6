"""Reading cells as labels: classes, categories and groups."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from wilt_exp.base.arrays import Bools, Floats, Ints
from wilt_exp.base.errors import UserError
from wilt_exp.data.tables.numbers import MISSING_LABELS, SHEET_ERRORS
from wilt_exp.data.tables.spelling import (
    cased_key,
    label_key,
    listing,
    natural_key,
    printable,
    unguarded,
)
from wilt_exp.data.tables.table import Column

MISSING, UNKNOWN = -1, -2
_FREQUENT_ROWS = 5
_FREQUENT_SHARE = 0.1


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
        words |= {"", *SHEET_ERRORS}
        encoded = pc.dictionary_encode(column.text)
        spellings = [None if s in words else s for s in encoded.dictionary.to_pylist()]
        return cls(spellings, encoded.indices.to_numpy())

    @property
    def missing(self) -> Bools:
        return np.array([spelling is None for spelling in self.spellings])[self.indices]

    def variants(self, key: Callable[[str], str]) -> list[Counter[str]]:
        """For each label, the number of cells in each of its spellings."""
        variants: dict[str, Counter[str]] = {}
        for spelling, count in zip(self.spellings, np.bincount(self.indices).tolist(), strict=True):
            if spelling is not None:
                variants.setdefault(key(spelling), Counter())[unguarded(spelling)] += count
        return list(variants.values())

    def codes(self, known: Sequence[str]) -> Ints:
        """Each cell's place in `known`, or MISSING, or UNKNOWN."""
        cased = {cased_key(label): code for code, label in enumerate(known)}
        loose: dict[str, int] = {}
        for code, key in enumerate(map(label_key, known)):
            # Where `BS` and `Bs` are known, `bs` is neither.
            loose[key] = UNKNOWN if key in loose else code

        def code_of(spelling: str) -> int:
            return cased.get(cased_key(spelling), loose.get(label_key(spelling), UNKNOWN))

        exact = {None: MISSING} | {label: code for code, label in enumerate(known)}
        codes = [exact[s] if s in exact else code_of(s or "") for s in self.spellings]
        return np.array(codes, np.intp)[self.indices]


def learn_labels(column: Column) -> tuple[tuple[str, ...], Ints]:
    """A training column's labels, and each cell's place among them."""
    labels = Labels.of(column)
    distinct = column.table.declared.get(column.place) or _commonest_spellings(labels, column)
    variants = sorted(set(filter(None, labels.spellings)) - set(distinct))
    if variants:
        column.table.remarks.append(
            f"In {printable(column.name)}, taken as other spellings: {listing(variants, 5)}."
        )
    return distinct, labels.codes(distinct)


def _commonest_spellings(labels: Labels, column: Column) -> tuple[str, ...]:
    letter_case = column.table.options.letter_case
    commonest = []
    for counts in labels.variants(cased_key if letter_case == "keep" else label_key):
        if letter_case is None and (codes := _rival_codes(counts)):
            raise UserError(
                f"{column.table.title}, column {printable(column.name)}: {listing(codes)} differ "
                "only in letter case, and each is frequent. Add data.letter_case=keep if they are "
                "different codes, or data.letter_case=merge if they are one."
            )
        commonest.append(counts.most_common(1)[0][0])
    return tuple(sorted(commonest, key=lambda label: (natural_key(label), label)))


def _rival_codes(counts: Counter[str]) -> list[str]:
    """Spellings that may well be different codes, like BS and Bs or BSh and Bsh; not Oak, OAK."""
    least = max(_FREQUENT_ROWS, _FREQUENT_SHARE * max(counts.values()))
    frequent = [s for s, count in counts.items() if count >= least and s.isalpha() and len(s) <= 4]
    return frequent if len(frequent) > 1 and not all(map(_is_word, frequent)) else []


def _is_word(spelling: str) -> bool:
    usual_case = spelling.islower() or spelling.isupper() or spelling.istitle()
    return usual_case and (len(spelling) > 2 or spelling.lower() == "no")


def as_input(codes: Ints) -> Floats:
    """A model takes a missing and an unseen category alike as NaN."""
    return np.where(codes < 0, np.nan, codes)
