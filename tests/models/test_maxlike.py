import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

from wilt_exp.base.errors import UserError
from wilt_exp.data.dataset import Input
from wilt_exp.models.family import Job, Monitor, Problem
from wilt_exp.models.maxlike import FAMILY
from wilt_exp.models.shrinkage import _DIAGONAL_SHARES, _POOLED_ROWS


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


@pytest.mark.parametrize("shrinkage", [0.0, "auto"])
@pytest.mark.parametrize("few", [1, 2, 3, 8])
def test_a_class_with_no_more_rows_than_inputs_is_still_found_in_new_rows(few, shrinkage):
    random = np.random.default_rng(0)
    y, y_new = np.repeat(range(3), (100, 100, few)), np.repeat(range(3), 200)
    x, x_new = (random.normal(size=(len(c), 8)) + 4 * c[:, None] for c in (y, y_new))
    assert np.mean(fit(x, y, "equal", shrinkage).classify(x_new) == y_new) > 0.95


@pytest.mark.parametrize("shrinkage", [0.0, "auto"])
def test_a_band_that_is_constant_in_each_class_decides(shrinkage):
    x, y = bands()
    x[:, 0] = y
    assert np.array_equal(fit(x, y, shrinkage=shrinkage).classify(x), y)


@pytest.mark.parametrize("shrinkage", [0.0, "auto"])
def test_constant_inputs_give_the_priors(shrinkage):
    y = bands()[1]
    scores = fit(np.ones((len(y), 2)), y, shrinkage=shrinkage).scores(np.ones((1, 2)))
    assert scores[0] == pytest.approx(np.bincount(y) / len(y))


def test_priors_must_name_every_class():
    with pytest.raises(UserError, match=r"model\.priors needs one value for each of forest"):
        fit(*bands(), priors=(1, 2))


def scatter(x, y):
    return sum((len(x[y == c]) - 1) * np.cov(x[y == c].T) for c in np.unique(y))


def pooled(x, y, diagonal_share, variances):
    within = scatter(x, y) / (len(y) - len(np.unique(y)))
    return (1 - diagonal_share) * within + diagonal_share * np.diag(variances)


def shrunk(own, target, pooled_rows):
    return ((len(own) - 1) * np.cov(own.T) + pooled_rows * target) / (len(own) - 1 + pooled_rows)


def left_out_likelihood(x, y, covariance_of):
    """Each row under the normal distribution that its class's other rows predict."""
    total = 0.0
    for row, label in enumerate(y):
        rest, labels = np.delete(x, row, axis=0), np.delete(y, row)
        own = rest[labels == label]
        covariance = covariance_of(own, rest, labels) * (1 + 1 / len(own))
        total += multivariate_normal.logpdf(x[row], own.mean(axis=0), covariance)
    return total


@pytest.mark.parametrize(("seed", "noise"), [(0, 0), (1, 1), (2, 2), (3, 4)])
def test_auto_chooses_as_refitting_without_each_row_does(seed, noise):
    x, y = bands((14, 10, 8), seed=seed)
    x += noise * np.random.default_rng(seed).normal(size=x.shape)
    variances = x.var(axis=0)

    def with_pooled(share):
        return left_out_likelihood(x, y, lambda own, *rest: pooled(*rest, share, variances))

    share = max(_DIAGONAL_SHARES, key=with_pooled)

    def with_own(rows):
        return left_out_likelihood(
            x, y, lambda own, *rest: shrunk(own, pooled(*rest, share, variances), rows)
        )

    chosen = fit(x, y, shrinkage="auto").shrinkage
    assert (chosen.diagonal_share, chosen.pooled_rows) == (share, max(_POOLED_ROWS, key=with_own))


def test_auto_scores_are_bayes_rule_on_the_shrunk_covariances():
    x, y = bands((20, 12, 8))
    model = fit(x, y, "equal", "auto")
    target = pooled(x, y, model.shrinkage.diagonal_share, x.var(axis=0))
    densities = np.column_stack(
        [
            multivariate_normal.pdf(
                x, own.mean(0), shrunk(own, target, model.shrinkage.pooled_rows)
            )
            for own in (x[y == c] for c in range(3))
        ]
    )
    np.testing.assert_allclose(model.scores(x), densities / densities.sum(1)[:, None], atol=1e-8)


def test_auto_tends_to_the_classical_classifier_as_rows_grow():
    def gap(rows):
        x, y = bands((rows,) * 3)
        x = np.tanh(x / 8) + np.random.default_rng(0).laplace(0, 0.2, x.shape)
        theirs = QuadraticDiscriminantAnalysis().fit(x, y).predict_proba(x)
        return np.abs(fit(x, y, shrinkage="auto").scores(x) - theirs).mean()

    assert gap(20) > 5 * gap(1_000) > 25 * gap(50_000)


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("columns", [55, 200])
def test_auto_matches_ledoit_wolf_with_few_rows_and_many_correlated_inputs(columns, copies):
    random, y = np.random.default_rng(0), np.arange(2_060) % 3
    x = random.normal(size=(len(y), 6)) @ random.normal(size=(6, columns))
    x += random.normal(size=x.shape) + random.normal(size=(3, columns))[y] * 3 / columns**0.5
    theirs = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(x[:60], y[:60])
    ours = fit(np.tile(x[:60], (copies, 1)), np.tile(y[:60], copies), shrinkage="auto")
    assert np.mean(ours.classify(x[60:]) == y[60:]) > theirs.score(x[60:], y[60:]) - 0.03


def test_auto_takes_units_and_awkward_bands_in_its_stride():
    x, y = bands()
    flag = (y == 0) & (x[:, 0] > 0)
    plain = np.column_stack([x, flag])
    awkward = np.column_stack([x * [1e-6, 1, 1e6, 1], flag, np.full(len(x), 0.1), x[:, 1] * 2])
    scores = (fit(own, y, shrinkage="auto").scores(own) for own in (plain, awkward))
    np.testing.assert_allclose(*scores, atol=0.02)


def test_with_one_row_a_class_auto_finds_the_nearest():
    x = np.array([[0.0, 0], [1, 0], [0, 1]])
    assert list(fit(x, np.arange(3), shrinkage="auto").classify(x + 0.2)) == [0, 1, 2]


def test_the_record_shows_the_estimate(train):
    record = train("model=maxlike")
    sentence = f"counts as {record.trials['pooled_rows'][0]:g} rows of each class"
    assert sentence in (record.path / "report.html").read_text()
    assert "pooled_rows" not in train("model=maxlike", "model.shrinkage=0").trials
