import itertools

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm
from sklearn.metrics import log_loss

from wilt_exp.evaluation.ensemble_selection import selected_weights
from wilt_exp.evaluation.permutation import Answers, accuracy_p
from wilt_exp.evaluation.tempering import Tempering


def true_scores(rows, classes=3, seed=0):
    random = np.random.default_rng(seed)
    logits = random.normal(0, 2, (rows, classes))
    return logits, (logits + random.gumbel(size=logits.shape)).argmax(axis=1)


@pytest.mark.parametrize("sharpening", [0.4, 1, 3])
def test_tempering_undoes_too_much_or_too_little_confidence(sharpening):
    logits, y = true_scores(20_000)
    scores = softmax(sharpening * logits, axis=1)
    tempering = Tempering.learned(scores, y, np.ones(len(y)), floor=1e-15)
    assert tempering.power == pytest.approx(1 / sharpening, rel=0.04)
    assert log_loss(y, tempering(scores)) <= log_loss(y, softmax(logits, axis=1)) + 1e-4


def test_a_few_right_answers_do_not_make_a_model_certain():
    scores, y = np.array([[0.7, 0.3], [0.3, 0.7]] * 2), np.array([0, 1] * 2)
    assert 0.7 < Tempering.learned(scores, y, np.ones(4), 1e-3)(scores).max() < 0.85


@pytest.mark.parametrize("seed", range(4))
def test_the_weights_come_close_to_the_best_on_a_grid(seed):
    (logits, y), random = true_scores(4000, seed=seed), np.random.default_rng(seed + 10)
    noise = random.normal(size=(4, *logits.shape)) * random.uniform(1, 3, (4, 1, 1))
    scores, row_weights = softmax(logits + noise, axis=2), np.array([0.5, 1, 2])[y]

    def error(weights):
        return row_weights @ ((np.tensordot(weights, scores, 1) - np.eye(3)[y]) ** 2).sum(axis=1)

    grid = (own for own in itertools.product(range(11), repeat=4) if sum(own) == 10)
    weights = selected_weights(scores, y, row_weights)
    assert weights.sum() == pytest.approx(1)
    assert error(weights) <= 1.012 * min(error(np.array(own) / 10) for own in grid)


def test_a_copy_and_a_useless_model_are_dropped():
    logits, y = true_scores(3000)
    good, useless = softmax(logits, axis=1), softmax(logits[::-1], axis=1)
    weights = selected_weights(np.array([useless, good, good]), y, np.ones(len(y)))
    assert weights[0] == 0
    assert sorted(weights[1:]) == [0, 1]


def test_very_many_groups_are_compared_by_the_normal_limit_of_their_swaps():
    random = np.random.default_rng(0)
    y, groups = np.zeros(9000, int), np.arange(9000) // 3
    wrong = (random.random((2, 1, 9000)) < [[[0.3]], [[0.31]]]).astype(int)
    first, second = (Answers(y, own, np.eye(2)[own], groups) for own in wrong)
    gains = np.bincount(groups, wrong[1, 0] - wrong[0, 0])
    swapped = random.choice([-1, 1], (2000, len(gains))) @ gains
    expected = 2 * norm.sf(abs(gains.sum()) / swapped.std())
    assert accuracy_p(first, second) == pytest.approx(expected, abs=0.02)
