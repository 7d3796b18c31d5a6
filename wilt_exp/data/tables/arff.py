"""Weka's ARFF, dense or sparse."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from wilt_exp.base.errors import UserError
from wilt_exp.data.tables.delimited import parse_regular
from wilt_exp.data.tables.options import Options
from wilt_exp.data.tables.spelling import counted, quoted
from wilt_exp.data.tables.table import OpenTable, Piece
from wilt_exp.data.tables.text import Chunk, read_chunks

_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}]|[^\s,{}%]+""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_NUMERIC = ("numeric", "real", "integer")


def open_arff(path: Path, options: Options) -> OpenTable:
    title, chunks = str(path), read_chunks(path, options)
    first = next(chunks, Chunk(1, "", 0))
    names: list[str] = []
    declared: dict[int, tuple[str, ...] | None] = {}
    for number, tokens in _token_lines(first):
        keyword = tokens[0].lower()
        if keyword == "@data" and names:
            parser = _Parser(title, names, declared)
            pieces = map(parser.parse, chain([first.after(number)], chunks))
            return OpenTable(
                title=title,
                names=names,
                pieces=pieces,
                options=options,
                decimal="point",
                declared=declared,
            )
        if keyword == "@attribute":
            kind = tokens[2].lower() if len(tokens) > 2 else ""
            if kind == "{":
                declared[len(names)] = tuple(dict.fromkeys(map(_value, tokens[3:-1])))
            elif kind in _NUMERIC:
                declared[len(names)] = None
            elif kind not in ("string", "date"):
                raise UserError(
                    f"{title}, row {number}: an attribute must be numeric, string, date or a list "
                    f"in braces; got {quoted(kind)}."
                )
            names.append(_value(tokens[1]))
    raise UserError(f"{title} lacks its @attribute or @data lines. Check that it is whole.")


@dataclass(frozen=True)
class _Parser:
    title: str
    names: list[str]
    declared: dict[int, tuple[str, ...] | None]

    def parse(self, chunk: Chunk) -> Piece:
        like_csv = not any(mark in chunk.text for mark in ('"', "%", "{", "\\", " '", "\t"))
        piece = parse_regular(chunk, ",", len(self.names), quote="'") if like_csv else None
        if piece is None:
            lines = dict(_token_lines(chunk))
            cells = [self._cells(number, tokens) for number, tokens in lines.items()]
            piece = Piece.of_cells(cells, list(lines), len(self.names))
        piece = Piece([pc.if_else(pc.equal(c, "?"), "", c) for c in piece.columns], piece.rows)
        self._check_declared(piece)
        return piece

    def _cells(self, number: int, tokens: list[str]) -> list[str]:
        if tokens[0] == "{":
            return self._sparse_cells(number, tokens[1:-1])
        if len(tokens) != len(self.names):
            raise UserError(
                f"{self.title}, row {number} has {counted(len(tokens), 'value')} for "
                f"{counted(len(self.names), 'attribute')}. Correct it; row weights are not read."
            )
        return [_value(token) for token in tokens]

    def _sparse_cells(self, number: int, tokens: list[str]) -> list[str]:
        """A value that is left out is 0, which for a list of categories means the first."""
        cells = [(self.declared.get(place) or "0")[0] for place in range(len(self.names))]
        try:
            for place, token in zip(tokens[::2], tokens[1::2], strict=True):
                cells[int(place)] = _value(token)
        except (ValueError, IndexError):
            raise UserError(
                f"{self.title}, row {number} is no sparse row like {{0 2.5, 3 oak}}. Correct it."
            ) from None
        return cells

    def _check_declared(self, piece: Piece) -> None:
        for place, labels in self.declared.items():
            if labels is not None:
                cells = piece.columns[place]
                index = pc.is_in(cells, pa.array([*labels, ""])).index(False).as_py()
                if index >= 0:
                    raise UserError(
                        f"{self.title}, row {piece.rows[index]}, column {self.names[place]}: "
                        f"{quoted(cells[index].as_py())} is not declared. Add it to the @attribute."
                    )


def _token_lines(chunk: Chunk) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(chunk.text.split("\n"), chunk.first_line):
        tokens = _TOKEN.findall(line)
        if tokens and tokens[-1].startswith("%"):
            tokens.pop()
        if tokens:
            yield number, tokens


def _value(token: str) -> str:
    if token[0] not in "'\"":
        return token
    inner = token[1:-1]
    if "\\" in inner:
        inner = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), inner)
    return inner.strip()
