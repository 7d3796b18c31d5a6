import re
from dataclasses import replace

import numpy as np
import pytest

from tests.models.tree.fitting import fit_model, noisy_table
from wilt_exp.base.errors import UserError
from wilt_exp.evaluation.decision import Decision
from wilt_exp.models.network import Network
from wilt_exp.models.tree.rules import fired_rules, rules_text


def follow(text, row):
    """Read the rules as Python: the number and class of each one that fits a row."""
    names = {letter: letter for letter in "abcdefgh"} | {f"x{n}": v for n, v in enumerate(row)}
    names |= {"x1": "abcdefgh"[int(row[1])], "slog": lambda v: np.sign(v) * np.log1p(abs(v))}
    for component, formula in re.findall(r"  ([PC]C\d) = (.*)", text):
        names[component] = eval(formula, names)
    return [
        (int(number), label)
        for number, body, label in re.findall(r"Rule (\d+) .*?\n  if (.*?)then (\w+)", text, re.S)
        if eval(f"({body.replace(' = ', ' == ')})", names)
    ]


@pytest.mark.parametrize(
    ("kind", "log"),
    [("none", False), ("standard", False), ("standard", True), ("pca", True), ("canonical", False)],
)
def test_following_the_text_by_hand_gives_the_models_answer(kind, log):
    x, y = noisy_table(0, 400)
    units = np.array([0.1, 1, 250, -3])
    model = fit_model(((x - [3, 0, 0, 0]) * units).round(1), y, [1], kind, log)
    new = (noisy_table(1, 40)[0] - [3.3, 0, 0.4, 0.2]) * units
    text = rules_text(model)
    assert text.startswith(f"{model.classifier.size()['leaves']} rules for cover")
    for row, label, fired in zip(new, model.classify(new), fired_rules(model, new), strict=True):
        assert follow(text, row) == [(int(re.match(r"Rule (\d+): ", fired)[1]), f"class{label}")]


@pytest.mark.parametrize(("kind", "log"), [("none", False), ("standard", False), ("none", True)])
def test_thresholds_are_the_users_own_numbers(kind, log):
    x = np.repeat([-2.3, 0, 0.7, 1200.1], [10, 20, 30, 41])[:, None]
    model = fit_model(x, np.unique(x[:, 0], return_inverse=True)[1], kind=kind, log=log)
    assert sorted(set(fired_rules(model, x))) == [
        "Rule 1: x0 <= -2.3",
        "Rule 2: -2.3 < x0 <= 0",
        "Rule 3: 0 < x0 <= 0.7",
        "Rule 4: x0 > 0.7",
    ]
    assert list(fired_rules(model, np.array([[np.nan]]))) == [
        "Several rules: x0 is missing or unseen"
    ]


def test_rules_follow_the_decision_threshold_and_count_rows_without_weights():
    x, y = np.repeat([1.0, 2.0], 20)[:, None], np.repeat([0, 1, 0, 1], [18, 2, 5, 15])
    text = rules_text(fit_model(x, y, weights=(1, 2)))
    assert "(score 0.857, training cases 20, share of class 88.2%, purity 75.0%)" in text
    assert re.findall(r"then (\w+)", text) == ["class0", "class1"]
    cautious = rules_text(fit_model(x, y, decision=Decision(threshold=0.08)))
    assert "at least 0.08" in cautious
    assert re.findall(r"then (\w+)", cautious) == ["class1", "class1"]


def test_one_leaf_is_one_rule_and_other_models_have_none():
    model = fit_model(np.zeros((5, 1)), np.array([0, 0, 0, 1, 1]))
    assert "  if   any row\n  then class0" in rules_text(model)
    network = Network(((np.ones((1, 1)), np.zeros(1)),), "tanh")
    with pytest.raises(UserError, match="model=tree"):
        rules_text(replace(model, classifier=network))
