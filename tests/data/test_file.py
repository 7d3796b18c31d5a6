"""How `data=file` takes a table's columns."""

import numpy as np
import pandas as pd
import pytest

from wilt_exp.base.errors import UserError
from wilt_exp.data.dataset import TEST, TRAIN, Input
from wilt_exp.data.file import File

ROWS = 60
RANDOM = np.random.default_rng(0)
PLOTS = pd.DataFrame({"class": ["oak", "oak", "ash"] * 20, "height": RANDOM.normal(20, 5, ROWS)})


@pytest.fixture
def load(tmp_path):
    def load(frame, test=None, target="class", **keys):
        frame.to_csv(tmp_path / "train.csv", index=False)
        if test is not None:
            test.to_csv(tmp_path / "test.csv", index=False)
            keys["test_path"] = str(tmp_path / "test.csv")
        return File(source="file", path=str(tmp_path / "train.csv"), target=target, **keys).load()

    return load


def with_classes(labels):
    return pd.DataFrame({"class": labels, "height": np.linspace(0, 1, len(labels))})


def test_columns_are_taken_by_content_and_the_remarks_say_how(load):
    soils = ["s10", "S2 ", "s2", "s2", "NA", "none"] * 10
    data = load(
        PLOTS.assign(soil=soils, zone=[3, 1] * 30, year=2020, gap=None), categorical=("zone",)
    )
    assert data.inputs == (
        Input("height"),
        Input("soil", ("none", "s2", "s10")),
        Input("zone", ("1", "3")),
    )
    np.testing.assert_array_equal(data.x[:6, 1], [2, 1, 1, 1, np.nan, 0])
    assert data.remarks == (
        "Target class: oak, ash; ash is positive.",
        "Numeric: height.",
        "Categorical: soil (3), zone (2).",
        "Missing values: soil (10).",
        "Left out as constant: year.",
        "Left out as empty: gap.",
        "In soil, taken as other spellings: S2.",
    )


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(ROWS) + 1),
        ("n", RANDOM.permutation(ROWS)),
        ("n", np.cumsum(RANDOM.integers(1, 90, ROWS))),
        ("n", [f"{n:06}" for n in RANDOM.permutation(9999)[:ROWS]]),
        ("name", [f"P-{n}" for n in range(ROWS)]),
        ("plot", RANDOM.permutation(9999)[:ROWS]),
        ("OBJECTID", RANDOM.permutation(9999)[:ROWS]),
        ("flown", ["2021-03-04", "2021-11-25 10:00"] * 30),
        ("flown", ["4/3/2021", "25 Nov 2021", "Nov 25, 2021"] * 20),
        ("survey_date", [44259, 44525] * 30),
        ("stand_id", [4, 9, 11] * 20),
        ("StandID", ["4", "9", "9a"] * 20),
    ],
)
def test_an_identifier_or_a_date_is_carried_and_not_learned_from(load, name, values):
    data = load(PLOTS.assign(**{name: values}))
    assert data.inputs == (Input("height"),)
    assert data.ids[name].tolist() == [str(value) for value in values]
    assert f"not learned from: {name}" in " ".join(data.remarks)


@pytest.mark.parametrize("name", ["elevation", "humid", "grid", "acid_index"])
def test_distinct_whole_numbers_alone_make_no_identifier(load, name):
    assert load(PLOTS.assign(**{name: RANDOM.permutation(3000)[:ROWS]})).inputs[1] == Input(name)


def test_features_overrule_every_guess_and_set_the_order(load):
    data = load(PLOTS.assign(id=range(ROWS), year=2020), features=("YEAR", "id"))
    assert [column.name for column in data.inputs] == ["year", "id"]


def test_ids_groups_and_coordinates_are_carried_and_are_no_inputs(load):
    frame = PLOTS.assign(tag=["007", "1.50"] * 30, stand=["b", "B", "a"] * 20, x=5.5, y=range(ROWS))
    data = load(frame, ids=("tag",), group="stand", coordinates=("x", "y"))
    assert data.inputs == (Input("height"),)
    assert list(data.ids) == ["tag", "stand", "x", "y"]
    assert data.ids["tag"][:2].tolist() == ["007", "1.50"]
    assert data.groups[:4].tolist() == [0, 0, 1, 0]
    assert data.coordinates[2].tolist() == [5.5, 2]
    assert load(frame, coordinates=("x", "y"), features=("y",)).inputs == (Input("y"),)


def test_classes_are_text_in_natural_order_with_the_positive_one_second(load):
    assert load(with_classes(["10", "2", "2.0", "02", "-1"])).classes == ("-1", "02", "2", "10")
    assert load(with_classes(["+", "-", "-"])).classes == ("-", "+")
    assert load(with_classes(["b", "a"])).classes == ("a", "b")
    assert load(with_classes([3.1, 3.2, 4.1] * 5)).classes == ("3.1", "3.2", "4.1")
    assert load(PLOTS, positive="OAK").classes == ("ash", "oak")


def test_rows_without_a_label_are_counted_and_shape_nothing(load):
    data = load(with_classes(["a", None, "b", "?", "a"]).assign(soil=list("xzyzx")))
    assert data.source_rows.tolist() == [1, 3, 5]
    assert data.inputs[1].categories == ("x", "y")
    assert "left out 2 rows with no label" in data.remarks[-1]


