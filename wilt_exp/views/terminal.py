"""A record in the terminal."""

from collections.abc import Sequence
from itertools import chain

from rich import box
from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text as RichText

from wilt_exp.base.console import output
from wilt_exp.base.elements import Element, Table, Text, TreeDiagram, shown
from wilt_exp.record.files import REPORT
from wilt_exp.record.record import Record
from wilt_exp.views import page
from wilt_exp.views.learning import epoch_elements
from wilt_exp.views.testing import testing_tables
from wilt_exp.views.tree_view import tree_text

_MOST_ROWS, _MOST_MATRIX_CLASSES = 30, 12
_CLASS_COLUMNS = (0, 1, 2, 5, 7)
"""The class, its rows, recall, precision and F1."""
_MAIN_METRICS = (
    "accuracy",
    "  baseline",
    "balanced",
    "sensitivity",
    "specificity",
    "precision",
    "macro F1",
    "kappa",
    "ROC AUC",
)


def show(record: Record) -> None:
    """The answer comes last, where the eye is when the command ends."""
    outcome = record.outcome
    stored = sorted((own for own in outcome.parts if own.in_terminal), key=lambda own: own.position)
    study, *analyses = (own.elements for own in stored)
    output.print(page.headline(record), style="bold")
    print_elements([*page.data_elements(record), *study])
    if outcome.testing.repeat is None:
        print_elements([*epoch_elements(record), *chain(*analyses), *_testing(record)])
    output.print()
    notes = RichTable.grid(padding=(0, 1))
    for note in outcome.notes:
        notes.add_row(RichText("Note", style="yellow"), RichText(note, style="dim"))
    output.print(notes, "")
    for sentence in page.answer(record):
        output.print(sentence, style="bold")
    output.print()
    if outcome.command:
        _print_labelled("Alone ", outcome.command)
    count, seconds = len(record.trial_table.rows), sum(own.seconds for own in record.results)
    fits = f"{count:,} fit{'s' * (count > 1)} in {seconds:.2f} s"
    _print_labelled("Record", f"{record.path} ({fits})")
    _print_labelled("Report", str(record.path / REPORT))
    if maps := sorted(record.path.glob("map.???"), reverse=True):
        _print_labelled("Map   ", ", ".join(map(str, maps)))


def print_elements(elements: Sequence[Element]) -> None:
    for element in elements:
        if isinstance(element, Text):
            output.print(element.text, soft_wrap=element.is_command)
        elif isinstance(element, TreeDiagram):
            output.print("\nThe tree", style="bold")
            output.print(Padding.indent(tree_text(element), 2))
        elif isinstance(element, Table):
            output.print()
            output.print(element.title, style="bold")
            output.print(Padding.indent(rich_table(element, _MOST_ROWS), 2))
            more = (
                f"The report has {len(element.rows) - _MOST_ROWS:,} more rows. "
                if len(element.rows) > _MOST_ROWS
                else ""
            )
            if more or element.note:
                output.print(Padding.indent(RichText(more + element.note, style="dim"), 2))


def rich_table(table: Table, most_rows: int | None = None) -> RenderableType:
    drawn = RichTable(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        header_style="dim",
    )
    for name, numeric in zip(table.columns, table.numeric, strict=True):
        drawn.add_column(RichText(name), justify="right" if numeric else "left", overflow="fold")
    for row in table.rows[:most_rows]:
        drawn.add_row(*(RichText(shown(cell)) for cell in row))
    return drawn


def _testing(record: Record) -> list[Element]:
    testing, classes = record.outcome.testing, record.kept.model.classes
    metrics, *matrices, by_class = testing_tables(record.outcome, classes)
    elements: list[Element] = [
        _numbered(own) if len(" ".join(own.columns)) > output.width - 24 else own
        for own in matrices
        if len(own.rows) <= _MOST_MATRIX_CLASSES
    ]
    main = [row for row in metrics.rows if str(row[0]).startswith(_MAIN_METRICS)]
    elements.append(Table(page.testing_heading(testing), metrics.columns, main, metrics.note))
    if len(classes) > 2:
        narrow = [[row[n] for n in _CLASS_COLUMNS] for row in by_class.rows]
        elements.append(
            Table(by_class.title, [by_class.columns[n] for n in _CLASS_COLUMNS], narrow)
        )
    return elements


def _numbered(matrix: Table) -> Table:
    """Long class names do not fit above the columns."""
    rows = [[f"{n} {row[0]}", *row[1:]] for n, row in enumerate(matrix.rows, 1)]
    return Table(matrix.title, [matrix.columns[0], *(str(n + 1) for n in range(len(rows)))], rows)


def _print_labelled(label: str, text: str) -> None:
    output.print(RichText.assemble((f"{label}  ", "dim"), text), soft_wrap=True)
