import json
import subprocess
import sys

import pytest

from tests.experiments.tables import designed, settings_of
from wilt_exp.base.errors import UserError
from wilt_exp.base.hydra_text import hydra_text
from wilt_exp.config.composer import CONF, Sources
from wilt_exp.config.overrides import parse
from wilt_exp.experiments.design import design

STOCK_HYDRA = f"""
import json, hydra
from omegaconf import OmegaConf

@hydra.main({str(CONF)!r}, "config", version_base="1.3")
def main(config):
    with open("configs.jsonl", "a") as file:
        print(json.dumps(OmegaConf.to_container(config, resolve=True)), file=file)

main()
"""


@pytest.mark.parametrize(
    "overrides",
    [
        ["model.hidden=1,4", "seed=range(2)", "data=wilt_derived,wilt_official"],
        [
            "cleaning=glob(tukey*)",
            "+w=choice(none,'sqrt')",
            "loss.weights=${w}",
            "~trainer.precision",
            "split.val=0.1",
        ],
        ["seed=3,1", "split.seed=${seed}", "note=h${model.hidden}", "model.hidden=range(2,6,2)"],
        ["loss.weights={n:1,w:2},[1,3],none", "optimizer.l2=range(0,0.2,0.1)", "++seed=7"],
        [
            "split={val:0.1},{test:0.3}",
            "+copy=${split}",
            "split.val_seed=${copy.seed}",
            "split.seed=sort(2,1)",
            "experiment=tutorial",
        ],
    ],
)
def test_the_configs_are_those_of_hydras_own_sweeper(overrides, tmp_path):
    (tmp_path / "stock.py").write_text(STOCK_HYDRA)
    subprocess.run([sys.executable, "stock.py", "-m", *overrides], cwd=tmp_path, check=True)
    expected = [json.loads(line) for line in (tmp_path / "configs.jsonl").read_text().splitlines()]
    assert [arm.config for arm in designed(*overrides).arms] == expected


def test_a_key_applies_to_the_models_that_have_it():
    arms = designed(
        "model=shallow,tree", "model.hidden=1,2", "model.criterion=gini", "loss=focal"
    ).arms
    assert [arm.name for arm in arms] == [
        "model=shallow model.hidden=1",
        "model=shallow model.hidden=2",
        "model=tree",
    ]
    assert [arm.settings.loss.kind for arm in arms] == ["focal", "focal", None]
    assert arms[2].settings.model.criterion == "gini"


def test_a_choice_brings_its_defaults_and_the_command_line_beats_them():
    assert settings_of("data=covertype").optimizer.kind == "adamw"
    assert settings_of("data=covertype", "model=tree").features.kind == "none"
    assert settings_of("+experiment=tutorial").split.kind == "random"
    assert settings_of("model=deep", "loss=focal").loss.kind == "focal"
    assert settings_of("study=repeated_validation").model.hidden == "auto"
    assert settings_of("study=repeated_validation", "model.hidden=4").model.hidden == 4


@pytest.mark.parametrize(
    "name", ["forêt.csv", "plots(1).csv", "my plots [2024].csv", "it's=here.csv"]
)
def test_paths_outside_hydras_grammar_need_no_quotes(name):
    assert settings_of("data=file", f"data.path={name}").data.path.endswith(f"/{name}")


def test_an_existing_path_with_a_comma_is_no_sweep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plots, 2.csv").touch()
    assert settings_of("data=file", "data.path=plots, 2.csv").data.path.endswith("/plots, 2.csv")


@pytest.mark.parametrize(
    "value", ["a b", "null", "1", 'q"\\', "é", 1e-7, None, True, [1, "x,y"], {"n": 1.5}]
)
def test_printed_values_read_back(value):
    assert parse([f"key={hydra_text(value)}"])[0].changes()[0].value == value


def test_a_users_overlay_can_hold_a_sweep_and_replace_a_built_in_file(tmp_path):
    for name, text in {
        "experiment/mine.yaml": "# @package _global_\nhydra: {sweeper: {params: {seed: range(3)}}}",
        "experiment/bare.yaml": "seed: 3",
        "split/random.yaml": "kind: stratified",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    def settings(*overrides):
        return [arm.settings for arm in design(overrides, Sources(tmp_path), multirun=False).arms]

    assert [own.seed for own in settings("experiment=mine")] == [0, 1, 2]
    assert [own.seed for own in settings("experiment=mine", "seed=7")] == [7]
    assert settings("split=random")[0].split.kind == "stratified"
    with pytest.raises(UserError, match="@package _global_"):
        settings("experiment=bare")


def test_wandb_mode_sets_the_default(monkeypatch):
    assert designed().trackers.wandb.mode == "disabled"
    monkeypatch.setenv("WANDB_MODE", "offline")
    assert designed().trackers.wandb.mode == "offline"
    assert designed("wandb=disabled").trackers.wandb.mode == "disabled"


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["model.hiden=4"], "Did you mean model.hidden"),
        (["+model.hiden=4"], "Did you mean model.hidden"),
        (["model=shalow"], "Did you mean shallow"),
        (["model.hidden=0"], "model.hidden must be greater than or equal to 1 or 'auto'; got 0"),
        (["seed=-1"], "seed must be greater"),
        (["study=cleaning", "cleaning=tukey"], "arms differ in cleaning"),
        (["+modle.hidden=4"], "Did you mean model"),
        (["model=null"], "model must be one of"),
        (["model=tree", "loss=focal"], "does not apply to model="),
        (["seed=range(1000000000)"], "over 100,000"),
        (["optimizer.l2=interval(0,1)"], "only study=search"),
        (["study=repeated_validation", "study.repeats=1,2"], "whole experiment"),
        (["seed=${nowhere}"], "nowhere"),
        (["hydra/launcher=ray"], "not installed"),
        (["hidden"], "key=value"),
    ],
)
def test_bad_configs_are_refused_with_the_cause(overrides, message):
    with pytest.raises(UserError, match=message):
        settings_of(*overrides)


def test_an_own_module_gives_no_network_keys_to_the_families_beside_it():
    typed = ["model=forest,deep", "model._target_=torch.nn.Linear", "trainer.max_epochs=3"]
    forest, deep = design(typed, Sources(), multirun=True).arms
    assert [change.key for change in forest.changes] == ["model"]
    assert deep.settings.trainer.max_epochs == 3
