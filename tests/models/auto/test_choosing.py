"""Which model a command means, and how members are written."""

import shlex
from pathlib import Path

import pytest
import yaml

from tests.experiments.tables import designed, settings_of
from wilt_exp.base.errors import UserError
from wilt_exp.config.composer import Sources
from wilt_exp.config.inspection import show_config
from wilt_exp.experiments.design import design

RASTER = ["data=raster", "data.images=a.tif", "data.labels=a.gpkg"]


@pytest.mark.parametrize(
    ("overrides", "family"),
    [
        (["data=file"], "auto"),
        (RASTER, "auto"),
        (["data=nc_landsat", "loss.weights=sqrt", "trainer.threads=1"], "auto"),
        (["data=file", "study=repeated_validation"], "auto"),
        (["data=file", "study=search", "model.effort=low", "features=none,pca"], "auto"),
        (["data=file", "callbacks=none", "trainer.devices=1", "ckpt_path=null"], "auto"),
        (["data=file", "trainer.min_epochs=1,5"], "shallow"),
        (["data=wilt_official"], "shallow"),
        (["data=covertype", "trainer.max_epochs=3"], "deep"),
        (["data=file", "model.hidden=4"], "shallow"),
        (["data=file", "loss=focal"], "shallow"),
        ([*RASTER, "optimizer.l2=0.1"], "shallow"),
        (["data=nc_landsat", "trainer.max_epochs=3"], "shallow"),
        (["data=file", "model._target_=tests.fixtures.linear.Linear"], "custom"),
        (["data=file", "experiment=wilt_best"], "shallow"),
        *(
            (["data=file", f"study={s}"], "shallow")
            for s in ("growing_neurons", "search", "imbalance")
        ),
    ],
    ids=str,
)
def test_the_default_model(overrides, family):
    assert settings_of(*overrides).model.family == family


def test_each_data_of_a_sweep_keeps_its_own_network():
    arms = designed("data=covertype_sample,nc_landsat", "trainer.max_epochs=3").arms
    assert [arm.settings.model.family for arm in arms] == ["deep", "shallow"]


def test_an_overlay_means_the_network_unless_it_names_the_portfolio(tmp_path):
    (tmp_path / "experiment").mkdir()
    start = "# @package _global_\ndefaults:\n  - override /data: file\n"
    for name, text in {"old": start, "named": start + "  - override /model: auto\n"}.items():
        Path(tmp_path, "experiment", f"{name}.yaml").write_text(text + "model: {hidden: 7}\n")
    (arm,) = design(["experiment=old"], Sources(tmp_path), multirun=False).arms
    assert arm.settings.model.hidden == 7
    with pytest.raises(UserError, match=r"model\.hidden"):
        design(["experiment=named"], Sources(tmp_path), multirun=False).arms[0].settings  # noqa: B018


def test_a_members_command_keeps_the_class_weights_of_the_whole():
    whole = designed("data=file", "loss.weights=sqrt")
    arm = whole.arms[0]
    for member in arm.settings.model.members[::3]:
        command = whole.alone.with_model(arm, member.terms.alone)
        assert settings_of(*shlex.split(command)[2:]).loss.weights == "sqrt"


def test_a_members_command_takes_back_the_portfolio_of_an_overlay(tmp_path):
    (tmp_path / "experiment").mkdir()
    text = "# @package _global_\nmodel: {effort: low, members: {tree: null}}\n"
    (tmp_path / "experiment/quick.yaml").write_text(text)
    whole = design(["data=file", "experiment=quick"], Sources(tmp_path), multirun=False)
    overrides = shlex.split(whole.alone.with_model(whole.arms[0], ["model=linear"]))[3:]
    (arm,) = design(overrides, Sources(tmp_path), multirun=False).arms
    assert arm.settings.model.family == "linear"


def test_hydras_flags_and_keys_see_the_implied_network(capsys):
    typed = ["data=file", "model.hidden=7"]
    show_config(typed, Sources(), "job", "model", resolve=False)
    assert yaml.safe_load(capsys.readouterr().out)["hidden"] == 7
    assert designed(*typed, "hydra.run.dir=${model.family}_${model.hidden}").out.name == "shallow_7"


def test_a_members_overrides_give_the_same_settings_alone():
    added = [f"+model.members.my_{name}.overrides=[model={name}]" for name in ("shallow", "svm")]
    members = settings_of("data=file", *added).model.members
    assert members[-1].name == "my_svm"
    for member in members:
        alone = settings_of("data=file", *member.terms.alone)
        for name in ("model", "features", "loss", "optimizer", "trainer"):
            assert getattr(member, name) == getattr(alone, name), (member.name, name)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.hidden=4", "model.hidden is not a key"),
        ("model.optimizer.lr=1", "model has family, effort, members"),
        ("model.effort=most", "'low', 'medium' or 'high'"),
        ("model.members.tree.overrides=[model=tre]", "members.tree: .*Did you mean tree"),
        ("model.members.tree.overrides=[model=tree,model.purity=7]", "members.tree: model.purity"),
        ("model.members.tree.overrides=[model=tree,split.val=0.1]", "cannot define a member"),
        ("model.members.tree.overrides=[model=tree,trainer.patience=3]", "does not apply"),
        ("model.members.tree.overrides=[features=pca]", "name no model"),
        ("model.members.tree.overrides=[model=auto]", "portfolio cannot be a member"),
        ("model.members.tree.overrides=[model=shallow,model.hidden=auto]", "one fit"),
        ("+model.members.tree.most_row=5", "Did you mean model.members.tree.most_rows"),
        ("+model.members.forest.model.trees=100", "Put model.trees=100 into that list"),
        ("+model.members.mine.model=tree", "members.mine: .*Put model=tree into"),
        ("model.members.tree=true", "be a section"),
        ("model.members=null", "has none"),
    ],
)
def test_mistakes_name_the_member_and_the_key(override, message):
    with pytest.raises(UserError, match=message):
        settings_of("data=file", "model=auto", override)
