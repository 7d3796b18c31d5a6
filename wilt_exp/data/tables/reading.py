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

_READERS = {
    ".arff": open_arff,
    **dict.fromkeys((".parquet", ".pq"), open_parquet),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), open_workbook),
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
    suffix = (path.with_suffix("") if path.suffix.lower() in OPENERS else path).suffix.lower()
    if suffix in _NOT_TABLES:
        raise UserError(f"{path} is not a table. Give CSV, Excel, Parquet or ARFF.")
    return _READERS.get(suffix, open_delimited)(path, options)
