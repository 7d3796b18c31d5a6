"""Tables and text as Markdown, as GitHub, Pandoc and Quarto read it."""

import re
from collections.abc import Iterable, Sequence

from wilt_exp.base.console import printable
from wilt_exp.base.elements import Table, Text, shown
from wilt_exp.views.paper.overview import Item, Overview

# An underscore within a word is no markup.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~^$#@]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARK = re.compile(r"^(\d*)([-+.)])(?= )")


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))


def table(element: Table) -> str:
    cells = ([shown(cell) for cell in row] for row in element.rows)
    lines = [list(map(escaped, row)) for row in (element.columns, *cells)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    layout = list(zip(widths, element.numeric, strict=True))

    def line(row: Sequence[str]) -> str:
        padded = (
            cell.rjust(width) if is_number else cell.ljust(width)
            for cell, (width, is_number) in zip(row, layout, strict=True)
        )
        return f"| {' | '.join(padded)} |"

    rule = ["-" * (width - 1) + (":" if is_number else "-") for width, is_number in layout]
    grid = "\n".join(map(line, [lines[0], rule, *lines[1:]]))
    return _blocks([f"**{escaped(element.title)}**", grid, _paragraph(element.note)])


def paragraphs(texts: Sequence[Text]) -> str:
    return _blocks(map(_item, texts))


def document(overview: Overview) -> str:
    blocks = [f"# {escaped(overview.title)}", *map(_paragraph, overview.answer)]
    for section in overview.sections:
        blocks += [f"## {escaped(section.heading)}", *map(_item, section.items)]
    return _blocks(blocks)


def _item(item: Text | Item) -> str:
    if isinstance(item, Text):
        if item.is_command:
            return "\n".join(f"    {line}" for line in printable(item.text).splitlines())
        return _paragraph(item.text)
    if item.table:
        return table(item.table)
    title = escaped(item.title)
    return _blocks([f"**{title}**", f"![{title}]({item.name}.svg)", _paragraph(item.note)])


def _paragraph(text: str) -> str:
    return _LIST_MARK.sub(r"\1\\\2", escaped(text))


def _blocks(blocks: Iterable[str]) -> str:
    return "\n\n".join(block.rstrip("\n") for block in blocks if block) + "\n"
