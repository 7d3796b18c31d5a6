import datetime
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wilt_exp
from tests.experiments.tables import as_data, designed, plots
from wilt_exp import UserError
from wilt_exp.config.given import override_texts
from wilt_exp.config.overrides import parse
from wilt_exp.data.dataframe import DataFrames, offered

FRAME = plots(120)
LINEAR = ("model=linear", "data.target=label")


def loaded(frame, test=None, target="label", **keys):
    tables = [offered(own, "data") for own in (frame, test) if own is not None]
    digests = dict(zip(("frame", "test_frame"), (own.digest for own in tables), strict=False))
    return DataFrames(source="dataframe", target=target, **digests, **keys).load()


def categories(dataset):
    return {column.name: column.categories for column in dataset.inputs}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    out = tmp_path_factory.mktemp("frames") / "my sweep"
    inputs = "data.features=[red],[red,nir]"
    return wilt_exp.run(*LINEAR, inputs, data=FRAME[:88], test=FRAME[88:], out=out)


def test_a_frame_gives_the_result_of_its_file(train, tmp_path):
    from_file = train(*as_data(FRAME, tmp_path / "plots.csv"), "model=linear")
    from_frame = train({"model": "linear", "data": {"target": "label"}}, data=FRAME)
    assert from_frame.summary["data"]["split"] == "group"
    assert from_frame.summary["test"] == from_file.summary["test"]
    pd.testing.assert_frame_equal(
        from_frame.predictions.drop(columns="index"), from_file.predictions
    )
    assert from_frame.config["model"] == from_file.config["model"]


def test_the_leak_guards_hold():
    assert "code" not in categories(loaded(FRAME.assign(code=FRAME["label"].str.upper())))
    with pytest.raises(UserError, match="species settles label"):
        loaded(FRAME.assign(species=(FRAME["label"] + FRAME["soil"]).astype("category")))


def test_pandas_types_are_honoured():
    n = np.arange(len(FRAME))
    frame = FRAME[["red", "label"]].assign(
        code=pd.Categorical(np.take([10, 20, 30], n % 3), [30, 20, 10, 5]),
        region=pd.Categorical(np.take(["NA", "EU"], n % 2)),
        size=pd.cut(n % 4, [-1, 1, 3]),
        burnt=pd.array([True, False, None] * 40, "boolean"),
        stems=pd.array([1, 5, None, 2] * 30, "Int64"),
        mixed=np.array([1, "a", "b", None] * 30, object),
        age=pd.to_timedelta(n % 7, "min"),
        half=(n % 5).astype(np.float16),
        sparse=pd.arrays.SparseArray(n % 2),
        seen=pd.date_range("2020-01-01", periods=len(n)),
        month=pd.period_range("2020-01", periods=len(n), freq="M"),
        day=[datetime.date(2020, 1, 1 + k % 9) for k in n],
        shape=[[1, 2]] * len(n),
    )
    dataset = loaded(frame)
    assert categories(dataset) == dict.fromkeys(["red", "stems", "age", "half", "sparse"]) | {
        "code": ("30", "20", "10"),
        "region": ("EU", "NA"),
        "size": ("(-1, 1]", "(1, 3]"),
        "burnt": ("false", "true"),
        "mixed": ("1", "a", "b"),
    }
    values = dict(zip(categories(dataset), dataset.x[:3].T.tolist(), strict=True))
    np.testing.assert_equal(values["code"], [2, 1, 0])
    np.testing.assert_equal(values["burnt"], [1, 0, np.nan])
    np.testing.assert_equal(values["stems"], [1, 5, np.nan])
    assert values["age"] == [0, 60, 120]
    assert [dataset.ids[name][1] for name in ("seen", "month", "day")] == [
        "2020-01-02",
        "2020-02-01",
        "2020-01-02",
    ]


