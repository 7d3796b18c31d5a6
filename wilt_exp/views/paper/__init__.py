"""A page's tables, figures and method as files for a paper."""

import re
import tempfile
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pyarrow as pa

from wilt_exp.base.elements import Cell, Chart, Element, Table, Text, TreeDiagram
from wilt_exp.base.hydra_text import hydra_text
from wilt_exp.data.tables.spelling import counted, listing
from wilt_exp.data.tables.writing import write_table
from wilt_exp.record.findings import Part
from wilt_exp.record.record import Record
from wilt_exp.views import page
from wilt_exp.views.figures import Drawable, draw, title_of
from wilt_exp.views.method import HEADING as METHOD
from wilt_exp.views.paper import latex, markdown
from wilt_exp.views.paper.folder import check_folder, place_files
from wilt_exp.views.paper.overview import Item, Overview, Section
from wilt_exp.views.trial_part import TrialPart, Trials

_OVERVIEW, _METHOD = "results", "method"
_LONGEST_NAME = 60


def write_record(folder: Path, record: Record) -> str:
    answer = [*page.answer(record), *record.outcome.notes]
    return write_folder(folder, page.headline(record), answer, page.report_parts(record))


def write_folder(folder: Path, title: str, answer: Sequence[str], parts: Sequence[Part]) -> str:
    """Returns what to tell the user."""
    check_folder(folder)
    with tempfile.TemporaryDirectory() as staging:
        files = _Files(Path(staging))
        sections = [
            Section(part.heading, files.items(part.elements)) for part in parts if part.elements
        ]
        # Too long for the overview.
        files.items(_trial_table(own.trials) for own in parts if isinstance(own, TrialPart))
        method = [own for section in sections if section.heading == METHOD for own in section.items]
        sentences = [own for own in method if isinstance(own, Text)]
        files.write(_METHOD, markdown.paragraphs(sentences), latex.paragraphs(sentences))
        overview = Overview(title, answer, sections)
        files.write(_OVERVIEW, markdown.document(overview), latex.document(overview))
        removed = place_files(files.folder, folder)
    news = [
        f"Wrote {counted(len(files.tables), 'table')}, {counted(len(files.figures), 'figure')} and "
        f"the method to {folder}. {_OVERVIEW}.md and {_OVERVIEW}.tex show them with their captions."
    ]
    if removed:
        news.append(f"Removed what an earlier export had left there: {listing(removed, 4)}.")
    if files.undrawn:
        news.append(f"Only the page can draw: {'; '.join(files.undrawn)}.")
    if files.lacks_letters:
        news.append(
            "Some PDFs show boxes for letters that matplotlib has no font for. Use the SVGs, which "
            "hold the text itself."
        )
    return "\n".join(news)


@dataclass
class _Files:
    folder: Path
    tables: list[str] = field(default_factory=list)
    figures: list[str] = field(default_factory=list)
    """Both hold names without a suffix."""
    undrawn: list[str] = field(default_factory=list)
    lacks_letters: bool = False

    def items(self, elements: Iterable[Element]) -> list[Text | Item]:
        items: list[Text | Item] = []
        for element in elements:
            if isinstance(element, Text):
                items.append(element)
            elif isinstance(element, Table):
                items.append(self._table(element))
            elif item := self._figure(element):
                items.append(item)
            if isinstance(element, TreeDiagram):
                items += map(self._table, _tree_tables(element))
        return items

    def write(self, name: str, as_markdown: str, as_latex: str) -> None:
        (self.folder / f"{name}.md").write_bytes(as_markdown.encode())
        (self.folder / f"{name}.tex").write_bytes(as_latex.encode())

    def _table(self, table: Table) -> Item:
        name = _free_name(table.title, [*self.tables, _OVERVIEW, _METHOD])
        self.tables.append(name)
        self.write(name, markdown.table(table), latex.table(table))
        columns = [
            pa.array([_exact(row[place]) for row in table.rows], pa.string())
            for place in range(len(table.columns))
        ]
        write_table(pa.table(columns, names=list(table.columns)), self.folder / f"{name}.csv")
        return Item(name, table.title, table.note, table)

    def _figure(self, element: Drawable) -> Item | None:
        title = title_of(element)
        if (drawing := draw(element, ["svg", "pdf"])) is None:
            self.undrawn.append(title)
            return None
        # Compiling results.tex makes results.pdf.
        name = _free_name(title, [*self.figures, _OVERVIEW])
        self.figures.append(name)
        self.lacks_letters |= drawing.lacks_letters
        for suffix, content in drawing.files.items():
            (self.folder / f"{name}.{suffix}").write_bytes(content)
        return Item(name, title, element.note if isinstance(element, Chart) else "")


def _trial_table(trials: Trials) -> Table:
    """All of them, where the page may have a sample."""
    rows = [member.row for own in trials.configurations for member in own.members]
    rows.sort(key=lambda row: (row.get("record", ""), row["trial"]))
    cells = [[_cell(row.get(name)) for name in trials.columns] for row in rows]
    return Table("Trials", trials.columns, cells)


def _tree_tables(tree: TreeDiagram) -> list[Table]:
    """The page has these within its diagram."""
    stages = {"grown": tree.grown} | ({"pruned": tree.pruned} if tree.pruning != "none" else {})
    sizes: list[list[Cell]] = [
        [stage, *(figures[name] for name in tree.grown)] for stage, figures in stages.items()
    ]
    shares = sorted(tree.importance.items(), key=lambda own: -own[1])
    return [
        Table("The tree's size", ["", *(name.replace("_", " ") for name in tree.grown)], sizes),
        *([Table("Importance in the tree", ["input", "share"], shares)] if shares else []),
    ]


def _free_name(title: str, taken: Sequence[str]) -> str:
    """Of letters, digits and hyphens, which every file system and `\\input` take."""
    letters = unicodedata.normalize("NFKD", re.sub("[',]", "", title)).encode("ascii", "ignore")
    stem = "-".join(re.findall("[a-z0-9]+", letters.decode().lower()))
    stem = stem[:_LONGEST_NAME].rstrip("-") or "untitled"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _cell(value: object) -> Cell:
    """Of the table of trials, which also holds settings such as lists."""
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        return value
    return "" if value is None else hydra_text(value)


def _exact(cell: Cell) -> str:
    """With every digit, and empty where it is undefined."""
    return "" if cell is None or cell != cell else str(cell)
