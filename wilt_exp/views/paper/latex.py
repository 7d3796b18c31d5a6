"""Tables and text as LaTeX."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from wilt_exp.base.elements import Cell, Table, Text, shown
from wilt_exp.views.paper.latex_text import escaped, grouped, one_line, width
from wilt_exp.views.paper.overview import Item, Overview

_PAGE_CHARACTERS, _PAGE_LINES = 104, 48
"""What a page holds in small type. A larger table comes in several pieces."""
_CELL_CHARACTERS, _PADDING = 40, 3
_LONG_WORD = re.compile(r"(\S{20})(?=\S{5})")
_RULES = "\n".join(
    rf"\providecommand{{\{name}rule}}{{\hline}}%" for name in ("top", "mid", "bottom")
)
"""Those of booktabs, where the document has it."""
_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=18mm]{geometry}
\usepackage{graphicx}
\IfFileExists{booktabs.sty}{\usepackage{booktabs}}{}
\setlength{\parindent}{0pt}
\setlength{\parskip}{6pt}
\raggedright
\newsavebox{\drawn}
\newcommand{\fitted}[1]{\sbox{\drawn}{\includegraphics{#1}}%
  \ifdim\wd\drawn>\linewidth\sbox{\drawn}{\resizebox{\linewidth}{!}{\usebox{\drawn}}}\fi
  \ifdim\ht\drawn>0.9\textheight\sbox{\drawn}{\resizebox{!}{0.9\textheight}{\usebox{\drawn}}}\fi
  \usebox{\drawn}}
"""


@dataclass(frozen=True)
class _Column:
    texts: list[str]
    """The header, then the cells, as people read them."""
    is_numeric: bool

    @cached_property
    def wraps(self) -> bool:
        return max(map(width, self.texts)) > _CELL_CHARACTERS

    @cached_property
    def characters(self) -> int:
        return min(max(map(width, self.texts)), _CELL_CHARACTERS) + _PADDING

    @property
    def specification(self) -> str:
        return f"p{{{_CELL_CHARACTERS / 2:g}em}}" if self.wraps else "r" if self.is_numeric else "l"

    def lines(self, row: int) -> int:
        """A generous guess, since a wrapped line is seldom full."""
        return 1 + int(width(self.texts[row]) / (0.7 * _CELL_CHARACTERS)) * self.wraps

    def cell(self, row: int) -> str:
        text = self.texts[row]
        if self.wraps:
            return rf"\raggedright {_breakable(text)}"
        return r"\quad " * text.startswith(" ") + escaped(text)


def table(element: Table) -> str:
    """A `tabular` with no float around it, so that its place and caption are the author's."""
    columns = [
        _Column([name, *(_text(row[place]) for row in element.rows)], is_numeric)
        for place, (name, is_numeric) in enumerate(
            zip(element.columns, element.numeric, strict=True)
        )
    ]
    pieces = [_tabular(own, rows) for own in _side_by_side(columns) for rows in _pages(own)]
    comments = "".join(f"% {one_line(own)}\n" for own in (element.title, element.note) if own)
    return comments + grouped(_RULES + "\n" + "\\par\\medskip\n".join(pieces) + "%")


def paragraphs(texts: Sequence[Text]) -> str:
    return grouped("\n\n".join(map(_item, texts)))


def document(overview: Overview) -> str:
    blocks = [rf"{{\Large\bfseries {escaped(overview.title)}\par}}", *map(escaped, overview.answer)]
    for section in overview.sections:
        blocks += [rf"\section*{{{escaped(section.heading)}}}", *map(_item, section.items)]
    body = grouped("\n\n".join(blocks))
    return f"{_PREAMBLE}\\begin{{document}}\n{body}\\end{{document}}\n"


def _item(item: Text | Item) -> str:
    if isinstance(item, Text):
        return rf"\texttt{{{_breakable(item.text)}}}" if item.is_command else escaped(item.text)
    content = (
        rf"{{\small\input{{{item.name}.tex}}}}" if item.table else rf"\fitted{{{item.name}.pdf}}"
    )
    lines = [rf"\medskip\textbf{{{escaped(item.title)}}}", content]
    if item.note:
        lines.append(rf"{{\footnotesize {escaped(item.note)}\par}}")
    return "\\par\\nopagebreak\n".join(lines)


def _text(cell: Cell) -> str:
    return re.sub("^-", "−", shown(cell)) if isinstance(cell, int | float) else shown(cell)


def _breakable(text: str) -> str:
    """A path or a key has no space at which a line could end."""
    pieces = _LONG_WORD.sub("\\1\n", one_line(text)).split("\n")
    return r"\allowbreak{}".join(map(escaped, pieces))


def _side_by_side(columns: Sequence[_Column]) -> list[list[_Column]]:
    """As many as fit a page's width. The first names the rows, so every piece repeats it."""
    pieces = [list(columns[:2])]
    for column in columns[2:]:
        if sum(own.characters for own in (*pieces[-1], column)) > _PAGE_CHARACTERS:
            pieces.append([columns[0]])
        pieces[-1].append(column)
    return pieces


def _pages(columns: Sequence[_Column]) -> Iterator[list[int]]:
    rows, lines = list[int](), 0
    for row in range(1, len(columns[0].texts)):
        height = max(own.lines(row) for own in columns)
        if rows and lines + height > _PAGE_LINES:
            yield rows
            rows, lines = [], 0
        rows.append(row)
        lines += height
    yield rows


def _tabular(columns: Sequence[_Column], rows: Sequence[int]) -> str:
    # `\raggedright` takes over `\\` in its cell.
    end = r" \tabularnewline" if columns[-1].wraps else r" \\"
    header, *body = (" & ".join(own.cell(row) for own in columns) + end for row in (0, *rows))
    begin = rf"\begin{{tabular}}{{{''.join(own.specification for own in columns)}}}"
    return "\n".join(
        [begin, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    )
