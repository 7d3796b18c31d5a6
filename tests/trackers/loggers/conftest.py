import shutil

import pytest

import wilt_exp
from tests.trackers.loggers.samples import SWEEP
from tests.trackers.wandb.samples import own_table


@pytest.fixture(scope="session")
def sweep(tmp_path_factory):
    """The overrides of four trials, on classes whose names MLflow would refuse."""
    path = tmp_path_factory.mktemp("table") / "plots.csv"
    return (*own_table(path, ("ель", "сосна", "Salix spp. (50%)")), *SWEEP)


@pytest.fixture(scope="session")
def original(sweep, tmp_path_factory):
    out = tmp_path_factory.mktemp("original") / "r"
    return wilt_exp.run(*sweep, "tags=[pilot]", "note=north", out=out)


@pytest.fixture
def record(original, tmp_path, monkeypatch):
    """A copy that no logger has seen, in the working folder."""
    monkeypatch.chdir(tmp_path)
    return wilt_exp.Record(shutil.copytree(original.path, tmp_path / "r"))
