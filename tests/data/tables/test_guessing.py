"""Columns that must not be learned from."""

import numpy as np
import pandas as pd
import pytest

from tests.experiments.tables import as_data, settings_of
from wilt_exp.base.errors import UserError
from wilt_exp.data.splits import partition

ROWS = 240
RANDOM = np.random.default_rng(0)
STAND = np.arange(ROWS) // 8
Y = RANDOM.integers(0, 3, 30)[STAND]
PLOTS = pd.DataFrame(
    {
        "red": RANDOM.normal(size=ROWS),
        "nir": RANDOM.normal(size=ROWS),
        "cover": np.array(["ash", "elm", "oak"])[Y],
    }
)
EAST, NORTH = 600_000.5 + 1000 * (STAND % 6), 5_200_000.5 + 1000 * (STAND // 6)
GAPS = np.where(np.arange(ROWS) % 50, 1, np.nan)


def names(data):
    return [column.name for column in data.inputs]


def split_of(data, *overrides):
    settings = settings_of("cleaning=none", *overrides)
    return partition(data, settings.split, settings.cleaning)


def keeps_stands_whole(rows):
    return not set(STAND[rows.train]) & set(STAND[rows.test])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("code", Y + 1),
        ("value", np.array([0.5, 0.1, 31])[Y] * GAPS),
        ("Landuse", np.array(["Esche", "Ulme", "Eiche"])[Y]),
        ("Landuse", np.array([None, "Ulme", "Eiche"])[Y]),
        ("Class_ID", Y),
    ],
)
def test_a_copy_of_the_target_is_set_aside(load_frame, name, values):
    frame = PLOTS.assign(**{name: values})
    data = load_frame(frame)
    assert (names(data), list(data.ids)) == (["red", "nir"], [name])
    assert f"copies of the target, not learned from: {name}" in " ".join(data.remarks)
    assert names(load_frame(frame, features=("red", name))) == ["red", name]


def test_the_id_of_many_classes_is_no_group(load_frame):
    data = load_frame(PLOTS.assign(cover=[f"c{n}" for n in STAND % 6], Class_ID=STAND % 6))
    assert data.groups is None
    assert "copies of the target" in " ".join(data.remarks)


@pytest.mark.parametrize("name", ["species", "species_code"])
def test_a_category_that_settles_the_class_stops_the_run(load_frame, name):
    codes = 2 * Y + STAND % 2
    frame = PLOTS.assign(**{name: codes if "code" in name else [f"s{n}" for n in codes]})
    with pytest.raises(UserError, match=rf"{name} settles cover.*data.ids=\[{name}\].*features"):
        load_frame(frame)
    assert names(load_frame(frame, ids=(name,))) == ["red", "nir"]
    assert names(load_frame(frame, features=("red",))) == ["red"]
    assert names(load_frame(frame, features=(name,))) == [name]


def test_chance_and_good_measurements_are_no_leak(load_frame):
    tiny = pd.DataFrame({"cover": list("aabbab"), "soil": list("xxyyxy"), "wet": list("pqrrps")})
    assert names(load_frame(tiny)) == ["soil", "wet"]
    almost = np.where(np.arange(ROWS) == 7, (Y + 1) % 3, Y)
    frame = PLOTS.assign(age=10 * Y + STAND % 3, mapped=almost)
    assert names(load_frame(frame)) == ["red", "nir", "age", "mapped"]


@pytest.mark.parametrize(
    "pair",
    [
        ("x", "y"),
        ("Lon", "Lat"),
        ("decimalLongitude", "decimalLatitude"),
        ("EASTING", "NORTHING"),
        ("POINT_X", "POINT_Y"),
        ("x_coord", "y_coord"),
        ("UTM_E", "UTM_N"),
        ("X (m)", "Y (m)"),
    ],
)
def test_coordinates_are_carried_and_make_blocks(load_frame, pair):
    data = load_frame(PLOTS.assign(**{pair[1]: NORTH, pair[0]: EAST}))
    assert (names(data), set(data.ids)) == (["red", "nir"], set(pair))
    np.testing.assert_array_equal(data.coordinates, np.column_stack([EAST, NORTH]))
    assert split_of(data).method == "blocks"
    assert keeps_stands_whole(split_of(data))