def test_nothing_in_the_test_file_changes_the_training_rows(load):
    train = PLOTS.assign(soil=["sand", "clay"] * 30, year=2020, stand=["k", "m", "p"] * 20, id=1)
    test = pd.DataFrame({"Soil": ["bog", "CLAY"] * 50, "year": range(100), "height": 0.1})
    alone = load(train, group="stand")
    both = load(train, test.assign(stand="a", CLASS="ASH"), group="stand")
    assert (both.inputs, both.classes) == (alone.inputs, alone.classes)
    np.testing.assert_array_equal(both.x[:ROWS], alone.x)
    np.testing.assert_array_equal(both.groups[:ROWS], alone.groups)
    np.testing.assert_array_equal(both.x[ROWS:][:2], [[0.1, np.nan], [0.1, 0]])
    assert both.supplied.tolist() == [TRAIN] * ROWS + [TEST] * 100
    assert both.source_rows[ROWS] == 1
    assert "count as missing in 50 rows" in both.remarks[-1]


def test_codes_with_a_fraction_are_classes(load):
    codes = [f"{major}.{minor}" for major in range(1, 5) for minor in range(1, 10)]
    assert load(with_classes(codes * 5)).classes == tuple(codes)


def test_infinity_may_be_declared_missing(load):
    data = load(PLOTS.assign(height=[1, np.inf, 2, 3] * 15), missing=("inf",))
    assert np.isnan(data.x[:, 0]).tolist() == [False, True, False, False] * 15


def test_a_last_row_that_starts_with_a_known_label_is_no_summary(load):
    plots = with_classes(["good", "poor", "average"] * 20)
    assert load(plots, plots[:3]).supplied.tolist().count(TEST) == 3


def test_a_test_file_without_a_header_needs_the_training_files_columns(load, tmp_path):
    PLOTS.to_csv(tmp_path / "bare.csv", index=False, header=False)
    data = load(PLOTS, test_path=str(tmp_path / "bare.csv"))
    assert data.x[ROWS:].tolist() == data.x[:ROWS].tolist()
    assert "those of the training table: class, height" in data.remarks[-1]
    with pytest.raises(UserError, match=r"lacks height.*no header"):
        load(PLOTS.assign(year=2020), test_path=str(tmp_path / "bare.csv"))


def test_a_group_in_both_files_is_a_caveat(load):
    train = PLOTS.assign(stand=["a", "b"] * 30)
    assert not load(train, train.assign(stand="c"), group="stand").caveats
    (caveat,) = load(train, train.assign(stand=["A", "c", "c"] * 20), group="stand").caveats
    assert caveat.startswith("20 of the test file's 60 rows share a group")


FAULTS = [
    (with_classes(["a", "A"]), {}, "only the class 'a'"),
    (with_classes([None, None]), {}, "no labels"),
    (PLOTS, {"target": "height"}, "looks continuous: 60 different numbers"),
    (with_classes(RANDOM.integers(900, 2000, 9000)), {}, "looks continuous"),
    (with_classes(RANDOM.normal(6, 0.6, 900).round(1)), {}, "looks continuous: 3"),
    (PLOTS.assign(height=[1, -np.inf] * 30), {}, "'-inf' is infinite.*data.missing=-inf"),
    (with_classes([f"c{n}" for n in range(1001)]), {}, "1,001 classes; the limit is 1,000"),
    (
        with_classes(["a", "b"] * 3003).assign(soil=[f"s{n}" for n in range(1001)] * 6),
        {},
        "1,001 categories.*the limit is 1,000",
    ),
    (PLOTS, {"target": None}, "data.target=COLUMN. Its columns are class, height"),
    (PLOTS, {"positive": "elm"}, "no class of .* which has ash, oak"),
    (with_classes(list("abc")), {"positive": "a"}, "data.positive needs two classes"),
    (PLOTS, {"features": ("class",)}, "class is data.target"),
    (PLOTS, {"features": ("height",), "ids": ("height",)}, "both data.ids and data.features"),
    (PLOTS, {"coordinates": ("height",)}, "needs two columns"),
    (PLOTS.assign(height=1), {}, "no column to learn from. Left out as constant: height"),
    (PLOTS.assign(s=["a", None] * 30), {"group": "s"}, "row 3, column s: the row has no group"),
    (PLOTS.assign(x=[1, None] * 30, y=0), {"coordinates": ("x", "y")}, "row 3, column x"),
    (PLOTS.assign(cover=[f"{n}%" for n in range(20)] * 3), {}, "'0%' is not a number"),
    (PLOTS.assign(zinc=[*range(20), *["bdl"] * 40]), {}, "row 22, column zinc: 'bdl'"),
    (PLOTS, {"test": with_classes(["oak", "elm"])}, "test.csv, row 3.*no training row.*'elm'"),
    (PLOTS, {"test": PLOTS.rename(columns={"height": "h"})}, "test.csv lacks height"),
]


@pytest.mark.parametrize(("frame", "keys", "message"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_fault_is_named(load, frame, keys, message):
    with pytest.raises(UserError, match=message):
        load(frame, **keys)
