"""The one way in to every kind of table."""

from pathlib import Path

from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.data.tables.arff import open_arff
from wilt_exp.data.tables.delimited import open_delimited
from wilt_exp.data.tables.options import Options
from wilt_exp.data.tables.parquet import open_parquet
from wilt_exp.data.tables.table import InMemory, OpenTable
from wilt_exp.data.tables.text import OPENERS
from wilt_exp.data.tables.workbook import open_workbook

_KINDS = {
    ".arff": "arff",
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
}
_READERS = {
    "text": open_delimited,
    "arff": open_arff,
    "parquet": open_parquet,
    "workbook": open_workbook,
}
_NOT_TABLES = (".zip", ".json", ".geojson", ".shp", ".dbf", ".gpkg", ".tif", ".tiff", ".pdf")


def open_table(table: Path | InMemory, options: Options) -> OpenTable:
    return _open_file(table, options) if isinstance(table, Path) else table.open(options)


def _open_file(path: Path, options: Options) -> OpenTable:
    """Read a file's names; its rows follow on demand. An unknown suffix means delimited text."""
    if not path.is_file():
        if path.exists():
            raise UserError(f"{path} is not a file. Name the table itself.")
        beside = (str(other) for other in path.parent.glob("*"))
        raise UserError(
            f"{path} does not exist.{suggestion(str(path), beside) or ' Check the path.'}"
        )
    if _suffix(path) in _NOT_TABLES:
        raise UserError(f"{path} is not a table. Give CSV, Excel, Parquet or ARFF.")
    return _READERS[kind_of(path)](path, options)


def kind_of(path: Path) -> str:
    return _KINDS.get(_suffix(path), "text")


def _suffix(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in OPENERS else path).suffix.lower()
