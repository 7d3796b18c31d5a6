"""The parts that the user gives to a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from wilt_exp.base.errors import UserError
from wilt_exp.data.tables.table import OpenTable


@dataclass(frozen=True, kw_only=True)
class Roles:
    target: str
    positive: str | None
    features: tuple[str, ...] | None
    categorical: tuple[str, ...]
    ids: tuple[str, ...]
    group: str | None
    coordinates: tuple[str, ...]

    @property
    def carried(self) -> tuple[str, ...]:
        """The columns that go to every output."""
        group = () if self.group is None else (self.group,)
        return tuple(dict.fromkeys((*self.ids, *group, *self.coordinates)))

    def spelled_as_in(self, table: OpenTable) -> "Roles":
        """The same roles under the table's own names, checked for contradictions."""

        def spelled(key: str, names: Sequence[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(table.names[table.require(n, f"data.{key}")] for n in names))

        roles = Roles(
            target=spelled("target", [self.target])[0],
            positive=self.positive,
            features=None if self.features is None else spelled("features", self.features),
            categorical=spelled("categorical", self.categorical),
            ids=spelled("ids", self.ids),
            group=None if self.group is None else spelled("group", [self.group])[0],
            coordinates=spelled("coordinates", self.coordinates),
        )
        roles._check()
        return roles

    def _check(self) -> None:
        if self.target in (*(self.features or ()), *self.carried):
            raise UserError(f"{self.target} is data.target, so no other data key may name it.")
        for name in self.ids:
            if name in (self.features or ()):
                raise UserError(f"{name} is in both data.ids and data.features. Keep it in one.")
        if len(self.coordinates) not in (0, 2):
            raise UserError("data.coordinates needs two columns, as in data.coordinates=[x,y].")
