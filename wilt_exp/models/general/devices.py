"""Choosing between the CPU and the GPUs."""

import re

import torch

from wilt_exp.base.errors import UserError

_ARCHITECTURE = re.compile(r"(sm|compute)_(\d+)(\d)([af]?)")
"""An entry of `torch.cuda.get_arch_list()`, such as sm_86, sm_90a or compute_120."""


def choose_device(accelerator: str, shard: int, devices: tuple[int] | None) -> torch.device:
    """The shards of a plan take the usable GPUs in turn, unless `devices` names one."""
    visible = [] if accelerator == "cpu" else visible_gpus()
    if devices:
        if devices[0] not in visible or not _has_kernels(devices[0]):
            raise UserError(
                f"trainer.devices={list(devices)} names a GPU that torch cannot use; it finds "
                f"{len(visible)}, numbered from 0. Drop it, or use trainer.devices=1."
            )
        visible = list(devices)
    if usable := [gpu for gpu in visible if _has_kernels(gpu)]:
        return torch.device("cuda", usable[shard % len(usable)])
    if accelerator != "gpu":
        return torch.device("cpu")
    if visible:
        raise UserError(
            "trainer.accelerator=gpu, but this build of torch has no kernels for the "
            f"{torch.cuda.get_device_name(visible[0])}. Install a build that supports it, or use "
            "trainer.accelerator=auto."
        )
    raise UserError(
        "trainer.accelerator=gpu, but torch finds no CUDA device. Install a CUDA build of "
        "torch, or use trainer.accelerator=auto."
    )


def visible_gpus() -> list[int]:
    return list(range(torch.cuda.device_count())) if torch.cuda.is_available() else []


def _has_kernels(gpu: int) -> bool:
    """`torch.cuda.is_available()` is true without them. ROCm builds list no CUDA architecture."""
    capability = torch.cuda.get_device_capability(gpu)
    built = [found for name in torch.cuda.get_arch_list() if (found := _ARCHITECTURE.match(name))]
    return not built or any(_runs_on(architecture, capability) for architecture in built)


def _runs_on(architecture: re.Match[str], capability: tuple[int, int]) -> bool:
    """Machine code (sm) runs on later GPUs of its generation; PTX (compute) on all later ones."""
    kind, major, minor, variant = architecture.groups()
    built_for = (int(major), int(minor))
    if variant == "a":
        return capability == built_for
    if kind == "sm" or variant == "f":
        return capability[0] == built_for[0] and capability >= built_for
    return capability >= built_for
