"""However the Wilt testing file is saved, it scores like the clean file."""

import gzip
import io
import re

import pandas as pd
import pytest

import wilt_exp
from wilt_exp.data.dataset import EMBEDDED
from wilt_exp.data.tables.options import Options
from wilt_exp.deploy.predict import predict_files

TRAINING = EMBEDDED / "wilt" / "training.csv.gz"
CLEAN = gzip.decompress((EMBEDDED / "wilt" / "testing.csv.gz").read_bytes()).decode()
CLEAN = CLEAN.replace("\r\n", "\n")
HEADER, BODY = CLEAN.split("\n", 1)
FRAME = pd.read_csv(io.StringIO(CLEAN))
SEMICOLONS = CLEAN.replace(",", ";")
ATTRIBUTES = "".join(f"@attribute {name} numeric\n" for name in FRAME.columns[1:])
FORMS = {
    "gzipped.csv.gz": gzip.compress(CLEAN.encode()),
    "excel.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "arrow.parquet": FRAME.to_parquet,
    "weka.arff": f"@relation wilt\n@attribute class {{w,n,absent}}\n{ATTRIBUTES}@data\n{BODY}",
    "semicolons.csv": SEMICOLONS,
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "spaces.txt": CLEAN.replace(",", " "),
    "decimal commas.csv": SEMICOLONS.replace(".", ","),
    "BOM.csv": CLEAN.encode("utf-8-sig"),
    "UTF-16.txt": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252.csv": f"Flétrissement – été\n{CLEAN}".encode("cp1252"),
    "CRLF.csv": CLEAN.replace("\n", "\r\n"),
    "CR.csv": CLEAN.replace("\n", "\r"),
    "title rows.csv": f"Wilt,,,,,\nExported,2013,,,,\n\n{CLEAN}",
    "sep line.csv": f"sep=;\n{SEMICOLONS}",
    "blank rows.csv": CLEAN.replace("\nw", "\n\n,,,,,\nw"),
    "trailing separator.csv": CLEAN.replace("\n", ",\n"),
    "no header.csv": BODY,
    "letter case.csv": CLEAN.swapcase(),
    "stray spaces.csv": re.sub(r"[^,\n]+", r" \g<0> ", CLEAN),
    "forêt(1).csv": CLEAN,
}


def trained(test_path, out):
    tables = (f"data.path={TRAINING}", f"data.test_path={test_path}")
    return wilt_exp.run("data=file", *tables, "data.target=class", "model=maxlike", out=out)


def scored(record, path, out):
    tally = predict_files(wilt_exp.load_model(record).model, [path], out, Options())
    return tally.confusion.tolist(), pd.read_csv(out)["score_w"].tolist()


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    (folder / "clean.csv").write_text(CLEAN)
    record = trained(folder / "clean.csv", folder / "record")
    return record, scored(record, folder / "clean.csv", folder / "out.csv")


@pytest.mark.parametrize("name", FORMS)
def test_each_form_scores_alike_in_predict_and_as_the_test_file(name, clean, tmp_path):
    (record, expected), path, form = clean, tmp_path / name, FORMS[name]
    if callable(form):
        form(path)
    else:
        path.write_bytes(form if isinstance(form, bytes) else form.encode())
    assert [sum(row) for row in expected[0]] == [313, 187]
    assert scored(record, path, tmp_path / "out.csv") == expected
    assert trained(path, tmp_path / "record").summary["test"] == record.summary["test"]
