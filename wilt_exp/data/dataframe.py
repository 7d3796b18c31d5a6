"""`data=file` with DataFrames in place of its files, as `wilt_exp.run(data=frame)` sets it up.

A config holds only plain values, so it names a DataFrame by a digest of its content.
"""

from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Text
from wilt_exp.data.dataset import Dataset
from wilt_exp.data.file import File

if TYPE_CHECKING:
    from wilt_exp.data.tables.dataframe import FrameTable

SOURCE_OVERRIDE = "data.source=dataframe"
FRAME_KEY, TEST_FRAME_KEY = "++data.frame", "++data.test_frame"

_FILE_KEYS = ("path", "test_path", "separator", "header", "sheet", "encoding")
_OFFERED: "WeakValueDictionary[str, FrameTable]" = WeakValueDictionary()


def offered(frame: object, argument: str) -> "FrameTable":
    """A config can name this content for as long as the caller holds the result."""
    import pandas as pd

    from wilt_exp.data.tables.dataframe import FrameTable

    if not isinstance(frame, pd.DataFrame):
        remedy = "Convert it, as with pd.DataFrame(array, columns=names) or to_pandas()."
        if isinstance(frame, str | PathLike):
            remedy = 'Name a file or a data set in overrides: "data=file", "data.path=FILE".'
        raise UserError(
            f"{argument}= takes a pandas DataFrame; got {type(frame).__name__}. {remedy}"
        )
    if frame.empty:
        raise UserError(f"{argument}= is an empty DataFrame. Check the selection that made it.")
    return _registered(FrameTable.with_index(frame, "The DataFrame"))


def _registered(table: "FrameTable") -> "FrameTable":
    return _OFFERED.setdefault(table.digest, table)


@dataclass(frozen=True, kw_only=True)
class DataFrames(File):
    frame: Text | None = None
    test_frame: Text | None = None

    path_keys = ()

    def __post_init__(self) -> None:
        for key in _FILE_KEYS:
            if getattr(self, key) is not None:
                remedy = " Give test rows as test=frame." if key == "test_path" else ""
                raise UserError(
                    f"data.{key} is for files, and this data is a DataFrame. Drop it, or set "
                    f"data.{key}=null.{remedy}"
                )

    def __getstate__(self) -> dict[str, Any]:
        """A launcher's job runs in another process, so the tables travel with their section."""
        held = [own for name, own in _OFFERED.items() if name in (self.frame, self.test_frame)]
        return vars(self) | {"_held": held}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _held=list(map(_registered, state["_held"])))

    @property
    def free_keys(self) -> tuple[str, ...]:
        """As with paths, it is the data that they lead to that decides a result."""
        return ("frame", "test_frame")

    def load(self) -> Dataset:
        table = _table(self.frame, "data")
        test = None if self.test_frame is None else _table(self.test_frame, "test")
        if test is table:
            raise UserError("test is the same as data. Leave it out to hold out test rows.")
        dataset = self.read(table, test and replace(test, title="The test DataFrame"))
        return replace(dataset, table_key=f"{self.frame} {self.test_frame}")


def _table(digest: str | None, argument: str) -> "FrameTable":
    if digest is None or digest not in _OFFERED:
        raise UserError(
            "This config is for a DataFrame, and no record keeps one. Give it in Python: "
            f"wilt_exp.run(..., {argument}=frame)."
        )
    return _OFFERED[digest]


SOURCE = DataFrames
