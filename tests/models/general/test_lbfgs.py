from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression

from tests.models.general.jobs import (
    LBFGS,
    blobs,
    cross_entropy,
    make_job,
    random_network,
    same_weights,
)
from wilt_exp.models.family import Monitor
from wilt_exp.models.general.fit import fit_network
from wilt_exp.models.training import Loss


def breaks_when_sure(logits, y):
    errors = torch.nn.functional.cross_entropy(logits, y, reduction="none")
    return errors * (np.nan if errors.mean() < 0.5 else 1)


def train(epochs=60, problem=None, optimizer=LBFGS, **options):
    job = make_job(problem, optimizer=optimizer, **options)
    return job, fit_network(job, random_network(4, 6, 3), epochs, Monitor())


@pytest.mark.parametrize(("classes", "outputs"), [(2, 1), (3, 3)])
def test_reaches_the_minimum_of_a_convex_problem(classes, outputs):
    job = make_job(blobs(classes), optimizer=replace(LBFGS, l2=0.02))
    x, y = job.problem.x_train, job.problem.y_train
    fit = fit_network(job, random_network(4, outputs), 200, Monitor())
    reference = LogisticRegression(C=1 / (0.02 * len(y)), class_weight="balanced", tol=1e-9)
    expected = reference.fit(x.astype(float), y).predict_proba(x)
    np.testing.assert_allclose(fit.last.scores(x), expected, atol=2e-3)
    assert fit.stop == "no_descent"
    assert fit.curves["train/loss"][-1] == pytest.approx(cross_entropy(job, expected, y), abs=1e-3)


def test_keeps_the_epoch_of_least_validation_loss():
    job, fit = train()
    x, y, curve = job.problem.x_val, job.problem.y_val, fit.curves["val/loss"]
    assert (len(curve), fit.stop) == (61, "max_epochs")
    assert 0 < fit.best_epoch == curve.argmin() < 60
    for network, epoch in [(random_network(4, 6, 3), 0), (fit.classifier, fit.best_epoch)]:
        assert cross_entropy(job, network.scores(x), y) == pytest.approx(curve[epoch], abs=1e-5)
    assert cross_entropy(job, fit.last.scores(x), y) == pytest.approx(curve[-1], rel=1e-4)
    assert (np.diff(fit.curves["train/loss"]) < 0).all()


def test_without_validation_rows_the_last_epoch_is_the_model():
    _, fit = train(8, blobs(val=0), patience=1)
    assert (fit.best_epoch, list(fit.curves)) == (8, ["train/loss"])
    assert same_weights(fit.classifier, fit.last)


def test_stops_at_the_first_fall_below_the_tolerance():
    _, fit = train(optimizer=replace(LBFGS, tolerance=0.01))
    falls = -np.diff(fit.curves["train/loss"])
    assert fit.stop == "tolerance"
    assert falls[-1] < 0.01 <= falls[:-1].min()


def test_stops_when_patience_runs_out():
    _, fit = train(patience=4)
    assert (fit.stop, len(fit.curves["val/loss"]) - 1) == ("patience", fit.best_epoch + 4)


def test_a_non_finite_step_falls_back_to_the_last_good_point():
    loss = Loss(target="tests.models.general.test_lbfgs.breaks_when_sure", weights="balanced")
    job, fit = train(problem=blobs(val=0), loss=loss)
    reached = cross_entropy(job, fit.last.scores(job.problem.x_train), job.problem.y_train)
    assert fit.stop == "non_finite"
    assert fit.curves["train/loss"][0] > fit.curves["train/loss"][-1] == pytest.approx(reached)
