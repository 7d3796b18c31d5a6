import csv
import shutil
import subprocess
from argparse import Namespace
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from sklearn.metrics import confusion_matrix

import wilt_exp
from tests.experiments.tables import as_data, plots
from wilt_exp import UserError, cli
from wilt_exp.base.elements import Table
from wilt_exp.commands import report
from wilt_exp.record.findings import Part
from wilt_exp.views import page
from wilt_exp.views.paper import latex, markdown, write_folder

OLD = Path(__file__).parents[1] / "fixtures" / "format1"
CLASSES = ("dead_50% & $x^2$ #1", '[dąb] ≥ \\end{a} <a|b> --"q"', "*松 Сосна ~`")
NAMES = [*CLASSES, "_a_ **b** [c](d) &amp;", "=1+1", "^^M\\", "%", "two\nlines\x07"]
needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="texlive-latex-base and poppler-utils are not installed",
)


def wilt_exp_command(*arguments):
    cli._dispatch(list(map(str, arguments)))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def compiled(folder, name):
    """LaTeX's log, and the text of the PDF."""
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    text = subprocess.check_output(["pdftotext", "-layout", f"{name}.pdf", "-"], cwd=folder)
    return done.stdout, text.decode()


def in_a_bare_article(table, folder):
    (folder / "table.tex").write_text(latex.table(table), "utf-8")
    size = r"\textwidth=174mm\textheight=250mm\hoffset=-25mm\voffset=-25mm\parindent=0pt"
    body = r"\begin{document}\small\input{table}\end{document}"
    (folder / "paper.tex").write_text(rf"\documentclass[a4paper]{{article}}{size}{body}")
    return compiled(folder, "paper")


