"""A record in the terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text as RichText

from wilt_exp.base.console import output
from wilt_exp.base.elements import Element, Table, Text, shown
from wilt_exp.record.record import REPORT, Record
from wilt_exp.views import page
from wilt_exp.views.learning import epoch_elements
from wilt_exp.views.testing import class_table, confusion_table, metric_table

_MOST_ROWS = 30
_MAIN_METRICS = (
    "accuracy",
    "  baseline",
    "balanced",
    "sensitivity",
    "specificity",
    "macro F1",
    "kappa",
    "ROC AUC",
)


def show(record: Record) -> None:
    """The answer comes last, where the eye is when the command ends."""
    analysis, summary = record.analysis, record.summary
    output.print(page.headline(record), style="bold")
    print_elements([*page.data_elements(record), *page.study_elements(record)])
    if analysis["testing"]["repeat"] is None:
        print_elements([*epoch_elements(record), *page.loading_elements(record)])
        _print_tree(analysis["model"].get("tree"))
        print_elements(_testing(record))
    output.print()
    notes = RichTable.grid(padding=(0, 1))
    for note in analysis["notes"]:
        notes.add_row(RichText("Note", style="yellow"), RichText(note, style="dim"))
    output.print(notes, "")
    for sentence in page.answer(record):
        output.print(sentence, style="bold")
    output.print()
    if summary.get("command"):
        _print_labelled("Alone ", summary["command"])
    fits = f"{summary['trials']:,} fit{'s' * (summary['trials'] > 1)}"
    _print_labelled("Record", f"{record.path} ({fits} in {summary['seconds']['fit']:.2f} s)")
    _print_labelled("Report", str(record.path / REPORT))
    if maps := sorted(record.path.glob("map.???"), reverse=True):
        _print_labelled("Map   ", ", ".join(map(str, maps)))


def print_elements(elements: Sequence[Element]) -> None:
    for element in elements:
        if isinstance(element, Text):
            output.print(element.text)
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
    analysis = record.analysis
    every = metric_table(analysis)
    main = [row for row in every.rows if str(row[0]).startswith(_MAIN_METRICS)]
    elements: list[Element] = [
        Table(page.testing_heading(analysis["testing"]), every.columns, main, every.note)
    ]
    matrix = confusion_table(analysis)
    if matrix and len(matrix.rows) <= 12:
        elements.insert(
            0, _numbered(matrix) if len(" ".join(matrix.columns)) > output.width - 24 else matrix
        )
    if len(analysis["classes"]) > 2:
        by_class = class_table(analysis)
        kept = (0, 1, 2, 5, 7)
        elements.append(
            Table(
                by_class.title,
                [by_class.columns[n] for n in kept],
                [[row[n] for n in kept] for row in by_class.rows],
            )
        )
    return elements


def _numbered(matrix: Table) -> Table:
    """Long class names do not fit above the columns."""
    rows = [[f"{n} {row[0]}", *row[1:]] for n, row in enumerate(matrix.rows, 1)]
    return Table(matrix.title, [matrix.columns[0], *(str(n + 1) for n in range(len(rows)))], rows)


def _print_tree(tree: dict[str, object] | None) -> None:
    if tree:
        from wilt_exp.views.tree_view import tree_text

        output.print("\nThe tree", style="bold")
        output.print(Padding.indent(tree_text(tree), 2))


def _print_labelled(label: str, text: str) -> None:
    output.print(RichText.assemble((f"{label}  ", "dim"), text), soft_wrap=True)
