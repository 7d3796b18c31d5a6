"""Listing a table's bad cells together, so that one run shows what there is to correct."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from wilt_exp.base.errors import UserError

A = TypeVar("A")
B = TypeVar("B")

SCREENFUL = 20


class BadCell(NamedTuple):
    row: int
    where: str
    problem: str
    remedy: str


class BadCells(UserError):
    """Takes one cell more than a screenful as the sign that there are others."""

    def __init__(self, cells: list[BadCell]) -> None:
        super().__init__(cells)
        self.cells = cells

    def __str__(self) -> str:
        # A word that fills its column must not push the other faults off the screen.
        firsts = {cell.problem: cell for cell in reversed(self.cells)}
        by_news = sorted(self.cells, key=lambda cell: (firsts[cell.problem] != cell, cell.row))
        lines, remedies = [], set()
        for cell in sorted(by_news[:SCREENFUL], key=lambda cell: cell.row):
            remedy = "" if cell.remedy in remedies else f" {cell.remedy}"
            lines.append(f"{cell.where}: {cell.problem}{remedy}")
            remedies.add(cell.remedy)
        if len(self.cells) > SCREENFUL:
            lines.append(f"There are more than these {SCREENFUL}.")
        return "\n".join(lines)


def map_gathering(read: Callable[[A], B], items: Iterable[A]) -> list[B]:
    """Like `map`, but it goes on after bad cells, and raises them all at the end."""
    results, cells = [], []
    for item in items:
        try:
            results.append(read(item))
        except BadCells as error:
            cells += error.cells
    if cells:
        raise BadCells(cells)
    return results
