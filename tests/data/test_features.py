import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler

from tests.experiments.tables import as_data, plots
from wilt_exp import load_model
from wilt_exp.data.covertype import Covertype
from wilt_exp.data.dataset import Input
from wilt_exp.data.features import Features
from wilt_exp.data.wilt import Wilt
from wilt_exp.deploy.export import export_model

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


def test_components_of_a_wide_table_need_no_matrix_of_all_pairs_of_columns(monkeypatch):
    x = np.random.default_rng(1).normal(size=(20, 300))
    expected = PCA(19).fit_transform(StandardScaler().fit_transform(x))
    monkeypatch.delattr(np.linalg, "eigh")
    np.testing.assert_allclose(fitted(x, kind="pca")(x), expected, atol=1e-9)


def with_extremes(column):
    return np.concatenate([[4e6, -7777, np.nan, 1e15], column[4:]])[:, None]


@pytest.mark.parametrize("column", [X[:, 0], Y == 1, np.where(Y == 2, X[:, 0], 0)])
def test_a_few_extreme_values_do_not_flatten_an_input(column):
    x = with_extremes(column)
    assert fitted(x, kind="standard", clip=False)(x)[4:].std() < 1e-6
    assert fitted(x, kind="standard", clip=True)(x)[4:].std() > 0.4


def test_ordinary_rare_and_constant_values_are_not_clipped():
    rare = np.arange(300) < 6
    skewed, gaps = np.exp(X[:, 0] / X[:, 0].std()), np.full(300, np.nan)
    x = np.column_stack([X, rare, rare * X[:, 0], skewed, np.ones(300), gaps])
    assert fitted(x, kind="standard", clip=True).floor is None


def test_small_classes_that_lie_far_away_stay_apart():
    y = np.repeat([0, 1, 2], [290, 5, 5])
    x = np.random.default_rng(0).normal(500 * y)[:, None]
    transform = Features(kind="standard", log=False, clip=True).fit((Input("a"),), x, y, dense=True)
    assert transform.clipped == {}


def test_a_users_table_is_clipped_for_a_network_but_not_for_a_tree(train, tmp_path):
    frame = plots()[["red", "label"]]
    frame.loc[::40, "red"] *= 1e6
    data = as_data(frame, tmp_path / "t.csv")

    def clipped(record):
        return list(load_model(record).model.frame.transform.clipped)

    record = train(*data, "model=shallow")
    assert clipped(record) == ["red"]
    assert record.summary["test"]["accuracy"] > 0.6
    assert clipped(train(*data, "model=shallow", "features.clip=false")) == []
    assert clipped(train(*data, "model=tree", "features=standard")) == []
    tree = load_model(train(*data, "model=tree", "features=pca")).model
    export_model(tree, "rules", tmp_path / "rules.txt")
    assert "red is first clipped" in (tmp_path / "rules.txt").read_text()


@pytest.mark.parametrize(
    "source", [Wilt(source="wilt", variant="official"), Covertype(source="covertype", sample=True)]
)
def test_data_with_a_published_protocol_is_clipped_only_on_request(source):
    x, auto_clip = with_extremes(X[:, 0]), source.load().auto_clip
    for clip, expected in (("auto", []), (True, ["a"])):
        features = Features(kind="standard", log=False, clip=clip)
        transform = features.fit((Input("a"),), x, Y, dense=True, auto_clip=auto_clip)
        assert list(transform.clipped) == expected
