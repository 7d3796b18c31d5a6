"""However a table is saved, it gives the same data or an error that points at the cause."""

import bz2
import csv
import gzip
import io
import re
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import arff

from wilt_exp.base.errors import UserError
from wilt_exp.data.file import File
from wilt_exp.data.tables import text

CLEAN = """class,Höhe,Mean_Red,soil
n,1.5,183.7,clay
w,-2.25,1212.125,sand
n,0.125,96,clay
w,7,0.5,loam
n,3.75,14.25,sand
"""
HEADER, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";")
FORMS = {
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": re.sub(r"([^,\n]+),?", lambda cell: cell[1].rjust(10), CLEAN),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "decimal commas, spaces": CLEAN.replace(",", " ").replace(".", ","),
    "decimal commas, quoted": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "thousands": CLEAN.replace("1212.125", '"1,212.125"'),
    "thousands, decimal commas": SEMICOLONS.replace(".", ",").replace("1212", "1.212"),
    "thousands, spaces": CLEAN.replace("1212", "1\u00a0212"),
    "typeset minus": CLEAN.replace("-", "−"),
    "all quoted, padded": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN).replace(",", ", "),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16, big-endian": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRCRLF": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "title": f"Plots of 2020, north\n\n{CLEAN}",
    "title from a sheet": f"Plots,,,\nExported,2020,,\n,,,\n{CLEAN}",
    "title with as many words": f"Plots of the north\n{CLEAN.replace(',', ', ')}",
    "group titles": f",size,light,light\n{CLEAN}",
    "units": f"{HEADER}\n,m,DN,\n{BODY}",
    "no units": f"{HEADER}\n,-,-,\n{BODY}",
    "sep line": f"sep=;\n{SEMICOLONS}",
    "comments": f"# by hand\n{CLEAN}# the end\n",
    "NumPy's header": "# " + CLEAN.replace(",", " "),
    "R's quotes": re.sub(r"(?<![\w.-])[^\W\d]\w*", r'"\g<0>"', CLEAN).replace(",", " "),
    "blank rows": CLEAN.replace("\nw", "\n\n  \n,,,\nw") + "\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on rows": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "trailing separator on the header": f"{HEADER},\n{BODY}",
    "totals": f"{CLEAN}Total,10.125,1506.575,\n",
    "letter case and spaces": CLEAN.upper().replace(",", " ,"),
    "names as words": CLEAN.replace("_", " "),
    "Orange": f"{HEADER}\nd,c,continuous,clay loam sand\nclass,,,\n{BODY}".replace(",", "\t"),
    "Orange without parts": f"{HEADER}\ndiscrete,c,c,d\n,,,\n{BODY}".replace(",", "\t"),
    "R's row names": f"{HEADER}\n" + "".join(f"{n},{r}\n" for n, r in enumerate(BODY.split(), 1)),
}
X = [[1.5, 183.7, 0], [-2.25, 1212.125, 2], [0.125, 96, 0], [7, 0.5, 1], [3.75, 14.25, 2]]
Y = [0, 1, 0, 1, 0]


