import inspect
import os
import subprocess
import sys

import pytest

from tests.experiments.tables import designed

CALLER = """
import csv, os, sys
import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobRuntime
from omegaconf import OmegaConf

def state():
    own = OmegaConf.create({"now": "${now:x}", "name": "${hydra:job.name}"})
    hydras = HydraConfig.get().job.name, JobRuntime().get("name"), str(hydra.version.getbase())
    return own.now, own.name, hydras, csv.field_size_limit(), dict(os.environ), list(sys.path)

@hydra.main(None, None, version_base="1.2")
def main(config):
    OmegaConf.register_new_resolver("now", lambda pattern: "the caller's", replace=True)
    before = state()
    import wilt_exp
    data = "data=file", "data.path=plots.csv", "data.target=label"
    record = wilt_exp.run(*data, "model=tree", "note=${hydra:job.name}", out="r")
    assert record.config["note"] == "wilt-exp"
    assert state() == before, (before, state())
    assert not [name for name in sys.modules if name.startswith("wilt_exp.deploy")]

main()
"""


def test_a_run_inside_a_hydra_program_leaves_its_state_and_loads_no_deployment(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "plots.csv").write_text(
        "red,label\n" + "".join(f"{n}.5,{'ab'[n % 2]}\n" for n in range(40))
    )
    done = subprocess.run(
        [sys.executable, "caller.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("value", "mode"),
    [("dryrun", "offline"), ("run", "online"), ("shared", "online"), ("", "disabled")],
)
def test_each_of_wandbs_modes_is_understood(monkeypatch, value, mode):
    monkeypatch.setenv("WANDB_MODE", value)
    assert (designed().trackers.wandb.mode, os.environ["WANDB_MODE"]) == (mode, value)


def test_the_private_names_of_hydra_that_we_use():
    """Its public `compose` can neither put a folder before ours nor start a launcher."""
    from hydra._internal.callbacks import Callbacks
    from hydra._internal.config_loader_impl import ConfigLoaderImpl, get_overrides_dirname
    from hydra._internal.core_plugins.file_config_source import FileConfigSource
    from hydra._internal.hydra import Hydra
    from hydra._internal.utils import create_config_search_path

    expected = {
        Callbacks: ["config"],
        ConfigLoaderImpl: ["config_search_path"],
        FileConfigSource.load_config: ["self", "config_path"],
        create_config_search_path: ["search_path_dir"],
        get_overrides_dirname: ["overrides", "exclude_keys", "item_sep", "kv_sep"],
        Hydra: ["task_name", "config_loader"],
    }
    for function, names in expected.items():
        assert list(inspect.signature(function).parameters)[: len(names)] == names
