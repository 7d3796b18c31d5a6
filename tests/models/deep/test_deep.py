import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from tests.models.general.jobs import (
    LBFGS,
    blobs,
    cross_entropy,
    deep,
    fit,
    make_job,
    problem_of,
    same_weights,
)
from wilt_exp.base.errors import UserError
from wilt_exp.models.deep.module import DeepModule, layout_of
from wilt_exp.models.deep.waves import choose_waves
from wilt_exp.models.general.hardware import torch_threads
from wilt_exp.models.network import scores_of


@given(
    widths=st.lists(st.integers(1, 9), min_size=1, max_size=3),
    batch_norm=st.booleans(),
    gates=st.booleans(),
    dropout=st.sampled_from([(0.0,), (0.3, 0.1)]),
    frequencies=st.integers(0, 3),
    classes=st.integers(2, 4),
)
def test_the_saved_network_scores_as_the_torch_module(classes, **settings):
    torch.manual_seed(0)
    problem = blobs(classes)
    module = DeepModule(layout_of(deep(**settings), problem))
    with torch.no_grad(), torch_threads(1):
        for values in module.parameters():
            values += 0.3 * torch.randn_like(values)
        for _ in range(5):
            module(torch.tensor(problem.x_train))
        logits = module.eval()(torch.tensor(problem.x_val)).numpy()
        restored = module.folded().state().restore()
    np.testing.assert_allclose(restored.scores(problem.x_val), scores_of(logits), atol=1e-5)


def test_layers_start_he_normal_with_their_own_dropout():
    torch.manual_seed(0)
    steps = DeepModule(layout_of(deep(widths=(200, 300, 4), dropout=(0.3, 0.2)), blobs())).steps
    second = [step for step in steps if isinstance(step, torch.nn.Linear)][1]
    assert second.weight.std().item() == pytest.approx((2 / 200) ** 0.5, rel=0.02)
    assert [step.p for step in steps if isinstance(step, torch.nn.Dropout)] == [0.3, 0.2, 0.2]


@pytest.mark.parametrize(("classes", "members"), [(2, 1), (3, 1), (2, 2), (3, 2)])
def test_the_best_epoch_has_the_highest_macro_f1(classes, members):
    job = make_job(blobs(classes), deep(members=members), max_epochs=15)
    fitted, (x, y) = fit(job), (job.problem.x_val, job.problem.y_val)
    f1, loss = fitted.curves["val/macro_f1"], fitted.curves["val/loss"]
    assert f1_score(y, fitted.classifier.classify(x), average="macro") == pytest.approx(f1.max())
    reached = cross_entropy(job, fitted.classifier.scores(x), y)
    assert reached == pytest.approx(loss[f1 == f1.max()].min(), abs=1e-5)
    assert reached == pytest.approx(loss[fitted.best_epoch], abs=1e-5)


@pytest.mark.parametrize("precision", ["float32", "bf16"])
def test_waves_learn_stripes_that_plain_inputs_do_not(precision):
    x = np.random.default_rng(0).uniform(-2, 2, (1500, 2))
    problem = problem_of(x, (np.sin(7 * x[:, 0]) > 0).astype(int), val=500)
    jobs = [make_job(problem, deep(frequencies=n), precision=precision) for n in (0, 4)]
    plain, waved = ((fit(j).classifier.classify(x[1000:]) == problem.y_val).mean() for j in jobs)
    assert plain < 0.8 < 0.93 < waved


def test_waves_follow_each_columns_spread_and_skip_two_valued_ones():
    draws = np.random.default_rng(0)
    x = np.column_stack([np.ones(50), draws.normal(0, 100, 50), draws.integers(0, 2, 50)])
    angles = x[:, [1]] / x[:, 1].std() * [1, 1, 2, 2]
    waves = np.where([True, False] * 2, np.sin(angles), np.cos(angles))
    np.testing.assert_allclose(choose_waves(x, 2)(x), np.hstack([x, waves]), atol=1e-6)
    assert choose_waves(x[:, [0, 2]], 2) is None
    assert choose_waves(x, "auto") is None


def test_members_learn_the_same_side_by_side_as_in_turn(monkeypatch):
    monkeypatch.setattr("wilt_exp.models.general.hardware._WORKERS_FROM", 0)
    alone, shared = (fit(make_job(model=deep(members=3), threads=n)) for n in (1, 2))
    assert same_weights(alone.last, shared.last)
    np.testing.assert_equal(alone.curves, shared.curves)
    assert not same_weights(*shared.last.members[:2])


def test_smoothing_settles_sure_scores_where_smoothed_labels_would():
    y = np.arange(120) % 3
    model = deep(widths=(32,), smoothing=0.3, batch_norm=False, frequencies=0)
    fitted = fit(make_job(problem_of(np.eye(3)[y], y, val=0), model, max_epochs=80))
    np.testing.assert_allclose(fitted.last.scores(np.eye(3)), (np.eye(3) + 0.1) / 1.3, atol=0.01)


def test_trains_with_lbfgs_too():
    curve = fit(make_job(optimizer=LBFGS, max_epochs=30)).curves["train/loss"]
    assert curve[-1] < curve[0] / 4


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (make_job(model=deep(dropout=(0.1,)), optimizer=LBFGS), "model.dropout=0"),
        (make_job(batch_size=1), "trainer.batch_size"),
        (make_job(model=deep(widths=(50_000, 50_000))), "narrower layers"),
    ],
)
def test_impossible_settings_are_refused(job, message):
    with pytest.raises(UserError, match=message):
        job.model.check(job)


def test_a_network_needs_a_layer():
    with pytest.raises(UserError, match=r"model\.widths takes 1 to 100 values; got 0"):
        deep(widths=())


def test_the_families_import_without_torch():
    code = "import sys, wilt_exp.models.deep, wilt_exp.models.custom; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
