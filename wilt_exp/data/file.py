"""`data=file`: the user's own table."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Count, Text, Texts
from wilt_exp.data.dataset import Dataset, Source
from wilt_exp.data.tables.options import Decimal, LetterCase, Options, Separator

if TYPE_CHECKING:
    from wilt_exp.data.tables.table import InMemory


@dataclass(frozen=True, kw_only=True)
class File(Source):
    path: Text | None = None
    test_path: Text | None = None
    target: Text | None = None
    positive: Text | None = None
    features: Texts | None = None
    categorical: Texts = ()
    ids: Texts = ()
    group: Text | None = None
    coordinates: Texts = ()
    separator: Separator | None = None
    decimal: Decimal | None = None
    header: bool | Count | None = None
    sheet: Text | None = None
    encoding: str | None = None
    missing: Texts | None = None
    fill_values: bool = True
    letter_case: LetterCase | None = None

    path_keys: ClassVar[tuple[str, ...]] = ("path", "test_path")

    def load(self) -> Dataset:
        if self.path is None:
            raise UserError("data=file needs a table. Add data.path=FILE data.target=COLUMN.")
        path = Path(self.path).expanduser()
        test_path = None if self.test_path is None else Path(self.test_path).expanduser()
        if test_path is not None and test_path.resolve() == path.resolve():
            raise UserError("data.test_path is the training file. Remove it to hold out test rows.")
        return self.read(path, test_path)

    def read(self, source: "Path | InMemory", test_source: "Path | InMemory | None") -> Dataset:
        from wilt_exp.data.tables.labelled import read_dataset
        from wilt_exp.data.tables.reading import open_table
        from wilt_exp.data.tables.roles import Roles

        if self.target is None:
            table = open_table(source, self.options())
            raise UserError(
                f"{table.title} needs its class column named, with data.target=COLUMN. "
                f"{table.describe_columns()}"
            )
        roles = Roles(
            target=self.target,
            positive=self.positive,
            features=self.features,
            categorical=self.categorical,
            ids=self.ids,
            group=self.group,
            coordinates=self.coordinates,
        )
        return read_dataset(source, test_source, roles, self.options())

    def options(self) -> Options:
        named = (self.target, self.group, *(self.features or ()), *self.categorical, *self.ids)
        return Options(
            separator=self.separator,
            decimal=self.decimal,
            header=self.header,
            sheet=self.sheet,
            encoding=self.encoding,
            missing=self.missing,
            fill_values=self.fill_values,
            letter_case=self.letter_case,
            target=self.target,
            # A number may be a position, and so says nothing about the header.
            expected=tuple(name for name in named if name and not name.isdecimal()),
        )


SOURCE = File
