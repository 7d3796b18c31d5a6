import csv
import errno
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from tests.deploy.sample_models import INPUTS, as_frame, sample_model, sample_rows
from wilt_exp.base.errors import UserError
from wilt_exp.data.dataset import Input
from wilt_exp.data.origin import Origin
from wilt_exp.data.tables import text, writing
from wilt_exp.data.tables.options import Options
from wilt_exp.deploy.outputs import check_output
from wilt_exp.deploy.predict import columns, predict_files, predict_frame
from wilt_exp.deploy.predict.summary import print_summary

MODEL = sample_model()
X = sample_rows(300, seed=3)
FRAME = as_frame(X)
RED, SOIL, HEIGHT, LAST = (column.name for column in INPUTS)
SCORES = [f"score_{label}" for label in MODEL.classes]
ADDED = ["predicted", *SCORES, "outside_range", "missing_inputs"]


@pytest.fixture
def predict(tmp_path):
    def predict(*frames, model=MODEL, output="out.csv", **saving):
        paths = [tmp_path / f"in{number}.csv" for number in range(len(frames))]
        for frame, path in zip(frames, paths, strict=True):
            frame.to_csv(path, index=False, **saving)
        counts = predict_files(model, paths, tmp_path / output, Options())
        if output.endswith(".parquet"):
            return pd.read_parquet(tmp_path / output), counts
        return pd.read_csv(tmp_path / output, dtype=str, keep_default_na=False), counts

    return predict


def test_inputs_are_matched_by_name_and_rows_keep_their_order(predict, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", 700)
    monkeypatch.setattr(columns, "_PIECE_VALUES", 50)
    given = (
        FRAME.iloc[:, ::-1].rename(columns=str.upper).assign(plot=[f"{n:04}" for n in range(300)])
    )
    result, _ = predict(given)
    assert list(result) == [*given, *ADDED]
    assert list(result["plot"]) == list(given["plot"])
    np.testing.assert_allclose(result[SCORES].astype(float), MODEL.scores(X), atol=1e-12)
    assert list(result["predicted"]) == [MODEL.classes[code] for code in MODEL.classify(X)]


def test_rows_outside_the_training_range_name_their_inputs(predict):
    rows = [[100, "clay", 0, -3], [100, "peat", 99, -3], [None, None, 0, -99]]
    result, counts = predict(pd.DataFrame(rows, columns=FRAME.columns))
    assert list(result["outside_range"]) == ["", f"{SOIL}, {HEIGHT}", LAST]
    assert (counts.outside_rows, counts.incomplete_rows) == (2, 2)


def test_formulas_stay_text_and_earlier_predictions_are_kept(predict):
    result, _ = predict(FRAME.assign(note="=HYPERLINK(1)", predicted="old"))
    assert set(result["note"]) == {"'=HYPERLINK(1)"}
    assert set(result["input_predicted"]) == {"old"}
    assert set(result["predicted"]) <= set(MODEL.classes)


def test_decimal_commas_come_out_as_numbers(predict):
    result, _ = predict(FRAME.dropna(), sep=";", decimal=",")
    assert list(result[RED].astype(float)) == list(FRAME.dropna()[RED])


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_several_files_make_one_table(predict, output):
    first, second = FRAME[:100].assign(a="x"), FRAME[100:].iloc[:, ::-1].assign(b="007")
    result, _ = predict(first, second, output=output)
    assert list(result) == [*FRAME, "a", "b", "file", *ADDED]
    assert [name[-7:] for name in result["file"]] == ["in0.csv"] * 100 + ["in1.csv"] * 200
    assert list(result["b"].fillna("")) == [""] * 100 + ["007"] * 200
    np.testing.assert_array_equal(pd.to_numeric(result[RED]), X[:, 0])
    np.testing.assert_allclose(result[SCORES].astype(float), MODEL.scores(X), atol=1e-12)


def test_metrics_agree_with_scikit_learn_on_the_rows_with_a_known_label(predict):
    y = np.random.default_rng(0).integers(0, 2, 298)
    _, counts = predict(FRAME.assign(SPECIES=[*(MODEL.classes[c].upper() for c in y), "", "elm"]))
    found, x = counts.metrics(), X[:298]
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(y, MODEL.classify(x)))
    assert found["roc_auc"] == pytest.approx(metrics.roc_auc_score(y, MODEL.scores(x)[:, 1]))
    assert counts.unknown_labels == 1


def test_a_long_file_is_counted_in_full_and_ranked_on_an_even_sample(predict, monkeypatch):
    monkeypatch.setattr("wilt_exp.deploy.predict.counts._KEPT_SCORES", 800)
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", 4000)
    labels = np.repeat(MODEL.classes, 1500)
    _, counts = predict(pd.concat([FRAME] * 10).assign(species=labels))
    assert counts.confusion.sum() == 3000
    assert 150 < len(counts.sample.y) <= 400
    assert counts.sample.y.mean() == pytest.approx(0.5, abs=0.1)


