import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def python(*arguments, **options):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_in(folder):
    found = (
        path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts
    )
    return {path.relative_to(folder) for path in found}


def test_an_installed_wheel_holds_everything_and_runs_from_any_folder(tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    work.mkdir()
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    python(
        "-m", "pip", "install", "--no-index", "--no-deps", "--target", site, *tmp_path.glob("*.whl")
    )
    configs = {"conf" / path for path in files_in(ROOT / "conf")}
    assert files_in(site / "wilt_exp") == files_in(ROOT / "wilt_exp") | configs

    options = {"cwd": work, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in python(
        "-c", "from wilt_exp.config.composer import CONF; print(CONF)", **options
    )
    printed = python(site / "bin" / "wilt-exp", "train", "model.hidden=4", **options)
    assert "29 parameters" in printed
    assert len(list(work.glob("outputs/*/report.html"))) == 1
