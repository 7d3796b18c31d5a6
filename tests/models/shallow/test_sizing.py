import shlex

import pandas as pd
import pytest
import torch
from sklearn.datasets import make_classification

from tests.experiments.tables import as_data, designed, settings_of
from wilt_exp.config.settings import check_settings

EPOCHS = "trainer.max_epochs=5"
QUICK = [EPOCHS, "model.starts=1"]


class Layer(torch.nn.Sequential):
    def __init__(self, inputs, outputs, hidden):
        super().__init__(torch.nn.Linear(inputs, hidden), torch.nn.Linear(hidden, outputs))


@pytest.fixture
def nine_classes(tmp_path):
    """With 16 inputs, so the rule gives 3 * 9 + 4 neurons."""
    x, y = make_classification(
        450, 16, n_informative=12, n_classes=9, n_clusters_per_class=1, class_sep=2, random_state=0
    )
    frame = pd.DataFrame(x).add_prefix("band").assign(label=[f"class{n}" for n in y])
    return [*as_data(frame, tmp_path / "table.csv"), "model=shallow"]


def test_the_default_size_suits_the_data_and_is_shown(train, nine_classes):
    record, typed = train(*nine_classes), train(*nine_classes, "model.hidden=31")
    assert record.summary["selected"] == {"model.hidden": 31}
    assert record.summary["model"]["parameters"] == 31 * 17 + 9 * 32
    assert "inputs: model.hidden=31." in (record.path / "report.html").read_text()
    pd.testing.assert_frame_equal(record.predictions, typed.predictions)
    small = train(*nine_classes, "model.hidden=3").summary
    assert small["model"]["parameters"] == 3 * 17 + 9 * 4
    assert record.summary["test"]["accuracy"] > small["test"]["accuracy"] + 0.1


@pytest.mark.parametrize(
    ("typed", "sizes"),
    [
        ([], range(1, 56, 6)),
        (["model.min_hidden=20"], range(20, 75, 6)),
        (["model.step=2"], range(1, 20, 2)),
        (["model.max_hidden=12"], range(1, 13)),
        (["model.max_hidden=12", "model.step=5"], [1, 6, 11]),
        (["study=overfitting", "study.repeats=1"], range(1, 56, 6)),
    ],
)
def test_the_sizes_that_are_grown(train, nine_classes, typed, sizes):
    record = train(*nine_classes, "model.hidden=auto", *typed, *QUICK)
    assert list(record.trials["model.hidden"]) == list(sizes)


@pytest.mark.parametrize("choice", [["study=growing_neurons", *QUICK], ["seed=0,1", EPOCHS]])
def test_the_command_alone_gives_the_same_model(train, nine_classes, choice):
    record = train(*nine_classes, *choice)
    alone = train(*shlex.split(record.summary["command"])[2:])
    pd.testing.assert_frame_equal(alone.predictions, record.predictions)


@pytest.mark.parametrize("data", ["data=wilt_derived", "data=wilt_official"])
def test_wilt_keeps_the_tutorials_network(data):
    settings = settings_of(data)
    assert (settings.model.hidden, settings.model.max_hidden, settings.optimizer.l2) == (3, 10, 0)


def test_an_own_module_that_asks_for_the_size_gets_it(train, nine_classes):
    record = train(*nine_classes, "model._target_=tests.models.shallow.test_sizing.Layer", EPOCHS)
    assert record.summary["model"]["parameters"] == 31 * 17 + 9 * 32


@pytest.mark.parametrize("model", [[], ["model._target_=tests.fixtures.linear.Linear"]])
def test_a_config_without_a_step_gives_the_same_results(model):
    arm = designed(*model).arms[0]
    earlier = {key: value for key, value in arm.config["model"].items() if key != "step"}
    assert check_settings(arm.config | {"model": earlier}).digest == arm.settings.digest