def test_a_file_without_a_header_may_lack_its_class_column(predict):
    inputs = tuple(Input(str(n + 2), column.categories) for n, column in enumerate(INPUTS))
    frame = replace(
        MODEL.frame,
        target="1",
        transform=replace(MODEL.frame.transform, inputs=inputs),
        origin=Origin(headerless_columns=5),
    )
    model = replace(MODEL, frame=frame)
    for given in (FRAME, pd.concat([pd.Series(["oak"] * 300), FRAME], axis=1)):
        result, _ = predict(given, model=model, header=False)
        np.testing.assert_allclose(result[SCORES].astype(float), MODEL.scores(X), atol=1e-12)
    with pytest.raises(UserError, match="needs the 5 columns"):
        predict(FRAME.iloc[:, :3], model=model, header=False)


def test_a_missing_column_lists_what_the_model_needs(predict):
    with pytest.raises(UserError, match=f"lacks {LAST}. The model needs .*soil, höhe"):
        predict(FRAME.drop(columns=LAST))


def test_a_late_fault_leaves_no_output(predict, monkeypatch, tmp_path):
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", 700)
    with pytest.raises(UserError, match=f"row 302, column {LAST}: 'tall'"):
        predict(FRAME.assign(**{LAST: [1] * 299 + ["tall"]}), quoting=csv.QUOTE_ALL)
    assert [path.name for path in tmp_path.iterdir()] == ["in0.csv"]


def test_a_full_disk_is_named_and_leaves_no_output(predict, monkeypatch, tmp_path):
    def fill_the_disk(path, compression):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr(writing.pa, "output_stream", fill_the_disk)
    with pytest.raises(UserError, match="No space left on device"):
        predict(FRAME)
    assert [path.name for path in tmp_path.iterdir()] == ["in0.csv"]


def test_a_dataframe_keeps_its_index_and_columns():
    given = FRAME.astype({SOIL: "category", RED: object, HEIGHT: "Float64"}).assign(o=object())
    given.index = [f"p{n // 2}" for n in range(300)]
    result = predict_frame(MODEL, given)
    pd.testing.assert_frame_equal(result[list(given)], given)
    np.testing.assert_allclose(result[SCORES], MODEL.scores(X), atol=1e-12)
    assert list(predict_frame(MODEL, FRAME[:0])) == [*FRAME, *ADDED]


def test_an_array_holds_the_inputs_in_their_order():
    expected = predict_frame(MODEL, FRAME)
    by_name = FRAME[FRAME.columns[::-1]].to_records(index=False)
    for rows in (FRAME.to_numpy(), FRAME.to_numpy().tolist(), by_name):
        pd.testing.assert_frame_equal(predict_frame(MODEL, rows)[ADDED], expected[ADDED])
    with pytest.raises(UserError, match=r"For one row, write \[row\]"):
        predict_frame(MODEL, FRAME.to_numpy()[0])
    with pytest.raises(UserError, match=r"with the columns .* got the shape \(300, 1\)"):
        predict_frame(MODEL, X[:, :1])


def test_an_output_replaces_neither_an_input_nor_a_file_of_a_record(tmp_path):
    for name in ("in.csv", "old.csv", "r/store/experiment.json", "r/deep/trials.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "link.csv").symlink_to(tmp_path / "in.csv")
    for name, message in (
        ("link.csv", "an input"),
        ("r/deep/trials.csv", "record"),
        ("r", "folder"),
    ):
        with pytest.raises(UserError, match=message):
            check_output(tmp_path / name, [tmp_path / "in.csv"])
    for name in ("old.csv", "r/new.csv"):
        check_output(tmp_path / name, [tmp_path / "in.csv"])


def test_a_row_with_no_input_gets_no_class_and_is_not_counted(predict, capsys):
    rows = pd.DataFrame([[100, "clay", -9999, -3], [None, None, 1e20, None]], columns=FRAME.columns)
    result, counts = predict(rows.assign(species="oak"))
    assert result.loc[1, ["predicted", *SCORES]].tolist() == ["", "", ""]
    assert result.loc[0, "missing_inputs"] == HEIGHT
    assert counts.confusion.sum() == 1
    print_summary(MODEL, counts, Path("out.csv"))
    printed = capsys.readouterr().out
    assert "Wrote 2 rows" in printed
    assert "Given no class, for lack of any input: 1 row" in printed
    assert f"count as missing: {HEIGHT} (2)" in printed


def test_bad_cells_of_all_columns_and_pieces_are_listed_together(predict, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", 700)
    given = FRAME.assign(**{LAST: ["low", *[1] * 298, "tall"], HEIGHT: ["wet", *[1] * 299]})
    with pytest.raises(UserError, match=r"(?s)'wet'.*'low'.*row 302.*'tall'"):
        predict(given)


def test_our_own_output_is_scored_like_its_input(predict):
    model = sample_model(classes=3)
    result, first = predict(FRAME.assign(species="-x"), model=model)
    assert set(result["species"]) == {"'-x"}
    _, second = predict(result, model=model)
    assert second.confusion.sum() == 300
    np.testing.assert_array_equal(second.confusion, first.confusion)
