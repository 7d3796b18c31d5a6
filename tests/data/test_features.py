import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler

from wilt_exp.data.dataset import Input
from wilt_exp.data.features import Features

RNG = np.random.default_rng(0)
Y = RNG.choice(3, 300, p=[0.5, 0.3, 0.2])
X = (RNG.normal(size=(300, 4)) + RNG.normal(size=(3, 4))[Y]) @ RNG.normal(size=(4, 4))


def fitted(x=X, dense=True, inputs=None, **options):
    inputs = inputs or tuple(Input(f"x{n}") for n in range(x.shape[1]))
    return Features(**{"log": False} | options).fit(inputs, x, Y[: len(x)], dense=dense)


def test_log_then_standard_equals_scikit_learns():
    expected = StandardScaler().fit_transform(np.sign(X) * np.log1p(np.abs(X)))
    np.testing.assert_allclose(fitted(kind="standard", log=True)(X), expected)


def test_pca_equals_scikit_learns():
    expected = PCA(3).fit_transform(StandardScaler().fit_transform(X))
    np.testing.assert_allclose(fitted(kind="pca", components=3)(X), expected, atol=1e-9)


def test_canonical_components_are_fishers():
    ours, theirs = fitted(kind="canonical")(X), LinearDiscriminantAnalysis().fit_transform(X, Y)
    assert ours.shape == theirs.shape
    for column in range(2):
        assert abs(np.corrcoef(ours[:, column], theirs[:, column])[0, 1]) == pytest.approx(1)


@pytest.mark.parametrize("kind", ["standard", "pca", "canonical"])
def test_constant_repeated_and_empty_columns_do_no_harm(kind):
    x = np.column_stack([X, X[:, 0], np.full(300, 0.1), np.full(300, np.nan)])
    assert np.abs(fitted(x, kind=kind)(x + 1e-9)).max() < 6


def test_gaps_and_categories_are_coded_for_networks_and_kept_for_trees():
    inputs = (Input("soil", ("clay", "sand")), Input("red"))
    x = np.array([[0, 1], [1, 3], [np.nan, np.nan]])
    dense, raw = (fitted(x, dense, inputs, kind="standard") for dense in (True, False))
    assert [column.name for column in dense.outputs] == ["red", "soil=clay", "soil=sand"]
    np.testing.assert_array_equal(dense(x), [[-1, 1, 0], [1, 0, 1], [0, 0, 0]])
    np.testing.assert_array_equal(raw(x), [[0, -1], [1, 1], [np.nan, np.nan]])
    assert raw.in_user_units(1, 0.5) == 2.5
