"""Which columns of a training table are learned from, and what becomes of the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wilt_exp.base.arrays import Ints
from wilt_exp.base.errors import UserError
from wilt_exp.data.tables.cells import is_compound
from wilt_exp.data.tables.faults import map_gathering
from wilt_exp.data.tables.kinds import IDENTIFIER, LeftOut, Taken, take, take_chosen
from wilt_exp.data.tables.labels import Labels, as_input
from wilt_exp.data.tables.leaks import copies_class, settles_class
from wilt_exp.data.tables.numbers import numbers_and_words
from wilt_exp.data.tables.options import MAX_CLASSES
from wilt_exp.data.tables.places import LEAST_PLACES, find_group, group_codes, holds_points
from wilt_exp.data.tables.roles import Roles
from wilt_exp.data.tables.rules import coordinate_pairs, is_named_as
from wilt_exp.data.tables.spelling import listing
from wilt_exp.data.tables.table import Column

_BOOKKEEPING = LeftOut("bookkeeping", carried=True)
_COORDINATES = LeftOut("coordinates", carried=True)
_COPY = LeftOut("copies of the target", carried=True)
_INDEX = LeftOut("the index", carried=True)
_META = LeftOut("meta attributes", carried=True)
_UNREADABLE = LeftOut("unreadable")


@dataclass(frozen=True, kw_only=True)
class Choice:
    inputs: list[Taken]
    unused: list[Taken]
    """The columns that would be inputs but for `data.features`."""
    left_out: dict[LeftOut, list[str]]
    group: str | None
    coordinates: tuple[str, ...]
    """The group and the coordinates are guesses, made only where the user named none."""


def choose_columns(columns: Mapping[str, Column], y: Ints, roles: Roles) -> Choice:
    """A column in `data.features` is a plain input; the guesses on the others hold all the same."""
    guesser = _Guesser(columns, y, roles)
    free = [name for name in columns if name not in (roles.target, *roles.carried)]
    pairs = [pair for pair in coordinate_pairs(free) if holds_points([columns[n] for n in pair])]
    paired = [name for pair in pairs for name in pair]
    guesses = guesser.guess([name for name in free if name not in paired])
    # Where the place is all there is to learn from, to learn it is the purpose.
    has_others = any(isinstance(guess, Taken) for guess in guesses.values())
    named = {*(roles.features or ()), *roles.categorical}
    pairs = [pair for pair in pairs if has_others and named.isdisjoint(pair)]
    guesses |= {name: _COORDINATES for pair in pairs for name in pair}
    guesses |= guesser.guess([n for n in (*paired, *(roles.features or ())) if n not in guesses])
    taken: dict[str, Taken] = {}
    left_out: dict[LeftOut, list[str]] = {}
    for name in columns:
        guess = guesses.get(name)
        if isinstance(guess, Taken):
            taken[name] = guess
        elif guess and (guess.carried or roles.features is None):
            left_out.setdefault(guess, []).append(name)
    inputs = [taken.pop(name) for name in roles.features or list(taken)]
    if roles.features is None:
        _refuse_settling(inputs, y, columns[roles.target])
    identifiers = [columns[name] for name in left_out.get(IDENTIFIER, ())]
    return Choice(
        inputs=inputs,
        unused=list(taken.values()),
        left_out=left_out,
        group=None if roles.group else find_group(list(filter(_is_identifier, identifiers))),
        coordinates=pairs[0] if pairs and not roles.coordinates else (),
    )


@dataclass(frozen=True)
class _Guesser:
    columns: Mapping[str, Column]
    y: Ints
    roles: Roles

    def guess(self, names: Sequence[str]) -> dict[str, Taken | LeftOut]:
        return dict(zip(names, map_gathering(self._one, names), strict=True))

    def _one(self, name: str) -> Taken | LeftOut:
        column, features = self.columns[name], self.roles.features
        categorical = name in self.roles.categorical
        if name in (features or ()):
            return take_chosen(column, categorical=categorical)
        try:
            guess = take_chosen(column, categorical=True) if categorical else self._unnamed(column)
        except UserError:
            if features is None:
                raise
            return _UNREADABLE  # A fault in a column that is not used is no reason to stop.
        return _COPY if isinstance(guess, Taken) and copies_class(guess.values, self.y) else guess

    def _unnamed(self, column: Column) -> Taken | LeftOut:
        if is_compound(column.values):
            return LeftOut("neither numbers nor text")
        if is_named_as("bookkeeping", column.name):
            return _BOOKKEEPING
        if _is_identifier(column):
            few = column.distinct_cells <= 2 * MAX_CLASSES
            is_copy = few and copies_class(as_input(group_codes([column])), self.y)
            return _COPY if is_copy else IDENTIFIER
        if column.place in column.table.index:
            return _INDEX
        return _META if column.place in column.table.orange.meta else take(column)


def _is_identifier(column: Column) -> bool:
    """By its name. A `site` that is wet or dry, or a `plot` of 0.04 hectares, is none."""
    if not is_named_as("sampling unit", column.name):
        return is_named_as("identifier", column.name)
    values, _ = numbers_and_words(column)
    measured = ((values > 0) & (values < 1)).any()
    return not measured and len(set(Labels.of(column).spellings) - {None}) >= LEAST_PLACES


def _refuse_settling(inputs: Sequence[Taken], y: Ints, target: Column) -> None:
    settling = [t.input.name for t in inputs if _holds_codes(t) and settles_class(t.values, y)]
    if settling:
        raise UserError(
            f"{target.table.title}: {listing(settling)} settles {target.name} in every row, as a "
            f"species does its genus. To set it aside, add 'data.ids=[{','.join(settling)}]'; if "
            "it names sites, make it data.group. If it will be known where the class is not, "
            "list the inputs with it in data.features."
        )


def _holds_codes(taken: Taken) -> bool:
    if taken.input.categories is not None:
        return True
    return is_named_as("code", taken.input.name) and not (taken.values % 1 > 0).any()