def test_the_first_pair_makes_the_blocks_and_rows_may_lack_it(load_frame):
    lon = np.where(np.arange(ROWS) == 1, -9999, EAST * GAPS / 1e5)
    data = load_frame(PLOTS.assign(lon=lon, lat=NORTH / 1e5, x=EAST, y=NORTH))
    assert (names(data), list(data.ids)) == (["red", "nir"], ["lon", "lat", "x", "y"])
    assert "Coordinates: lon, lat; lacking in 6 rows" in " ".join(data.remarks)
    rows = split_of(data, "split.size=0.003")
    assert len(np.unique(rows.groups)) == 30 + 6


def test_coordinates_are_inputs_when_alone_or_named_and_lookalikes_always(load_frame):
    frame = PLOTS.assign(x=EAST, y=NORTH)
    for data in (load_frame(frame[["x", "y", "cover"]]), load_frame(frame, features=("x", "y"))):
        assert (names(data), data.coordinates) == (["x", "y"], None)
    lookalikes = {"slope_x": EAST, "slope_y": NORTH, "east": STAND % 2, "north": STAND // 15}
    assert names(load_frame(PLOTS.assign(**lookalikes))) == ["red", "nir", *lookalikes]


@pytest.mark.parametrize("name", ["stand_id", "PolygonID", "plot", "Site", "plot_no"])
@pytest.mark.parametrize("values", [STAND, [f"P{n}" for n in STAND]], ids=["numbers", "text"])
def test_a_repeated_identifier_is_the_group(load_frame, name, values):
    frame = PLOTS.assign(**{name: values}, x=EAST, y=NORTH)
    data = load_frame(frame)
    assert names(data) == ["red", "nir"]
    assert split_of(data).method == "group"
    assert keeps_stands_whole(split_of(data))
    assert load_frame(frame, ids=(name,)).groups is None


def test_random_labels_by_stand_score_no_better_than_chance(train, tmp_path):
    frame = PLOTS.rename(columns={"cover": "label"}).assign(stand_id=STAND)
    frame[["red", "nir"]] += 100 * np.random.default_rng(1).normal(size=(30, 2))[STAND]
    record = train(*as_data(frame, tmp_path / "t.csv"), "model=tree", "split.folds=5")
    assert record.summary["test"]["accuracy"] < 0.6


def test_of_nested_identifiers_the_widest_is_the_group_and_crossed_ones_stop(load_frame):
    nested = PLOTS.assign(id=range(ROWS), plot_id=np.arange(ROWS) // 2, stand_id=STAND)
    np.testing.assert_array_equal(load_frame(nested).groups, STAND)
    crossed = nested.assign(scene_id=np.arange(ROWS) % 7)
    with pytest.raises(UserError, match=r"scene_id, plot_id, stand_id each.*data\.group"):
        load_frame(crossed)
    np.testing.assert_array_equal(load_frame(crossed, group="stand_id").groups, STAND)


def test_rows_and_test_files_may_lack_a_guessed_group(load_frame):
    data = load_frame(PLOTS.assign(stand=STAND * GAPS, x=EAST, y=NORTH), test=PLOTS[:10])
    assert len(np.unique(data.groups)) == 30 + 5 + 10
    assert (split_of(data).method, data.caveats) == ("official", ())


def test_a_few_sites_are_a_category_and_a_stray_duplicate_is_no_group(load_frame):
    data = load_frame(PLOTS.assign(site=["wet", "dry"] * 120, id=[0, *range(ROWS - 1)]))
    assert (names(data), data.groups) == (["red", "nir", "site"], None)


def test_bookkeeping_is_carried(load_frame):
    kept = {"system:index": STAND % 80, "random": RANDOM.random(ROWS), ".geo": ["{}", "[]"] * 120}
    data = load_frame(PLOTS.assign(**kept))
    assert (names(data), list(data.ids), data.groups) == (["red", "nir"], list(kept), None)
    assert names(load_frame(PLOTS.assign(**kept), features=("random",))) == ["random"]


@pytest.mark.parametrize("place", [{"stand_id": STAND}, {"x": EAST, "y": NORTH}])
def test_every_choice_of_inputs_gets_the_same_split(load_frame, place):
    frame = PLOTS.assign(red=PLOTS["red"].round(1), code=Y, **place)
    every, one = (split_of(load_frame(frame, features=chosen)) for chosen in (None, ("red",)))
    assert keeps_stands_whole(one)
    np.testing.assert_array_equal(every.test, one.test)
