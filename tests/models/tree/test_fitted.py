from dataclasses import replace

import numpy as np
import pytest

from tests.models.tree.fitting import fit_model, noisy_table
from wilt_exp.base.errors import UserError
from wilt_exp.models.saved import Model


@pytest.fixture(scope="module")
def model():
    return fit_model(*noisy_table(0, 800, missing=0.05), categorical=[1])


@pytest.mark.parametrize("missing", [0, 0.002, 0.3])
def test_classify_is_the_highest_score_in_any_layout_and_block(model, missing):
    x, tree = noisy_table(1, 1000, missing=missing)[0], model.classifier
    one_by_one = np.vstack([tree.scores(row[None]) for row in x])
    assert one_by_one.sum(axis=1) == pytest.approx(1)
    for same in (x, x.astype(np.float32), np.asfortranarray(x), np.repeat(x, 2, axis=0)[::2]):
        assert np.array_equal(tree.scores(same), one_by_one)
        assert np.array_equal(tree.classify(same), one_by_one.argmax(axis=1))


def test_no_rows(model):
    assert model.scores(np.empty((0, 4))).shape == (0, 3)
    assert model.classify(np.empty((0, 4))).shape == (0,)


def test_a_row_with_no_values_gets_the_class_shares(model):
    shares = np.bincount(noisy_table(0, 800)[1]) / 800
    assert model.scores(np.full((1, 4), np.nan))[0] == pytest.approx(shares)


def test_a_saved_tree_scores_and_describes_itself_alike(model, tmp_path):
    model.save(tmp_path / "model.safetensors")
    loaded, x = Model.load(tmp_path / "model.safetensors"), noisy_table(2, 100, missing=0.1)[0]
    assert np.array_equal(loaded.scores(x), model.scores(x))
    described = [m.classifier.describe(m.frame.transform, m.classes) for m in (loaded, model)]
    assert described[0] == described[1]


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("column", lambda column: np.where(column >= 0, 4, column)),
        ("column", lambda column: np.where(column >= 0, -2, column)),
        ("column", lambda column: np.append(column[:-1], 0)),
        ("column", lambda column: column[::-1]),
        ("column", lambda column: column + 0.5),
        ("value", lambda value: value[:-1]),
        ("value", lambda value: value * np.nan),
        ("cases", lambda cases: cases[:, :-1]),
        ("cases", lambda cases: cases * 0),
        ("cases", lambda cases: cases.ravel()),
        ("categorical", lambda categorical: categorical[:1]),
    ],
)
def test_damaged_nodes_are_refused_on_loading(model, tmp_path, name, damage):
    tree = replace(model.classifier, **{name: damage(getattr(model.classifier, name))})
    replace(model, classifier=tree).save(tmp_path / "model.safetensors")
    with pytest.raises(UserError, match="damaged"):
        Model.load(tmp_path / "model.safetensors")


def test_too_few_columns_never_reach_the_kernel(model):
    with pytest.raises(UserError, match="takes 4 columns"):
        model.classifier.classify(np.zeros((5, 3)))
