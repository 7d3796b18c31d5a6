"""The kernel cache, on a tiny kernel whose helper is in another file."""

import importlib
import os
import sys

import numpy as np
import pytest
from numba import config

from wilt_exp.models import compiling, kernel_cache

KERNEL = """
from tiny.helper import step
from wilt_exp.models.compiling import cached_kernel

@cached_kernel
def advance(x):
    return step(x)
"""
HELPER = "from numba import njit\nstep = njit(lambda x: x + {})"
DAMAGES = {
    "empty": lambda content: b"",
    "halved": lambda content: content[: len(content) // 2],
    "a byte short": lambda content: content[:-1],
    "zeroed": lambda content: bytes(len(content)),
    "garbage": lambda content: np.random.default_rng(0).bytes(len(content)),
}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    (tmp_path / "tiny").mkdir()
    (tmp_path / "tiny" / "kernel.py").write_text(KERNEL)
    (tmp_path / "tiny" / "helper.py").write_text(HELPER.format(1))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(compiling, "_unwritable_roots", [])
    return tmp_path / "cache"


def start():
    """As a new process would: the kernel's result, and whether it came from the cache."""
    kernel_cache.prepared_folder.cache_clear()
    for name in ("tiny", "tiny.kernel", "tiny.helper"):
        sys.modules.pop(name, None)
    kernel = importlib.import_module("tiny.kernel").advance
    with compiling.announcing_compilation("it"):
        return kernel(1), bool(kernel.stats.cache_hits)


def test_a_kernel_is_kept_until_its_helper_or_the_cpu_changes(cache, tmp_path, monkeypatch):
    environment = dict(os.environ)
    assert [start(), start()] == [(2, False), (2, True)]
    (tmp_path / "tiny" / "helper.py").write_text(HELPER.format(10))
    assert start() == (11, False)
    monkeypatch.setattr(kernel_cache, "get_host_cpu_name", lambda: "another")
    assert start() == (11, False)
    assert len(list(cache.glob("wilt-exp/kernels/tiny-*"))) == 3
    assert (str(cache), environment) == (config.CACHE_DIR, os.environ)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_file_heals(cache, suffix, damage):
    start()
    (path,) = cache.rglob(f"*.{suffix}")
    path.write_bytes(DAMAGES[damage](path.read_bytes()))
    assert [start(), start()] == [(2, False), (2, True)]


@pytest.mark.parametrize("blocked", ["the root", "numba's own subfolder"])
def test_without_a_writable_folder_each_start_compiles(cache, capsys, blocked):
    start()
    folder = cache if blocked == "the root" else next(cache.rglob("*.nbi")).parent
    folder.rename(cache.with_name("moved"))
    # Permissions would not stop root.
    folder.touch()
    assert [start(), start()] == [(2, False), (2, False)]
    assert "Set NUMBA_CACHE_DIR" in capsys.readouterr().err


def test_the_least_used_folders_go(cache, tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "KEPT_FOLDERS", 2)
    for age, name in enumerate(["older", "newer"]):
        (cache / name).mkdir(parents=True)
        os.utime(cache / name, (age, age))
    own = kernel_cache.prepared_folder(cache, tmp_path / "tiny")
    assert set(cache.iterdir()) == {own, cache / "newer"}
