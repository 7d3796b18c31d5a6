from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import log_loss

from tests.models.general.jobs import CROSS_ENTROPY, blobs, make_job
from wilt_exp.base.errors import UserError
from wilt_exp.models.general.losses import make_loss
from wilt_exp.models.network import scores_of
from wilt_exp.models.training import Loss

HERE = "tests.models.general.test_losses"


def scaled_error(logits, y, factor):
    return factor * torch.nn.functional.cross_entropy(logits, y, reduction="none")


def one_number(logits, y):
    return torch.nn.functional.cross_entropy(logits, y)


def one_per_class(logits, y):
    return logits


def evaluate(loss, classes):
    job = make_job(blobs(classes), loss=loss)
    y = job.problem.y_train
    logits = np.random.default_rng(0).normal(0, 2, (len(y), 1 if classes == 2 else classes))
    value = make_loss(job)(torch.tensor(logits), torch.tensor(y)).item()
    return value, scores_of(logits), y, job.class_weights[y]


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("weights", ["none", "sqrt", "balanced"])
class TestBuiltIn:
    def test_cross_entropy_is_scikit_learns(self, classes, weights):
        value, scores, y, by_row = evaluate(Loss(kind="cross_entropy", weights=weights), classes)
        assert value == pytest.approx(log_loss(y, scores, sample_weight=by_row))

    def test_focal_loss_follows_its_formula(self, classes, weights):
        value, scores, y, by_row = evaluate(Loss(kind="focal", gamma=1.5, weights=weights), classes)
        p = scores[np.arange(len(y)), y]
        assert value == pytest.approx(np.average(-((1 - p) ** 1.5) * np.log(p), weights=by_row))

    def test_squared_error_is_relative_to_the_best_constant(self, classes, weights):
        value, scores, y, by_row = evaluate(Loss(kind="weighted_mse", weights=weights), classes)
        targets = np.eye(classes)[y]
        constant = np.average(targets, axis=0, weights=by_row)
        error, baseline = (by_row @ ((s - targets) ** 2).sum(1) for s in (scores, constant))
        assert value == pytest.approx(error / baseline)


def test_focal_gradient_is_finite_at_certainty():
    logits = torch.tensor([[200.0], [-200.0], [200.0]], requires_grad=True)
    job = make_job(blobs(2), loss=Loss(kind="focal", gamma=0.5, weights="none"))
    make_loss(job)(logits, torch.tensor([1, 0, 0])).backward()
    assert logits.grad.ravel().tolist() == pytest.approx([0, 0, 1 / 3])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("target", "arguments", "weights", "factor"),
    [
        ("torch.nn.CrossEntropyLoss", {}, "balanced", 1),
        (f"{HERE}.scaled_error", {"factor": 3}, "balanced", 3),
        (f"{HERE}.one_number", {}, "none", 1),
    ],
)
def test_a_users_loss_gets_the_class_weights(classes, target, arguments, weights, factor):
    own = evaluate(Loss(target=target, arguments=arguments, weights=weights), classes)[0]
    built_in = evaluate(replace(CROSS_ENTROPY, weights=weights), classes)[0]
    assert own == pytest.approx(factor * built_in)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (f"{HERE}.one_number", "loss.weights=none"),
        (f"{HERE}.one_per_class", r"returned shape \(6, 3\)"),
        (f"{HERE}.scaled_error", "missing 1 required positional argument: 'factor'"),
        ("no_such_module.Loss", "Cannot import loss._target_=no_such_module.Loss"),
        ("math.pi", "not a class or a function"),
    ],
)
def test_an_unusable_loss_is_explained(target, message):
    with pytest.raises(UserError, match=message):
        make_loss(make_job(loss=Loss(target=target, weights="balanced")))
