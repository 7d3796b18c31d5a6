"""One set of awkward rows through `predict`, a DataFrame and the three exports."""

import json
import runpy

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import wilt_exp
from tests.experiments.tables import as_data
from wilt_exp.data.tables.options import Options
from wilt_exp.deploy.export import export_model
from wilt_exp.deploy.predict import predict_files

NAMES = ["red", "area", "soil", "burnt", "wet"]
SOILS = ["+loam", "BS", "Bs", "sand"]
NAN = np.nan
# The cells, the numbers that they mean, and what ONNX is given where that differs.
ROWS = [
    (["0,5", "1 200", "Sand.", "1", "TRUE"], [0.5, 1200, 3, 1, 1], {}),
    (["−0,25", "1e12", "'+loam", "false", "0"], [-0.25, 1e12, 0, 0, 0], {}),
    (["-9999", "-7777", "Bs", "0.0", "false"], [NAN, NAN, 2, 0, 0], {0: -9999, 1: -7777}),
    (["9,97e36", "#DIV/0!", "bs", "", "n.d."], [NAN, NAN, NAN, NAN, NAN], {0: 9.97e36, 2: 4}),
    (["1", "65535", "peat", "#N/A", "NA"], [1, 65535, NAN, NAN, NAN], {2: -1}),
    (["", "", "", "", ""], [NAN] * 5, {}),
]
MISSING = ["", "", "red, area", ", ".join(NAMES), "soil, burnt, wet", ", ".join(NAMES)]


@pytest.fixture(params=["maxlike", "tree"])
def predictor(request, train, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "red": random.normal(size=200),
            "area": np.concatenate([random.uniform(1e8, 1e9, 6), random.uniform(5, 2000, 194)]),
            "soil": random.choice(SOILS, 200),
            "burnt": random.random(200) < 0.5,
            "wet": random.integers(0, 2, 200),
        }
    )
    signal = frame["red"] + (frame["soil"] == "sand") + frame["burnt"] - frame["wet"]
    data = as_data(frame.assign(label=np.where(signal > 0, "+ve", "-ve")), tmp_path / "t.csv")
    keys = ("data.letter_case=keep", "data.missing=[-7777,n.d.,NA]", "features.clip=true")
    return wilt_exp.load_model(train(*data, *keys, f"model={request.param}"))


def test_all_predictors_read_awkward_rows_alike(predictor, open_page, tmp_path):
    model = predictor.model
    assert list(model.frame.transform.clipped) == ["area"]
    given = pd.DataFrame([cells for cells, _, _ in ROWS], columns=map(str.upper, NAMES))
    given["plot"] = range(len(ROWS))
    meant = np.array([numbers for _, numbers, _ in ROWS])
    blank = np.isnan(meant).all(axis=1)
    scores = np.where(blank[:, None], NAN, model.scores(meant))
    classes = np.where(blank, "", np.array(model.classes)[model.classify(meant)]).tolist()

    given.to_csv(tmp_path / "in.csv", index=False)
    predict_files(model, [tmp_path / "in.csv"], tmp_path / "out.parquet", Options())
    for kind, name in (("python", "m.py"), ("html", "m.html"), ("onnx", "m.onnx")):
        export_model(model, kind, tmp_path / name)
    rows, page = given.to_dict("records"), open_page(tmp_path / "m.html")
    results = [
        pd.read_parquet(tmp_path / "out.parquet"),
        predictor.predict(given),
        pd.DataFrame(map(runpy.run_path(tmp_path / "m.py")["predict"], rows)),
        pd.DataFrame(page.evaluate("rows => JSON.parse(rows).map(predict)", json.dumps(rows))),
    ]
    for result in results:
        assert result["predicted"].fillna("").tolist() == classes
        np.testing.assert_allclose(result.filter(like="score_").astype(float), scores, atol=1e-5)
        assert result["missing_inputs"].tolist() == MISSING
        assert result["outside_range"].tolist() == ["", "area", "", "soil", "soil", ""]

    for row, (_, _, changes) in zip(meant, ROWS, strict=True):
        row[list(changes)] = list(changes.values())
    found = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"x": meant})
    assert found[0].tolist() == classes
    np.testing.assert_allclose(found[1], scores, atol=1e-5)
