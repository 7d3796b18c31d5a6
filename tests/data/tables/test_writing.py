import csv
import gzip

import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wilt_exp.base.errors import UserError
from wilt_exp.data.tables import writing
from wilt_exp.data.tables.writing import write_pieces, write_table

CELLS = st.text('ab1 ,;"\n\r\té', max_size=6).filter(lambda cell: cell[:1] not in ("\t", "\r"))


def read(path, **dialect):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, **dialect))


@given(rows=st.lists(st.tuples(CELLS, CELLS), min_size=1), tabs=st.booleans())
def test_the_csv_module_reads_back_any_text(tmp_path_factory, rows, tabs):
    path = tmp_path_factory.mktemp("w") / ("t.tsv" if tabs else "t.csv")
    columns = [pa.array(column[1:], pa.string()) for column in zip(*rows, strict=True)]
    write_table(pa.table(columns, list(rows[0])), path)
    assert read(path, delimiter="\t" if tabs else ",") == [list(row) for row in rows]


def test_formulas_become_text_while_numbers_and_ids_stay(tmp_path):
    formulas = ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1", "-cmd|x"]
    harmless = ["-1.5", "-1,5", "+3", "-1e-5", "007", "-", "a=b", ""]
    cells = formulas + harmless
    write_table(pa.table({"=name": cells, "n": [-0.25] * len(cells)}), tmp_path / "t.csv")
    expected = [f"'{cell}" for cell in formulas] + harmless
    assert read(tmp_path / "t.csv") == [["'=name", "n"], *([cell, "-0.25"] for cell in expected)]


def test_blocks_keep_their_order_and_floats_their_digits(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_PIECE_CELLS", 14)
    table = pa.table({"x": [n / 7 for n in range(100)], "gap": [float("nan"), None] * 50})
    write_table(table, tmp_path / "t.csv.gz")
    lines = gzip.decompress((tmp_path / "t.csv.gz").read_bytes()).decode().splitlines()
    assert [float(line.removesuffix(",")) for line in lines[1:]] == table["x"].to_pylist()
    write_table(table, tmp_path / "t.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "t.parquet")["x"] == table["x"]


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    def blocks():
        yield pa.table({"a": [1]})
        raise UserError("bad row")

    (tmp_path / "t.csv").write_text("old")
    with pytest.raises(UserError, match="bad row"):
        write_pieces(blocks(), tmp_path / "t.csv")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("t.csv", "old")]


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"End it in \.csv"):
        write_table(pa.table({"a": [1]}), tmp_path / "t.xlsx")
