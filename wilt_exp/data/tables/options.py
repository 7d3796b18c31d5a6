"""What the user can say about a file when it is ambiguous, and the limits on its size."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

MAX_COLUMNS = 10_000
MAX_CLASSES = 1_000
MAX_CATEGORIES = 1_000

SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
"""By name, since most of the characters would need quoting. A tie goes to the earlier one."""

Separator: TypeAlias = Literal["comma", "semicolon", "tab", "space", "pipe"]
Decimal: TypeAlias = Literal["point", "comma"]
LetterCase: TypeAlias = Literal["keep", "merge"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """None leaves a choice to the reader."""

    separator: Separator | None = None
    decimal: Decimal | None = None
    header: bool | int | None = None
    """Whether a row holds the names, or that row's number."""
    sheet: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] | None = None
    fill_values: bool = True
    letter_case: LetterCase | None = None
    target: str | None = None
    """The class column's name or position."""
    expected: tuple[str, ...] = ()
    """Column names that the caller will ask for. They help to find the header and the sheet."""
    syntax: str = "data.{}={}"
    """How the user gives an option to this command."""

    @property
    def header_row(self) -> int | None:
        return None if isinstance(self.header, bool) else self.header

    def setting(self, name: str, value: str) -> str:
        return self.syntax.format(name, value)
