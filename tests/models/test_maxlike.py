import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from wilt_exp.base.errors import UserError
from wilt_exp.data.dataset import Input
from wilt_exp.models.family import Job, Monitor, Problem
from wilt_exp.models.maxlike import FAMILY


def bands(sizes=(200, 60, 30), columns=4, seed=0):
    random = np.random.default_rng(seed)
    parts = [
        random.normal(size=(size, columns)) @ random.normal(size=(columns, columns)) + 3 * label
        for label, size in enumerate(sizes)
    ]
    return np.vstack(parts), np.repeat(range(len(sizes)), sizes)


def fit(x, y, priors="observed", shrinkage=0.0, weights=(1, 1, 1)):
    problem = Problem(
        columns=tuple(Input(f"band{n}") for n in range(x.shape[1])),
        classes=("forest", "urban", "water"),
        x_train=x,
        y_train=y,
        x_val=x[:0],
        y_val=y[:0],
    )
    job = Job(
        trial=0,
        problem=problem,
        model=FAMILY(family="maxlike", priors=priors, shrinkage=shrinkage),
        loss=None,
        optimizer=None,
        trainer=None,
        seed=0,
        class_weights=np.array(weights, float),
    )
    return job.model.fit(job, Monitor()).classifier.state().restore()


@pytest.mark.parametrize(
    ("priors", "weights", "expected"),
    [
        ("observed", (1, 1, 1), (200, 60, 30)),
        ("observed", (1, 2, 10), (200, 120, 300)),
        ("equal", (1, 1, 1), (1, 1, 1)),
        ((5, 1, 2), (1, 1, 1), (5, 1, 2)),
        ({"water": 0.7, "Forest": 0.2, "urban": 0.1}, (1, 1, 1), (2, 1, 7)),
    ],
)
def test_scores_are_bayes_rule_on_normal_densities(priors, weights, expected):
    x, y = bands()
    new = np.random.default_rng(1).normal(3, 2, (12_000, 4))
    normals = [
        multivariate_normal(x[y == c].mean(0), np.cov(x[y == c].T, ddof=0)) for c in range(3)
    ]
    logs = np.column_stack([normal.logpdf(new) for normal in normals]) + np.log(expected)
    model = fit(x, y, priors, weights=weights)
    posterior = np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
    np.testing.assert_allclose(model.scores(new), posterior, atol=1e-8)
    assert np.array_equal(model.classify(new), logs.argmax(axis=1))
    assert model.scores(new[:0]).shape == (0, 3)


def test_full_shrinkage_is_linear_discriminant_analysis():
    x, y = bands()
    theirs = LinearDiscriminantAnalysis(solver="lsqr").fit(x, y).predict_proba(x)
    np.testing.assert_allclose(fit(x, y, shrinkage=1.0).scores(x), theirs, atol=1e-8)


def test_units_and_constant_or_repeated_bands_change_nothing():
    x, y = bands()
    awkward = np.column_stack([x * [1e-6, 1, 1e6, 1] + 100, np.full(len(x), 0.1), x[:, 1] * 2])
    scores = fit(awkward, y).scores(awkward)
    np.testing.assert_allclose(scores, fit(x, y).scores(x), atol=1e-5)


@pytest.mark.parametrize("few", [1, 3, 8])
def test_a_class_with_no_more_rows_than_inputs_is_still_found_in_new_rows(few):
    random = np.random.default_rng(0)
    y, y_new = np.repeat(range(3), (100, 100, few)), np.repeat(range(3), 200)
    x, x_new = (random.normal(size=(len(c), 8)) + 4 * c[:, None] for c in (y, y_new))
    assert np.mean(fit(x, y, "equal").classify(x_new) == y_new) > 0.95


def test_a_band_that_is_constant_in_each_class_decides():
    x, y = bands()
    x[:, 0] = y
    assert np.array_equal(fit(x, y).classify(x), y)


def test_constant_inputs_give_the_priors():
    y = bands()[1]
    scores = fit(np.ones((len(y), 2)), y).scores(np.ones((1, 2)))
    assert scores[0] == pytest.approx(np.bincount(y) / len(y))


def test_priors_must_name_every_class():
    with pytest.raises(UserError, match=r"model\.priors needs one value for each of forest"):
        fit(*bands(), priors=(1, 2))
