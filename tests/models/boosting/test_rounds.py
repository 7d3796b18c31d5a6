import numpy as np
import pytest
from sklearn.metrics import f1_score, log_loss

from tests.models.boosting.jobs import job_of, table
from wilt_exp.models.boosting.booster import Booster
from wilt_exp.models.family import Monitor

OVERFITTING = {"rounds": 40, "learning_rate": 0.5, "thresholds": "best"}


def fitted(*arguments, monitor=None, **keys):
    job = job_of(*arguments, **keys)
    return job.model.fit(job, monitor or Monitor())


@pytest.mark.parametrize("classes", [2, 3])
def test_the_curves_are_those_of_the_kept_and_the_last_model(classes):
    (x, y), (x_val, y_val) = table(300, classes), table(200, classes, seed=1)
    weights = np.arange(1, classes + 1) / np.mean(y + 1)
    fit = fitted(x, y, (x_val, y_val), weights=3 * weights, **OVERFITTING)
    assert 0 < fit.best_epoch == fit.curves["val/loss"].argmin() < 40
    shares = np.bincount(y, weights[y]) / len(y)
    for number, scores in (
        (0, lambda rows: np.tile(shares, (len(rows), 1))),
        (fit.best_epoch, fit.classifier.scores),
        (40, fit.last.scores),
    ):
        val_sum = log_loss(y_val, scores(x_val), sample_weight=weights[y_val], normalize=False)
        assert {name: curve[number] for name, curve in fit.curves.items()} == pytest.approx(
            {
                "train/loss": log_loss(y, scores(x), sample_weight=weights[y]),
                "val/loss": val_sum / len(y_val),
                "val/macro_f1": f1_score(y_val, scores(x_val).argmax(axis=1), average="macro"),
            }
        )


def test_rounds_that_find_no_test_do_not_shift_the_kept_one():
    (x, y), (x_val, y_val) = table(40, 2), table(200, 2, seed=1)
    fit = fitted(x, y, (x_val, y_val), rounds=150, learning_rate=1, l2=0.1, min_cases=12)
    assert len(fit.classifier.roots) < fit.best_epoch < 150
    loss = log_loss(y_val, fit.classifier.scores(x_val))
    assert loss == pytest.approx(fit.curves["val/loss"][1:].min())


def test_patience_ends_it():
    fit = fitted(*table(300, 2), table(200, 2, seed=1), patience=5, **OVERFITTING)
    assert (fit.stop, len(fit.last.roots)) == ("patience", fit.best_epoch + 5)


def test_without_validation_rows_the_last_round_is_kept():
    fit = fitted(*table(300, 2), **OVERFITTING)
    assert (fit.stop, fit.best_epoch, len(fit.classifier.roots)) == ("max_epochs", 40, 40)
    assert list(fit.curves) == ["train/loss"]


def test_a_monitor_hears_each_round_and_can_prune():
    losses, shares = [], []

    class Pruning(Monitor):
        def epoch(self, job, epoch, figures):
            losses.append(figures["val/loss"])
            return epoch < 3

        def progress(self, share):
            shares.append(share)

    fit = fitted(*table(300, 2), table(50, 2, seed=1), rounds=10, monitor=Pruning())
    assert (fit.stop, shares) == ("pruned", [0.1, 0.2, 0.3])
    assert losses == fit.curves["val/loss"].tolist()


@pytest.mark.parametrize(
    "change",
    [
        {"learning_rate": 0.2},
        {"leaves": 4},
        {"max_depth": 2},
        {"min_cases": 20},
        {"l2": 5},
        {"row_share": 1},
        {"input_share": 0.5},
        {"thresholds": "best"},
        {"weights": [1, 3]},
        {"seed": 2**40},
    ],
    ids=str,
)
def test_every_setting_takes_effect(change):
    x, y = table(300, 2)
    scores, changed = (fitted(x, y, **keys).classifier.scores(x) for keys in ({}, change))
    assert np.abs(changed - scores).max() > 0.01


def test_threads_change_no_tree():
    x, y = table(16_000, 3)
    random = np.random.default_rng(0)
    sparse = random.normal(y[:, None], 1, (len(y), 30)) * (random.random((len(y), 30)) < 0.05)
    x = np.hstack([x, sparse], dtype=np.float32)
    keys = {"rounds": 2, "leaves": 8, "input_share": 0.5, "weights": [1, 0.3, 1.7]}
    job = job_of(x, y, threads=2, **keys)
    assert Booster(job.model, job).lightgbm.params["num_threads"] == 2
    one, two = (fitted(x, y, (x[:900], y[:900]), threads=n, **keys) for n in (1, 2))
    np.testing.assert_equal(one.last.state().arrays, two.last.state().arrays)
    np.testing.assert_equal(one.curves["val/loss"], two.curves["val/loss"])
