import itertools

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score, roc_auc_score

from wilt_exp.evaluation.bootstrap import resampled_deviations
from wilt_exp.evaluation.evidence import Evidence
from wilt_exp.evaluation.permutation import Answers, permutation_p


def answers(y, predicted, groups=None, scores=None):
    scores = np.eye(y.max() + 1)[predicted] if scores is None else scores
    return Answers(y, np.atleast_2d(predicted), scores.reshape(-1, *scores.shape[-2:]), groups)


def evidence(own):
    accuracy = {"accuracy": (own.predicted == own.actual).mean(axis=1)}
    deviations = resampled_deviations(own.actual, own.predicted, own.scores, own.groups)
    return Evidence(("same",) * len(own.predicted), accuracy, 0, deviations, own)


def by_brute_force(statistic, first, second, groups):
    gaps = []
    for swaps in itertools.product([False, True], repeat=groups.max() + 1):
        swapped = np.array(swaps)[groups]
        one, other = np.where(swapped, second, first), np.where(swapped, first, second)
        gaps.append(abs(statistic(one) - statistic(other)))
    return np.mean(np.array(gaps) >= gaps[0] - 1e-12)


@pytest.mark.parametrize(("wins", "losses"), [(4, 0), (9, 2), (30, 12), (0, 0)])
def test_single_rows_get_mcnemars_exact_test(wins, losses):
    y, rows = np.arange(115) % 2, np.arange(115)
    first, second = np.where(rows < losses, 1 - y, y), np.where(rows >= 115 - wins, 1 - y, y)
    found = evidence(answers(y, first)).difference(evidence(answers(y, second)), "accuracy")
    expected = stats.binomtest(wins, wins + losses).pvalue if wins else 1
    assert found.p == pytest.approx(expected)
    assert not wins or (found.low > 0) == (expected < 0.05)


@pytest.mark.parametrize("seed", range(3))
def test_groups_are_swapped_whole(seed):
    random = np.random.default_rng(seed)
    y, groups = random.integers(0, 3, 60), np.arange(60) % 6
    first, second = (np.where(random.random(60) < share, y, (y + 1) % 3) for share in (0.85, 0.6))
    statistics = {
        "accuracy": lambda predicted: np.mean(predicted == y),
        "macro_f1": lambda predicted: f1_score(y, predicted, average="macro"),
    }
    for metric, statistic in statistics.items():
        found = permutation_p(answers(y, first, groups), answers(y, second, groups), metric)
        assert found == pytest.approx(by_brute_force(statistic, first, second, groups))


def test_roc_auc_is_tested_on_ranks():
    random = np.random.default_rng(0)
    y, groups = np.arange(48) % 2, np.arange(48) // 8
    first, second = random.normal(y * 2), 100 * random.normal(y * 0.3)
    pair = [answers(y, y, groups, np.column_stack([-own, own])) for own in (first, second)]
    ranks = stats.rankdata(first), stats.rankdata(second)
    expected = by_brute_force(lambda own: roc_auc_score(y, own), *ranks, groups)
    assert permutation_p(*pair, "roc_auc") == pytest.approx(expected)


def test_equal_models_are_told_apart_no_more_often_than_the_level():
    random, y = np.random.default_rng(0), np.arange(120) % 2
    groups = np.arange(120) // 6

    def model():
        return answers(
            y,
            np.where(random.random(20)[groups] < 0.15, 1 - y, y) ^ (random.random(120) < 0.03),
            groups,
        )

    assert np.mean([permutation_p(model(), model(), "accuracy") < 0.05 for _ in range(200)]) <= 0.06


def test_the_variation_between_repeats_widens_an_interval_and_raises_p():
    y, rows = np.arange(2000) % 2, np.arange(2000)
    unsteady = answers(y, np.array([np.where(rows < wrong, 1 - y, y) for wrong in (0, 0, 600)]))
    own = evidence(unsteady)
    between = np.var([1, 1, 0.7], ddof=1) / 3
    expected = 1.96 * np.sqrt(between + own.deviations["accuracy"].var())
    assert 0.9 - own.estimate("accuracy").low == pytest.approx(expected, rel=0.01)
    assert own.difference(evidence(answers(y, np.array([y, y, y]))), "accuracy").p > 0.3