def write_tables(folder, *titles, value=1):
    tables = [Table(title, ["a"], [[value]]) for title in titles]
    return write_folder(folder, "title", [], [Part("Tables", tables)])


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A record whose data is gone, and its folder of files."""
    home = tmp_path_factory.mktemp("paper")
    data = as_data(plots(120, classes=CLASSES), home / "plots.csv")
    record = wilt_exp.run(*data, "model=tree", out=home / "record")
    (home / "plots.csv").unlink()
    before = contents(record.path)
    wilt_exp_command("report", record.path, "-o", home / "paper")
    assert contents(record.path) == before
    return record, home / "paper"


def test_every_table_and_figure_of_the_page_has_its_files(exported):
    record, folder = exported
    kinds = [own.kind for part in page.parts(record) for own in part.elements]
    stems = {
        suffix: {path.stem for path in folder.glob(f"*.{suffix}")}
        for suffix in ("csv", "md", "tex", "svg", "pdf")
    }
    assert stems["md"] == stems["tex"] == stems["csv"] | {"method", "results"}
    assert len(stems["csv"] - {"the-trees-size", "importance-in-the-tree"}) == kinds.count("Table")
    assert stems["svg"] == stems["pdf"]
    assert len(stems["svg"] - {"the-tree"}) == kinds.count("Chart")
    for name in ("roc", "the-tree"):
        assert {own.text for own in ElementTree.parse(folder / f"{name}.svg").iter()} >= {*CLASSES}
        assert b"/Type3" not in (folder / f"{name}.pdf").read_bytes()
    assert "120 rows" in (folder / "method.md").read_text("utf-8")
    assert "The software was wilt-exp" in (record.path / "report.html").read_text("utf-8")


def test_a_csv_has_every_digit_and_agrees_with_the_predictions(exported):
    record, folder = exported
    rows = record.predictions
    matrix = pd.read_csv(folder / "confusion-matrix.csv", index_col=0)
    expected = confusion_matrix(rows["actual"], rows["predicted"], labels=list(matrix.index))
    assert matrix.to_numpy().tolist() == expected.tolist()
    metrics = pd.read_csv(folder / "metrics.csv", index_col=0)
    assert metrics.loc["accuracy", "value"] == pytest.approx(
        (rows["actual"] == rows["predicted"]).mean(), abs=1e-14
    )


def test_a_csv_runs_no_formula_and_leaves_the_undefined_empty(tmp_path):
    table = Table("T", ["sd", "sd"], [["=1+1", -1e-7], ['a,"b"', float("nan")]])
    write_folder(tmp_path, "", [], [Part("", [table])])
    with (tmp_path / "t.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["sd", "sd"], ["'=1+1", "-1e-07"], ['a,"b"', ""]]


def test_markdown_shows_each_name_as_it_is():
    table = Table("T", ["class", "rows"], [[name, 1234] for name in NAMES], "1. a note")
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown.table(table))
    shown = ElementTree.fromstring(f"<body>{html}</body>")
    rows = [[cell.text for cell in row] for row in shown.iterfind(".//tbody/tr")]
    assert rows == [[name, "1,234"] for name in (*NAMES[:-1], "two lines")]
    assert shown[-1].text == "1. a note"


@needs_latex
def test_the_whole_report_compiles_and_fits_the_page(exported, tmp_path):
    log, text = compiled(shutil.copytree(exported[1], tmp_path / "paper"), "results")
    assert "Overfull" not in log
    assert "50% & $x" in text
    assert "false alarm rate" in text


@needs_latex
def test_a_table_compiles_without_packages_whatever_its_names(tmp_path):
    letters = "".join(map(chr, [*range(1, 0x500), *range(0x1E00, 0x2300), 0x1F332]))
    names = [*NAMES, *(letters[at : at + 20] for at in range(0, len(letters), 20))]
    table = Table("50% \n\\oops", [CLASSES[0], "value"], [[name, -1.5] for name in names], "\\a\nb")
    text = in_a_bare_article(table, tmp_path)[1]
    assert text.count("−1.5000") == len(names)
    assert all(own in text for own in ("\\end{a} <a|b> --", "[c](d) &amp;", "[U+677E]", "#1"))


@needs_latex
def test_a_large_table_loses_no_cell_off_the_page(tmp_path):
    rows = [[f"row{n}", *(f"r{n}c{c}" for c in range(30)), "/long" * 30] for n in range(120)]
    table = Table("Large", ["", *map(str, range(30)), "path"], rows)
    log, text = in_a_bare_article(table, tmp_path)
    assert "Overfull" not in log
    assert {cell for row in rows for cell in row[:-1]} <= set(text.split())


def test_a_record_of_format_1_gives_its_map(tmp_path):
    wilt_exp_command("report", OLD / "raster", "-o", tmp_path)
    picture = ElementTree.parse(tmp_path / "training-sites-and-map.svg")
    assert len(picture.findall(".//{*}image")) == 3
    assert "producer's accuracy" in (tmp_path / "by-class.md").read_text()


def test_compare_writes_a_folder_or_a_page(tmp_path):
    records = OLD / "tree", OLD / "maxlike"
    wilt_exp_command("compare", *records, "-o", tmp_path)
    assert pd.read_csv(tmp_path / "paired-differences.csv")["pair"][0] == "maxlike − tree"
    assert (tmp_path / "paired-differences.pdf").read_bytes().startswith(b"%PDF")
    method = (tmp_path / "method.md").read_text()
    assert method.count("The data were") == 1
    assert "For tree: The model was a decision tree" in method
    assert "permutation test" in method
    assert "Holm" not in method
    first = contents(tmp_path)
    wilt_exp_command("compare", *records, "-o", tmp_path)
    assert contents(tmp_path) == first
    wilt_exp_command("compare", *records, "-o", tmp_path / "page.html")
    assert "For tree: The model was" in (tmp_path / "page.html").read_text("utf-8")


def test_titles_give_safe_names_that_never_clash(tmp_path):
    write_tables(tmp_path / "out", "../Höhe, m", "hohe m", "Method", "松")
    names = {path.stem for path in tmp_path.rglob("*.csv")}
    assert names == {"hohe-m", "hohe-m-2", "method-2", "untitled"}


def test_an_export_replaces_and_removes_only_its_own_unchanged_files(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    write_tables(tmp_path, "kept", "old")
    (tmp_path / "old.md").write_text("edited")
    assert "old.csv, old.tex" in write_tables(tmp_path, "kept", value=2)
    assert (tmp_path / "kept.csv").read_text() == "a\n2\n"
    assert [path.read_text() for path in tmp_path.glob("old.*")] == ["edited"]
    assert (tmp_path / "thesis.tex").read_text() == "mine"


@pytest.mark.parametrize("change", ["edited", "never ours", "link", "folder"])
def test_nothing_is_written_if_a_file_of_the_users_is_in_the_way(tmp_path, change):
    if change != "never ours":
        write_tables(tmp_path, "t")
        (tmp_path / "t.tex").rename(tmp_path / "moved.tex")
    if change == "link":
        (tmp_path / "t.tex").symlink_to("moved.tex")
    elif change == "folder":
        (tmp_path / "t.tex").mkdir()
    else:
        (tmp_path / "t.tex").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(UserError, match=r"t\.tex\. Rename"):
        write_tables(tmp_path, "t", value=2)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("record", "output", "message"),
    [
        ("tree", OLD / "maxlike", "is a record"),
        ("tree", OLD / "plots.csv", "is a file"),
        ("tree", "table.tex", "looks like a file"),
        ("interrupted", "paper", "To complete it"),
    ],
)
def test_a_wrong_request_is_refused(tmp_path, record, output, message):
    copy = shutil.copytree(OLD / record, tmp_path / "record")
    with pytest.raises(UserError, match=message):
        report.run(Namespace(record=copy, output=tmp_path / output))
    assert list(tmp_path.iterdir()) == [copy]
