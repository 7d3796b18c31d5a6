"""What the sentences of a method are made from."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import updated
from wilt_exp.base.tensors import unpack
from wilt_exp.models.frame import Frame
from wilt_exp.models.saved import part_of
from wilt_exp.record.record import Record
from wilt_exp.record.results import Result


@dataclass(frozen=True)
class Facts:
    """Where the arms differ, they are those of the kept model's."""

    record: Record

    @cached_property
    def pools_folds(self) -> bool:
        return self.record.outcome.testing.folds > 1

    @cached_property
    def assessed(self) -> Result:
        """The kept result or, as that has no test rows where folds are pooled, its first fold."""
        kept = self.record.kept
        if not self.pools_folds:
            return kept
        return next(
            own for own in self.record.results if own.selected and own.entry.arm == kept.entry.arm
        )

    @cached_property
    def config(self) -> Json:
        """With the study's changes, such as the values that a search found."""
        entry = self.assessed.entry
        return updated(self.record.findings.sweep.configs[entry.arm], entry.changes)

    @cached_property
    def frame(self) -> Frame:
        header, arrays = unpack(self.record.store.batches.frame(self.record.kept))
        return Frame.unflatten(header["frame"], part_of("frame", arrays))

    @property
    def found(self) -> Json:
        """The study's own entries of the summary."""
        return self.record.outcome.found

    @property
    def is_imagery(self) -> bool:
        return bool(self.frame.origin.bands)

    @property
    def rows(self) -> str:
        return "pixels" if self.is_imagery else "rows"

    @property
    def groups(self) -> str:
        if self.assessed.model.data.split == "blocks":
            return "spatial blocks"
        return "sites" if self.is_imagery else "groups"

    @property
    def units(self) -> str:
        """What was resampled."""
        return self.groups if self.record.outcome.testing.groups else self.rows


def listed(names: Iterable[str], most: int = 8) -> str:
    """As in a sentence: a, b and c."""
    own = list(names)
    if len(own) > most:
        own[most - 1 :] = [f"{len(own) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(own[:-1]), *own[-1:]]))
