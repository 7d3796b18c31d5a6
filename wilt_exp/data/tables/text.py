"""A text file, perhaps compressed, as chunks of whole lines."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer

from wilt_exp.base.errors import UserError
from wilt_exp.data.tables.options import Options

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
CHUNK_CHARACTERS = 1 << 22
_USUAL = ["utf_8", "utf_16", "cp1252"]
_ENCODING_BYTES = 1 << 25
_MAX_CELL_LINES = 1_000
MAX_LINE = 1 << 24
"""In characters. A cell may hold a polygon as WKT, which can take megabytes."""


class Chunk(NamedTuple):
    first_line: int
    text: str
    """Every line ends in a line feed."""
    line_count: int

    def after(self, line: int) -> "Chunk":
        """The part below that line of the file."""
        count = min(max(0, line + 1 - self.first_line), self.line_count)
        text = self.text.split("\n", count)[-1]
        return Chunk(self.first_line + count, text, self.line_count - count)


def read_chunks(path: Path, options: Options) -> Iterator[Chunk]:
    opener = OPENERS.get(path.suffix.lower(), open)
    with _explaining_faults(path, options):
        with opener(path, "rb") as raw:
            encoding = options.encoding or _encoding(raw.read(_ENCODING_BYTES))
        with opener(path, "rt", encoding=encoding) as file:
            line = 1
            while text := _whole_records(file, path):
                chunk = Chunk(line, text.removeprefix("\ufeff"), text.count("\n"))
                line += chunk.line_count
                yield chunk


def _encoding(head: bytes) -> str:
    if len(head) == _ENCODING_BYTES:
        # An even length beside a line feed cuts no character of UTF-8 or UTF-16 in two.
        head = head[: (head.rfind(b"\n") + 1) // 2 * 2]
    # No chunk is judged as prose: to that test, a table in valid UTF-8 can look like cp1252.
    match = charset_normalizer.from_bytes(head, steps=1, chunk_size=0, cp_isolation=_USUAL).best()
    if match is None:
        raise UnicodeError
    return match.encoding


def _whole_records(file: io.TextIOBase, path: Path) -> str:
    start = file.read(CHUNK_CHARACTERS)
    rest = file.readline(MAX_LINE)
    if '"' in start + rest and (start + rest).count('"') % 2:
        # The chunk may end inside a quoted cell.
        for _ in range(_MAX_CELL_LINES):
            line = file.readline(MAX_LINE - len(rest))
            rest += line
            if not line or line.count('"') % 2:
                break
    if len(rest) == MAX_LINE:
        raise UserError(
            f"{path} has a row of over {MAX_LINE:,} characters. Check that it is a table with a "
            "line for each sample."
        )
    text = start + rest
    return text if not text or text.endswith("\n") else f"{text}\n"


@contextmanager
def _explaining_faults(path: Path, options: Options) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise UserError(
            f"{path} is not text in {options.encoding or 'UTF-8, UTF-16 or cp1252'}. Save it "
            f"as CSV in UTF-8, or name its encoding with {options.setting('encoding', 'NAME')}."
        ) from None
    except LookupError:
        setting = options.setting("encoding", str(options.encoding))
        raise UserError(f"{setting} names no known encoding. An example is cp1251.") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise UserError(f"Cannot read {path}: {error}. Check that it is whole.") from None
