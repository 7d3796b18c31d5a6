from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.optimize import minimize

from tests.experiments.tables import settings_of
from wilt_exp.data.dataset import Input
from wilt_exp.models.family import Job, Monitor, Problem
from wilt_exp.models.general.losses import make_loss
from wilt_exp.models.shallow import Shallow, layout
from wilt_exp.models.shallow.population import Population
from wilt_exp.models.shallow.start import Shape, starting_weights

LOSSES = ["weighted_mse", "cross_entropy", "focal"]


def problem_of(rows, inputs, classes, spread=1.0):
    rng = np.random.default_rng(rows)
    y = np.arange(rows + 50) ** 2 // 7 % classes
    x = (spread * (rng.normal(size=(rows + 50, inputs)) + y[:, None] / 2)).astype(np.float32)
    return Problem(
        columns=tuple(Input(str(n)) for n in range(inputs)),
        classes=tuple(map(str, range(classes))),
        x_train=x[:rows],
        y_train=y[:rows],
        x_val=x[rows:],
        y_val=y[rows:],
    )


def job_of(problem, *overrides):
    settings = settings_of(*overrides)
    return Job(
        trial=0,
        problem=problem,
        model=settings.model,
        loss=settings.loss,
        optimizer=settings.optimizer,
        trainer=settings.trainer,
        seed=settings.seed,
        class_weights=settings.loss.class_weights(problem.classes, problem.class_counts),
    )


def shape_of(job):
    classes = len(job.problem.classes)
    return Shape(len(job.problem.columns), job.model.hidden, 1 if classes == 2 else classes)


def autograd(job, vector, side="train"):
    """The loss, the objective and its gradient, in float64."""
    inputs, hidden, outputs = shape_of(job)
    weights = torch.tensor(vector, dtype=torch.float64, requires_grad=True)
    w1, w2, b1, b2 = weights.split([hidden * inputs, outputs * hidden, hidden, outputs])
    x, y = (torch.tensor(getattr(job.problem, f"{name}_{side}")) for name in "xy")
    logits = torch.tanh(x.double() @ w1.view(hidden, -1).T + b1) @ w2.view(outputs, -1).T + b2
    loss = make_loss(job)(logits, y)
    objective = loss + job.optimizer.l2 / 2 * (w1 @ w1 + w2 @ w2)
    objective.backward()
    return loss.item(), objective.item(), weights.grad.numpy()


def vector_of(network):
    (w1, b1), (w2, b2) = network.layers
    return np.concatenate([w1.ravel(), w2.ravel(), b1, b2])


def fit(*jobs):
    return Shallow.fit_together(jobs, Monitor())


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    ("rows", "inputs", "hidden", "classes", "spread"),
    [
        (341, 5, 4, 2, 1),
        (31, 1, 1, 2, 1),
        (900, 13, 9, 4, 1),
        (400, 3, 5, 3, 5),
        (129, 8, 33, 2, 5),
    ],
)
def test_loss_and_gradient_equal_autograd(loss, rows, inputs, hidden, classes, spread):
    problem = problem_of(rows, inputs, classes, spread)
    job = job_of(problem, f"loss={loss}", f"model.hidden={hidden}", "optimizer.l2=0.01")
    shape = shape_of(job)
    population = Population([job], [shape], [5])
    population.advance(population.workspace(), np.array([5]))
    (result,) = population.fits()
    member, vector = population.members[0], vector_of(result.last)
    gradient = population._state[layout.GRADIENT * member["size"] :][: shape.parameters]
    expected_loss, expected_objective, expected_gradient = autograd(job, vector)
    assert result.curves["train/loss"][-1] == pytest.approx(expected_loss, abs=1e-5)
    assert result.curves["val/loss"][-1] == pytest.approx(autograd(job, vector, "val")[0], abs=1e-5)
    assert member["objective"] == pytest.approx(expected_objective, abs=1e-5)
    np.testing.assert_allclose(gradient, expected_gradient, atol=1e-5)


@pytest.mark.parametrize("fused", [True, False])
@pytest.mark.parametrize("loss", LOSSES)
def test_both_paths_reach_scipys_minimum(fused, loss):
    # One neuron under strong L2 has a single minimum, but for its sign.
    overrides = ["model.hidden=1", "optimizer.l2=0.02", "optimizer.tolerance=0", f"loss={loss}"]
    job = job_of(problem_of(300, 4, 2), *overrides, f"optimizer.fused={fused}")
    start = starting_weights(shape_of(job), job.seed)
    options = {"ftol": 0, "gtol": 1e-9}
    best = minimize(
        lambda v: autograd(job, v)[1:], start, jac=True, method="L-BFGS-B", options=options
    )
    (result,) = fit(job)
    assert best.fun < autograd(job, start)[1] - 0.01
    assert autograd(job, vector_of(result.last))[1] == pytest.approx(best.fun, abs=1e-6)
    assert result.curves["train/loss"][0] == pytest.approx(autograd(job, start)[0], abs=1e-5)


def test_a_trial_is_bit_identical_alone_and_in_any_population():
    bases = [
        job_of(problem_of(rows, 6, classes), f"loss={loss}", "trainer.max_epochs=30")
        for rows, classes, loss in [(700, 2, "focal"), (333, 3, "weighted_mse")]
    ]
    jobs = [
        replace(base, seed=seed, model=replace(base.model, hidden=hidden))
        for seed in range(10)
        for hidden in range(1, 11)
        for base in bases
    ]
    alone = {place: fit(jobs[place])[0] for place in (0, 77, 199)}
    for threads in (1, 2, 5):
        together = fit(
            *(replace(job, trainer=replace(job.trainer, threads=threads)) for job in jobs)
        )
        assert all(result.stop for result in together)
        for place, expected in alone.items():
            assert vector_of(together[place].last).tobytes() == vector_of(expected.last).tobytes()
            assert (
                together[place].curves["val/loss"].tobytes()
                == expected.curves["val/loss"].tobytes()
            )


@pytest.mark.parametrize("classes", [2, 4])
def test_the_best_constant_answer_has_a_squared_error_of_one(classes):
    job = job_of(problem_of(200, 2, classes), "loss.weights=sqrt", "model.hidden=1")
    outputs = shape_of(job).outputs
    best = minimize(
        lambda bias: autograd(job, np.append(np.zeros(3 + outputs), bias))[0], np.zeros(outputs)
    )
    assert best.fun == pytest.approx(1, abs=1e-6)


def test_each_fit_says_why_it_stopped():
    problem = problem_of(200, 3, 2)
    limits = ["trainer.max_epochs=3", "optimizer.tolerance=0.01", "trainer.patience=2"]
    short, loose, impatient = fit(*(job_of(problem, limit) for limit in limits))
    assert (short.stop, len(short.curves["train/loss"])) == ("max_epochs", 4)
    falls = -np.diff(loose.curves["train/loss"])
    assert loose.stop == "tolerance"
    assert falls[-1] < 0.01 <= falls[:-1].min()
    assert impatient.stop == "patience"
    assert len(impatient.curves["val/loss"]) - 1 == impatient.best_epoch + 2


def test_a_non_finite_step_keeps_the_last_good_point():
    problem = problem_of(100, 3, 2)
    problem.x_train[0, 0] = np.inf
    job = job_of(problem)
    (result,) = fit(job)
    assert result.stop == "non_finite"
    np.testing.assert_array_equal(vector_of(result.last), starting_weights(shape_of(job), 0))
