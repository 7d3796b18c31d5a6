"""Typed config sections, and the check that turns a plain mapping into one."""

import json
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from dataclasses import Field as DataclassField
from functools import cached_property
from typing import Annotated, Any, TypeVar, cast

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError

from wilt_exp.base.documents import plain, type_adapter
from wilt_exp.base.errors import UserError, suggestion


def _as_text(value: object) -> object:
    return str(value) if isinstance(value, int | float) else value


def as_list(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]


Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**53)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
# Hydra reads `data.target=37` as a number and `data.ids=plot` as one value, not a list.
Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(as_list)]


@dataclass(frozen=True, kw_only=True)
class Section:
    """One section of the config. Its defaults stand in `conf/`.

    A key that is added later also needs a default here, with the behaviour from before. Such
    defaults are left out of a result's key, so that older records still resume.

    A rule that spans fields goes into `__post_init__` and raises `UserError`.
    """

    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)

    @property
    def free_keys(self) -> tuple[str, ...]:
        """Those that change no result, and so may differ when a record is resumed."""
        return ()

    @cached_property
    def deciding_text(self) -> str:
        """The section's part in a result's key: all but its free keys and its defaults."""
        values = {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if field.name not in self.free_keys and getattr(self, field.name) != _default(field)
        }
        return json.dumps(plain(values, strict=False), sort_keys=True)


S = TypeVar("S", bound=Section)


def check_section(kind: type[S], values: Mapping[str, Any], name: str) -> S:
    """Build section `name` from its resolved values, or say which key is wrong and why."""
    try:
        return type_adapter(cast(Hashable, kind)).validate_python(values)
    except ValidationError as error:
        raise UserError(_explain(error, kind, values, name)) from None


def _default(field: DataclassField[Any]) -> object:
    return field.default if field.default_factory is MISSING else field.default_factory()


def _explain(
    error: ValidationError, kind: type[Section], values: Mapping[str, Any], name: str
) -> str:
    first = error.errors()[0]
    field = str(first["loc"][0]) if first["loc"] else ""
    key = f"{name}.{field}".strip(".")
    if first["type"] == "missing":
        return f"{key} is not set. Add {key}=..."
    if first["type"] == "unexpected_keyword_argument":
        names = [own.name for own in fields(kind)]
        given = ", ".join(own for own in names if own in values)
        hint = suggestion(key, (f"{name}.{own}" for own in names))
        listed = f" With these choices, {name} has {given or ', '.join(names)}."
        return f"{key} is not a config key.{hint or listed}"
    rules = dict.fromkeys(
        re.sub(r"^Input should be |^Value error, |, (got|unable) .*", "", fault["msg"])
        for fault in error.errors()
        if fault["loc"][:1] == first["loc"][:1]
    )
    return f"{key} must be {' or '.join(rules)}; got {values[field] if field else values!r}."
