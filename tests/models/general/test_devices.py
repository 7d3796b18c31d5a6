"""The choice of a GPU, against mocks of `torch.cuda`: nothing here runs on one."""

from dataclasses import replace

import pytest
import torch

from tests.models.general.jobs import make_job
from wilt_exp.base.errors import UserError
from wilt_exp.models.general.fit import hardware_for


@pytest.fixture
def install(monkeypatch):
    def mock(capabilities, architectures):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(capabilities))
        monkeypatch.setattr(torch.cuda, "get_device_capability", capabilities.__getitem__)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda gpu: "Tesla P100")
        monkeypatch.setattr(torch.cuda, "get_arch_list", architectures.split)

    return mock


def device(accelerator, shard=0):
    job = replace(make_job(accelerator=accelerator), shard=shard)
    return str(hardware_for(job, torch.nn.Linear(4, 3)).device)


@pytest.mark.parametrize(
    ("capability", "architectures", "expected"),
    [
        ((6, 0), "sm_75 sm_80 compute_80", "cpu"),
        ((8, 9), "sm_75 sm_80", "cuda:0"),
        ((8, 0), "sm_75 sm_86", "cpu"),
        ((12, 0), "sm_80 sm_90", "cpu"),
        ((12, 0), "sm_90 compute_90", "cuda:0"),
        ((12, 0), "sm_90a compute_90a compute_100f", "cpu"),
        ((12, 1), "sm_120", "cuda:0"),
        ((9, 4), "gfx90a gfx942", "cuda:0"),
    ],
)
def test_auto_takes_only_a_gpu_with_kernels(install, capability, architectures, expected):
    install([capability], architectures)
    assert device("auto") == expected


def test_asking_for_a_gpu_without_kernels_is_explained(install):
    install([(6, 0)], "sm_80")
    with pytest.raises(UserError, match="no kernels for the Tesla P100"):
        device("gpu")


def test_shards_take_the_usable_gpus_in_turn(install):
    install([(8, 0), (6, 0), (8, 6)], "sm_80")
    assert [device("auto", shard) for shard in range(3)] == ["cuda:0", "cuda:2", "cuda:0"]
    assert device("cpu", 1) == "cpu"