def test_the_index_is_carried_and_never_learned_from():
    inputs = FRAME[["red", "label"]]
    years = loaded(inputs.set_axis(pd.Index(2000 + np.arange(120) % 6, name="year")))
    assert list(categories(years)) == ["red"]
    assert years.groups is None
    assert years.ids["year"][:2].tolist() == [2000, 2001]
    # The repeats that `concat` leaves are no groups, but those of a stand's name are.
    assert loaded(pd.concat([inputs[:60], inputs[60:].reset_index(drop=True)])).groups is None
    by_stand = loaded(FRAME.set_index(["stand", "label"]))
    np.testing.assert_array_equal(by_stand.groups, np.arange(120) // 8)
    assert "soil" in categories(loaded(FRAME.set_index("soil", drop=False)))


def test_predictions_lead_back_to_the_rows_of_the_test_frame(sweep):
    predictions = sweep.predictions
    assert predictions["index"].tolist() == list(range(88, 120))
    assert FRAME.loc[predictions["index"], "label"].tolist() == predictions["actual"].tolist()


def test_columns_keep_names_that_are_no_text(train):
    numbered = FRAME[["nir", "red", "label"]].set_axis(pd.RangeIndex(3), axis=1)
    record = train("model=linear", {"data.target": 2, "data.features": [1]}, data=numbered)
    model = wilt_exp.load_model(record)
    assert model.inputs == ["1"]
    predicted = model.predict(numbered).loc[record.predictions["index"], "score_oak"]
    np.testing.assert_allclose(predicted, record.predictions["score_oak"])
    levels = pd.MultiIndex.from_tuples([("nir", "mean"), ("red", "mean"), ("label", "")])
    assert list(categories(loaded(numbered.set_axis(levels, axis=1)))) == ["nir_mean", "red_mean"]


def test_a_sweep_over_inputs_is_ranked_on_the_same_rows(sweep):
    assert sweep.ranking["league"].tolist() == [1, 1]


def test_other_frames_with_the_same_labels_have_other_rows():
    assert loaded(FRAME).table_key != loaded(FRAME.assign(red=-FRAME["red"])).table_key


def test_the_commands_of_a_record_work(sweep, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"wilt_exp": wilt_exp, "frame": FRAME[:88].copy(), "test_frame": FRAME[88:].copy()}
    batches = sorted((sweep.path / "store").rglob("*"))
    assert eval(sweep.manifest["resume"], names).summary == sweep.summary
    assert sorted((sweep.path / "store").rglob("*")) == batches
    assert eval(sweep.summary["command"], names).summary["test"] == sweep.summary["test"]
    for name in ("manifest.json", "summary.json", "report.html"):
        assert "wilt-exp train" not in (sweep.path / name).read_text("utf-8")


def test_a_record_refuses_another_frame_but_lends_it_its_config(sweep, train):
    other = {"data": FRAME[:80], "test": FRAME[88:]}
    with pytest.raises(UserError, match=r"other content.*Choose another out\.$"):
        wilt_exp.run(*LINEAR, "data.features=[red],[red,nir]", **other, out=sweep.path)
    assert train(config_dir=sweep.path, **other).summary["data"]["rows"] == 112
    with pytest.raises(UserError, match=re.escape("wilt_exp.run(..., data=frame)")):
        train("++data.frame=gone", config_dir=sweep.path)


def test_the_frame_travels_to_a_launchers_job():
    table = offered(FRAME[:64], "data")
    named = override_texts({"++data.frame": table.digest})
    design = designed("data=file", "data.source=dataframe", *named, *LINEAR)
    source = design.arms[0].settings.data
    sent = pickle.dumps(source)
    del table
    with pytest.raises(UserError, match="no record keeps one"):
        source.load()
    assert len(pickle.loads(sent).load().y) == 64


@pytest.mark.parametrize(
    ("overrides", "frames", "message"),
    [
        ([], {"data": FRAME.to_numpy()}, "takes a pandas DataFrame; got ndarray"),
        ([], {"data": "plots.csv"}, "data.path=FILE"),
        ([], {"data": FRAME[:0]}, "empty DataFrame"),
        ([], {"test": FRAME}, "needs data= too"),
        ([], {"data": FRAME, "test": FRAME.copy()}, "the same as data"),
        ([], {"data": FRAME, "test": FRAME[["nir", "label"]]}, "The test DataFrame lacks red"),
        ([], {"data": FRAME.assign(red=np.inf)}, "The DataFrame, row 0, column red"),
        ([FRAME], {}, "as data=frame"),
        ([{"data": FRAME}], {}, "as data=frame"),
        (["data=wilt_official"], {"data": FRAME}, "both give the data"),
        (["data.separator=tab"], {"data": FRAME}, "data.separator is for files"),
        (["data.test_path=t.csv"], {"data": FRAME}, "test=frame"),
        ([{"model": ["tree", "linear"]}], {"data": FRAME}, "write 'model=tree,linear'"),
        ([{"model.C": np.array([1, 2])}], {"data": FRAME}, "write 'model.C=1,2'"),
    ],
)
def test_mistakes_are_explained(train, tmp_path, overrides, frames, message):
    with pytest.raises(UserError, match=message):
        train(*LINEAR, *overrides, **frames)
    assert not list(tmp_path.iterdir())


def test_hydra_reads_a_dicts_values_back_as_they_are():
    values = {
        "data.target": "class, or 'type' (2)",
        "data.positive": "1",
        "data.features": ["band 1", "null"],
        "loss.weights": {"Scots pine": 2.5},
        "optimizer.l2": 1e-7,
        "split.val": None,
        "+own": True,
    }
    changes = [axis.changes() for axis in parse(override_texts(values))]
    assert {own.prefix + own.key: own.value for (own,) in changes} == values
    given = ["a=1", ["b=2", {"c": np.int8(3), "d": Path("x"), "e": FRAME.columns[:2]}]]
    assert override_texts(given) == ["a=1", "b=2", "c=3", "d=x", "e=[red,nir]"]
    (seeds,) = parse(override_texts({"seed": range(1, 6, 2)}))
    assert [change.value for change in seeds.changes()] == [1, 3, 5]
