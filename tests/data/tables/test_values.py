"""Cells that are easily misread."""

import numpy as np
import pandas as pd
import pytest

from wilt_exp.base.errors import UserError
from wilt_exp.models.training import per_class

RANDOM = np.random.default_rng(0)
PLOTS = pd.DataFrame({"red": RANDOM.normal(size=90), "cover": ["oak", "ash", "elm"] * 30})


def with_first(*cells, rest=PLOTS["red"]):
    return PLOTS.assign(red=[*cells, *rest[len(cells) :]])


def with_labels(**counts):
    return PLOTS.assign(cover=np.repeat(list(counts), list(counts.values())))


@pytest.mark.parametrize(
    "fill", [-9999, -999, -32768, 65535, 1e20, 9.96921e36, -3.4028235e38, -1.7976931348623157e308]
)
def test_a_fill_value_is_missing_in_both_files(load_frame, fill):
    data = load_frame(with_first(fill, 9999), test=with_first(0, 0, fill))
    assert np.flatnonzero(np.isnan(data.x)).tolist() == [0, 1, 92]
    assert sum("Fill values" in remark for remark in data.remarks) == 2


def test_a_fill_value_counts_only_far_from_its_column(load_frame):
    wide = np.linspace(-800.5, 8000, 90)
    assert not np.isnan(load_frame(with_first(-999, 9999, rest=wide)).x).any()
    assert np.isnan(load_frame(with_first(-999, rest=np.abs(wide))).x).sum() == 1
    assert not np.isnan(load_frame(with_first(rest=np.logspace(24, 17, 90))).x).any()
    kept = load_frame(with_first(-9999), test=with_first(-32768), fill_values=False)
    assert kept.x[[0, 90], 0].tolist() == [-9999, -32768]


def test_a_fill_value_is_no_class(load_frame):
    frame = with_labels(**{"1": 40, "2": 47, "-9999": 3})
    with pytest.raises(UserError, match=r"'-9999' looks like a fill value.*data\.missing=-9999"):
        load_frame(frame)
    assert load_frame(frame, missing=("-9999",)).classes == ("2", "1")
    assert len(load_frame(frame, fill_values=False).classes) == 3


@pytest.mark.parametrize("word", ["NA", "N/A", "null"])
def test_a_class_named_like_a_missing_value_does_not_vanish(load_frame, word):
    frame = with_labels(**{"oak": 30, "ash": 30, word: 30}).assign(nir=["NA", *range(89)])
    with pytest.raises(UserError, match=rf"'{word}' is the label of 30 rows.*data\.missing=\[\]"):
        load_frame(frame)
    assert word in load_frame(frame, missing=()).classes
    assert len(load_frame(frame, missing=(word,)).y) == 60
    remarks = load_frame(with_labels(**{"oak": 44, "ash": 43, word: 3})).remarks
    assert f"3 rows with no label; '{word}' counts as none (see data.missing)" in remarks[-1]


@pytest.mark.parametrize("codes", [("BS", "Bs"), ("BSh", "Bsh"), ("A", "a")])
def test_frequent_codes_that_differ_by_case_are_not_merged_unasked(load_frame, codes):
    frame = with_labels(**dict.fromkeys([*codes, "Cf"], 30))
    with pytest.raises(UserError, match=rf"{', '.join(codes)} differ.*data\.letter_case=keep"):
        load_frame(frame)
    assert len(load_frame(frame, letter_case="merge").classes) == 2
    kept = load_frame(frame, letter_case="keep")
    assert (kept.classes, np.bincount(kept.y).tolist()) == ((*codes, "Cf"), [30, 30, 30])
    weights = {"Cf": 3, codes[1]: 2, codes[0]: 1}
    assert per_class(weights, kept.classes, "loss.weights").tolist() == [1, 2, 3]


def test_words_and_slips_that_differ_by_case_are_merged(load_frame):
    frame = with_labels(Oak=21, oak=20, OAK=19, BS=27, Bs=2, **{"Oak.": 1})
    assert load_frame(frame).classes == ("Oak", "BS")


@pytest.mark.parametrize("words_first", [True, False])
def test_booleans_match_digits(load_frame, words_first):
    words = PLOTS.assign(burnt=np.arange(90) < 40, cover=np.arange(90) % 3 == 0)
    digits = words.astype({"burnt": int, "cover": int})
    data = load_frame(words, digits) if words_first else load_frame(digits, words)
    np.testing.assert_array_equal(data.x[90:], data.x[:90])
    np.testing.assert_array_equal(data.y[90:], data.y[:90])


@pytest.mark.parametrize("missing", [None, ("n.d.",)])
def test_a_sheets_errors_are_missing_in_its_csv_too(load_frame, missing):
    frame = with_first("#DIV/0!", "#VALUE!", "#WERT!").assign(soil=["#REF!", *"ab" * 44, "a"])
    data = load_frame(frame, missing=missing)
    assert np.isnan(data.x).sum(axis=0).tolist() == [3, 1]


def test_bad_cells_are_listed_together(load_frame):
    frame = with_first(0, "tall", np.inf, 0, "tall").assign(nir=[*range(89), "<5"])
    with pytest.raises(UserError) as refusal:
        load_frame(frame)
    places = [line.split(", ", 1)[1].split(":")[0] for line in str(refusal.value).splitlines()]
    assert places == [*(f"row {n}, column red" for n in (3, 4, 6)), "row 91, column nir"]


def test_a_frequent_bad_word_fills_only_a_screen_and_hides_no_other(load_frame):
    with pytest.raises(UserError) as refusal:
        load_frame(with_first(*["bdl"] * 40).assign(nir=[*range(89), "<5"]))
    *cells, last = str(refusal.value).splitlines()
    assert (len(cells), last) == (20, "There are more than these 20.")
    assert "'<5'" in cells[-1]


def test_the_guard_against_formulas_is_no_part_of_a_label(load_frame):
    guarded = with_labels(**{"'+ve": 40, "'-ve": 50})
    assert load_frame(guarded).classes == ("-ve", "+ve")
    data = load_frame(with_labels(**{"+ve": 40, "-ve": 50}), test=guarded)
    np.testing.assert_array_equal(data.y[90:], data.y[:90])