def save(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


@pytest.fixture
def load(tmp_path):
    def load(content=None, name="t.csv", target="class", **keys):
        if content is not None:
            save(tmp_path / name, content)
        return File(source="file", path=str(tmp_path / name), target=target, **keys).load()

    return load


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_like_the_clean_file(form, load, tmp_path):
    alone = load(FORMS[form])
    assert (alone.x.tolist(), alone.y.tolist()) == (X, Y)
    assert alone.source_rows.tolist() == [1, 2, 3, 4, 5]
    both = load(CLEAN, test_path=save(tmp_path / "test.csv", FORMS[form]))
    assert (both.x.tolist(), both.y.tolist()) == (X + X, Y + Y)


@pytest.mark.parametrize("separator", [",", ";", " ", "\t"])
@pytest.mark.parametrize("title", ["", "Plots\n"])
def test_without_a_header_columns_are_named_by_position(load, separator, title):
    data = load(title + BODY.replace(",", separator), target="1")
    assert [column.name for column in data.inputs] == ["2", "3", "4"]
    assert (data.x.tolist(), data.y.tolist()) == (X, Y)


def test_names_may_be_numbers(load, tmp_path):
    content = "400,410.5,class\n0.1,0.2,a\n0.3,0.1,b\n0.2,0.4,a\n"
    data = load(content, test_path=save(tmp_path / "test.csv", content))
    assert [column.name for column in data.inputs] == ["400", "410.5"]
    assert len(data.y) == 6


def test_a_table_of_words_has_a_header_only_if_its_first_row_is_unlike_the_rest(load):
    body = "clay,wet,oak\nsand,dry,pine\nclay,dry,oak\nsand,wet,oak\n"
    assert load(body, target="3").target == "3"
    assert load(f"soil,site,tree\n{body}", target="3").target == "tree"


def test_keys_settle_what_cannot_be_seen(load):
    assert load("1,2,3\n5,6,0\n7,9,1\n", target="3", header=True).x.tolist() == [[5, 6], [7, 9]]
    assert load("a,b\nx,y\n1,n\n2,w\n", target="2", header=2).target == "y"
    assert load("class;h\nn;1,234\nw;2,500\n", decimal="comma").x.tolist() == [[1.234], [2.5]]
    assert load("class;h\nn;1,234\nw;2,500\n", decimal="point").x.tolist() == [[1234], [2500]]
    assert load("A long preamble\n" * 400 + CLEAN, header=401).x.tolist() == X
    polish = "class,h\ndąb,1\nświerk,2\n".encode("cp1250")
    assert load(polish, encoding="cp1250").classes == ("dąb", "świerk")
    coded = load("class,h\nNA,-9999.0\nw,2\nw,n.d.\nw,3\n", missing=("-9999", "n.d."))
    assert coded.classes == ("w", "NA")
    assert np.isnan(coded.x[:, 0]).tolist() == [True, False, True, False]


def test_after_decimal_commas_in_training_a_lone_point_is_not_guessed_at(load, tmp_path):
    training = "class;h\nn;1.234,5\nw;2,5\n"
    unclear = save(tmp_path / "unclear.csv", "class;h\nn;980\nw;1.234\n")
    with pytest.raises(UserError, match=r"row 3, column h: the decimal mark of '1\.234'"):
        load(training, test_path=unclear)
    assert load(training, test_path=unclear, decimal="comma").x[2:].tolist() == [[980], [1234]]
    clear = save(tmp_path / "clear.csv", "class,h\nn,0.5\nw,1.234\n")
    assert load(training, test_path=clear).x[2:].tolist() == [[0.5], [1.234]]


def test_a_point_before_three_digits_is_a_decimal_point_where_anything_shows_it(load, tmp_path):
    assert load("class,h\nn,976\nw,1.319\n", decimal="comma").x.tolist() == [[976], [1319]]
    assert load("class,h\nn,2.125\nw,1.319\n").x.tolist() == [[2.125], [1.319]]
    assert load("class,h,k\nn,976,0.5\nw,1.319,1\n").x[1, 0] == 1.319
    frame = pd.DataFrame({"class": ["n", "w"], "h": [976, 1.319]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    assert load(name="t.xlsx").x[1] == load(name="t.parquet").x[1] == 1.319


def test_orange_says_which_columns_are_codes_and_which_are_no_inputs(load):
    data = load("zone\th\tclass\nd\tc\td\n\tmeta\tclass\n1\t2.5\tn\n2\t3\tw\n1\t4\tw\n", "t.tab")
    assert [(column.name, column.categories) for column in data.inputs] == [("zone", ("1", "2"))]
    assert list(data.ids) == ["h"]


def test_a_header_may_leave_the_class_in_the_first_column_unnamed(load, tmp_path):
    content = CLEAN.removeprefix("class,")
    data = load(content, target="1", test_path=save(tmp_path / "test.csv", content))
    assert [column.name for column in data.inputs] == ["Höhe", "Mean_Red", "soil"]
    assert (data.x.tolist(), data.y.tolist()) == (X + X, Y + Y)


def test_an_endless_line_is_refused(load, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", 64)
    monkeypatch.setattr(text, "MAX_LINE", 1000)
    with pytest.raises(UserError, match="a row of over 1,000 characters"):
        load(CLEAN + "1," * 1000)


def test_long_cells_are_read_and_the_callers_csv_limit_stays(tmp_path):
    path = save(tmp_path / "t.csv", CLEAN.replace("loam", "l" * 200_000))
    script = f"""
import csv
from wilt_exp.data.file import File
csv_limit = csv.field_size_limit()
File(source="file", path={path!r}, target="class").load()
print(csv_limit, csv.field_size_limit())
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ["131072", "131072"]


def test_stray_words_in_a_labelled_first_row_are_no_units(load):
    with pytest.raises(UserError, match="row 2, column zinc: 'bdl' is not a number"):
        load("class,zinc,lead\nn,bdl,bdl\nw,2,3\nn,3,4\nw,5,5\n")


def test_compressed_excel_and_parquet_files(load, tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN))
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    frame.astype({"soil": "category"}).assign(shape=b"\1").to_parquet(tmp_path / "t.PARQUET")
    save(tmp_path / "t.csv.GZ", gzip.compress(CLEAN.encode("utf-16")))
    save(tmp_path / "t.bz2", bz2.compress(CLEAN.encode()))
    for path in list(tmp_path.iterdir()):
        data = load(name=path.name)
        assert (data.x.tolist(), data.y.tolist()) == (X, Y), path.name


def test_the_sheet_is_the_one_with_the_target_or_must_be_named(load, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    for name, label in (("north", 1), ("south", 5)):
        sheet = book.create_sheet(name)
        for row in (["class", "h"], [label, 1.5], [2, "2.5"], [2, None]):
            sheet.append(row)
        book.save(tmp_path / f"{name}.xlsx")
    assert load(name="north.xlsx").classes == ("2", "1")
    with pytest.raises(UserError, match=r"north, south. Choose one with data\.sheet"):
        load(name="south.xlsx")
    assert load(name="south.xlsx", sheet="South").classes == ("2", "5")
    with pytest.raises(UserError, match="Did you mean north"):
        load(name="south.xlsx", sheet="nort")


def test_a_sheet_may_mix_true_numbers_with_decimal_commas_in_text(load, tmp_path):
    cells = {"class": ["n", "w", "n"], "a": [1.234, "2,5", 3], "b": ["1.234", 900, "2.500"]}
    pd.DataFrame(cells).to_excel(tmp_path / "t.xlsx", index=False)
    assert load(name="t.xlsx").x.tolist() == [[1.234, 1234], [2.5, 900], [3, 2500]]


ARFF = r"""% plots
@RELATION 'the plots'
@attribute 'tree height' REAL
@attribute soil {sand, 'wet clay', "it\'s", NA} % declared order
@attribute class {pine, absent, oak, ash}
@data
1.5, 'wet clay', oak
% a comment
?, NA, pine
{1 "it\'s", 2 ash}
2,?,oak
"""


def test_arff_keeps_the_declared_order_and_drops_absent_classes(load):
    data = load(ARFF, "t.arff")
    assert data.classes == ("pine", "oak", "ash")
    assert data.inputs[1].categories == ("sand", "wet clay", "it's", "NA")
    np.testing.assert_array_equal(data.x, [[1.5, 1], [np.nan, 3], [0, 2], [2, np.nan]])
    assert data.y.tolist() == [1, 0, 2, 1]


@pytest.mark.parametrize("name", ["iris", "diabetes", "vote", "labor", "breast-cancer"])
def test_arff_agrees_with_scipy(shared_data, name):
    path = shared_data / "c45" / f"{name}.arff"
    rows, meta = arff.loadarff(io.StringIO(path.read_text().replace("'", "")))
    data = File(source="file", path=str(path), target=meta.names()[-1]).load()
    for column, values in zip(data.inputs, data.x.T, strict=True):
        if column.categories is None:
            np.testing.assert_array_equal(values, rows[column.name])
        else:
            labels = ["?" if np.isnan(code) else column.categories[int(code)] for code in values]
            assert labels == [label.decode() for label in rows[column.name]]


FAULTS = [
    ("t.csv", "", "is empty"),
    ("t.csv", f"{HEADER}\n", "has no data rows"),
    (
        "t.csv",
        CLEAN.replace("96", "oak"),
        "row 4, column Mean_Red: 'oak' is not a number.*missing=oak",
    ),
    ("t.csv", "Title\n\n" + CLEAN.replace("\nw,7", "\n\nw,<7"), "row 8, column Höhe: '<7'"),
    ("t.csv", CLEAN.replace("96", "-inf"), "row 4, column Mean_Red: '-inf' is infinite"),
    ("t.csv", "class,h\nn,1e300\nw,1e19\n", "row 2.*too large"),
    ("t.csv", "class,h\nn,976\nw,1.319\n", "row 3, column h: the decimal mark of '1.319'"),
    ("t.csv", "class;h\nn;2.100\nw;1.319\n", "row 2, column h: the decimal mark of '2.100'"),
    ("t.csv", CLEAN.replace(",96", "").replace(",1.5", ""), "row 2: .* has 3 cells.*\n.*row 4"),
    (
        "t.csv",
        "class;h\nn;1,234\nw;2,500\n",
        "row 2, column h: the decimal mark.*data.decimal=comma",
    ),
    (
        "t.csv",
        SEMICOLONS.replace("0.5", "0,5"),
        "row 5, column Mean_Red: the decimal mark of '0,5'",
    ),
    ("t.csv", CLEAN.replace(",96", ""), "row 4: .* has 3 cells, but the table has 4"),
    ("t.csv", CLEAN.replace("0.125", "0,125"), "row 4: .* has 5 cells"),
    ("t.csv", CLEAN.replace("loam", '"loam'), "row 5: a quote"),
    ("t.csv", CLEAN.replace("soil", "Höhe"), "columns 2 and 4 are both named Höhe"),
    (
        "t.csv",
        CLEAN.replace("class", "clas"),
        "no column 'class' for data.target. Did you mean clas",
    ),
    ("t.csv", BODY, "no header, so its columns are named 1 to 4"),
    ("t.csv", bytes(range(256)) * 9, "is not text.*data.encoding"),
    ("t.csv", ",".join(["class"] * 10_001), "10,001 columns; the limit is 10,000"),
    ("t.csv.gz", gzip.compress(CLEAN.encode())[:-20], "Check that it is whole"),
    ("t.xlsx", CLEAN, "as a workbook"),
    ("t.parquet", CLEAN, "as Parquet"),
    ("t.shp", CLEAN, "is not a table"),
    ("absent.csv", None, "does not exist"),
    ("t.arff", CLEAN, "lacks its @attribute"),
    ("t.arff", ARFF + "1,peat,oak\n", "row 12, column soil: 'peat' is not declared"),
    ("t.arff", ARFF + "1,sand\n", "row 12 has 2 values for 3 attributes"),
    ("t.arff", ARFF + "{7 1}\n", "row 12 is no sparse row"),
]


@pytest.mark.parametrize(("name", "content", "message"), FAULTS, ids=[f[2] for f in FAULTS])
def test_a_fault_is_named(load, name, content, message):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        load(content, name)


def test_row_numbers_hold_across_chunks_and_cells_with_line_breaks(load, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", 64)
    content = "class,h,note\n" + 'n,1,"two\nlines"\nw,2.5,x\n' * 40
    data = load(content, ids=("note",), features=("h",))
    assert data.ids["note"].tolist() == ["two\nlines", "x"] * 40
    with pytest.raises(UserError, match="row 122, column h"):
        load(f"{content}w,tall,x\n")


NOTES = st.text("ab0 ,;|\t\"'\né#", max_size=8).map(str.strip)
NUMBERS = st.none() | st.floats(-1e9, 1e9) | st.integers(-(10**6), 10**6)


@given(
    rows=st.lists(st.tuples(st.sampled_from("nw"), NUMBERS, NUMBERS, NOTES), max_size=20),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Forêt du nord\n\n"]),
)
def test_what_the_csv_module_writes_is_read_back(
    tmp_path_factory, rows, separator, mark, line_end, quoting, encoding, title
):
    rows = [("n", 0.5, 12.25, "first plot"), ("w", -0.25, 3.5, "second plot"), *rows]
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerow(["class", "a", "b", "note"])
    for label, *values, note in rows:
        writer.writerow(
            [label, *("" if v is None else repr(v).replace(".", mark) for v in values), note]
        )
    content = (title + file.getvalue()).replace("\n", line_end).encode(encoding)
    path = save(tmp_path_factory.mktemp("p") / "t.csv", content)
    keys = {"features": ("a", "b"), "ids": ("note",), "fill_values": False}
    data = File(source="file", path=path, target="class", **keys).load()
    np.testing.assert_array_equal(data.x, np.array([row[1:3] for row in rows], float))
    assert [data.classes[code] for code in data.y] == [row[0] for row in rows]
    assert data.ids["note"].tolist() == [row[3] for row in rows]


@given(
    name=st.sampled_from(["t.csv", "t.arff"]),
    edits=st.lists(
        st.tuples(st.integers(0, 250), st.integers(0, 60), st.text(',;" \n\0{}?1a', max_size=4))
    ),
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, name, edits):
    content = CLEAN if name == "t.csv" else ARFF
    for at, length, inserted in edits:
        content = content[:at] + inserted + content[at + length :]
    path = save(tmp_path_factory.mktemp("p") / name, content)
    try:
        data = File(source="file", path=path, target="class").load()
    except UserError as error:
        assert name in str(error)  # noqa: PT017 - either outcome is right
    else:
        assert data.x.shape == (len(data.y), len(data.inputs))
        assert set(data.y) == set(range(len(data.classes)))
