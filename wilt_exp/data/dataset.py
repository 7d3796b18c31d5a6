"""A labelled table in memory, and the interface of the sources that supply one."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np

from wilt_exp.base.arrays import Array, Floats, Ints
from wilt_exp.base.plugins import Plugins
from wilt_exp.base.scenes import Scene
from wilt_exp.base.sections import Section, as_list
from wilt_exp.data.origin import Origin
from wilt_exp.data.units import numbered_by_first_row, twin_labels

EMBEDDED = Path(__file__).parent / "embedded"
TRAIN, VAL, TEST = 0, 1, 2


@dataclass(frozen=True)
class Input:
    """One column of a matrix. A categorical one holds indices into `categories`."""

    name: str
    categories: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """Every class has a row. With two classes the second is the positive one."""

    name: str
    """The data variant, as results are labelled."""
    inputs: tuple[Input, ...]
    target: str
    classes: tuple[str, ...]
    x: Floats
    """(rows, inputs), float64 or, where that loses nothing, float32. NaN is a missing value."""
    y: Ints
    """(rows,) indices into `classes`."""
    source_rows: Ints
    """(rows,) each row's place among the data rows of its own file, from 1."""
    supplied: Ints | None = None
    """(rows,) TRAIN, VAL or TEST, where the data comes with a split."""
    groups: Ints | None = None
    """(rows,) rows with one number stay on one side of a split."""
    coordinates: Floats | None = None
    """(rows, 2), for `split=blocks`. NaN where a row's place is not known."""
    unused: Ints | None = None
    """(rows,) tells rows apart by the columns that were not chosen as inputs, so that every choice
    of inputs gets the same split."""
    ids: Mapping[str, Array] = field(default_factory=dict)
    """Columns that are carried to every output and never learned from."""
    remarks: tuple[str, ...] = ()
    """Sentences on how the data was read: which columns were taken how, what was left out."""
    caveats: tuple[str, ...] = ()
    """Validity notes that hold for any result on this data."""
    auto_clip: bool = True
    """Whether `features.clip=auto` clips. Data with a published protocol is scaled as it says."""
    table_key: str | None = None
    """Tells a table that is in no file from others, whichever of its columns are inputs."""
    origin: Origin = field(default_factory=Origin)
    scene: Scene | None = None
    images: tuple[Path, ...] = ()
    """Of imagery: what the report shows of the training sites, and the files to map."""

    @cached_property
    def digest(self) -> str:
        """A hash of everything here that can change a result."""
        digest = hashlib.sha256(repr((self.inputs, self.classes)).encode())
        for array in (self.x, self.y, self.supplied, self.groups, self.coordinates, self.unused):
            digest.update(b"-" if array is None else np.ascontiguousarray(array).data)
        return digest.hexdigest()

    @cached_property
    def twins(self) -> Ints:
        """(rows,) equal numbers for identical rows."""
        twins = twin_labels(self.x)
        if self.unused is None:
            return twins
        return numbered_by_first_row(np.column_stack([twins, self.unused]))


@dataclass(frozen=True, kw_only=True)
class Source(Section, ABC):
    """The `data` section. A way to get a data set."""

    source: str

    path_keys: ClassVar[tuple[str, ...]] = ()
    """Keys that hold paths. They are recorded as absolute, and moving the files changes nothing."""

    @property
    def free_keys(self) -> tuple[str, ...]:
        return self.path_keys

    @property
    def paths(self) -> list[Path]:
        return [Path(own) for key in self.path_keys for own in as_list(getattr(self, key)) if own]

    @abstractmethod
    def load(self) -> Dataset: ...


SOURCES = Plugins(Source, "wilt_exp.data", "wilt_exp.sources", "data.source")
