import os
import subprocess
import sys

from wilt_exp.base.environment import run_environment

RUN = """
import os, wilt_exp
before = dict(os.environ)
wilt_exp.run("model=deep", "trainer.max_epochs=1", "data=wilt_official", out="r")
print(sorted(os.environ.items() ^ before.items()))
"""


def test_torch_gets_the_spin_count_and_the_caller_keeps_nothing(tmp_path):
    kept = {name: os.environ[name] for name in os.environ.keys() & {"PATH", "PYTHONPATH", "HOME"}}
    environment = kept | {"OMP_DISPLAY_ENV": "verbose"}
    options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "-c", RUN], **options)
    assert done.stdout == "[]\n", done.stderr
    assert "GOMP_SPINCOUNT = '3000'" in done.stderr


def test_the_users_own_spin_count_holds(monkeypatch):
    monkeypatch.setenv("GOMP_SPINCOUNT", "7")
    with run_environment():
        assert os.environ["GOMP_SPINCOUNT"] == "7"
    assert os.environ["GOMP_SPINCOUNT"] == "7"
