"""Each page's `sh`, `python` and named file blocks are run or written in order, in one folder.

`console` blocks need the user's own files, or minutes, and are not run.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.forking import run_forked
from wilt_exp.base.documents import flattened
from wilt_exp.config.composer import CONF

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(?:# file: (\S+)\n)?(.*?)^```", re.MULTILINE | re.DOTALL)
RUNNERS = {"sh": ["bash", "-euc"], "python": [sys.executable, "-c"]}


def blocks_of(page):
    return [block for block in BLOCK.findall(page.read_text()) if block[0] in RUNNERS or block[1]]


@pytest.mark.parametrize("page", list(filter(blocks_of, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts" / "run").symlink_to(Path(sys.executable).with_name("wilt-exp"))
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, name, text in blocks_of(page):
        if name:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
            continue
        for part in text.replace("\\\n", " ").splitlines() if language == "sh" else [text]:
            done = run_part(language, part, tmp_path, env)
            assert done.returncode == 0, part + done.stdout + done.stderr


def run_part(language, text, folder, env):
    """The shell splits the words of a `wilt-exp` command, which then runs in a fork."""
    if is_ours := text.startswith("wilt-exp "):
        text = text.replace("wilt-exp", r"printf '%s\0'", 1)
    whole = [*RUNNERS[language], text]
    done = subprocess.run(whole, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode or not is_ours:
        return done
    return run_forked(done.stdout.split("\0")[:-1], folder, env)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_every_config_key_is_documented():
    manual, keys = " ".join(page.read_text() for page in PAGES), set()
    for path in CONF.rglob("*.yaml"):
        is_global = path.parent == CONF or "@package _global_" in path.read_text()
        prefix = "" if is_global else f"{path.parent.name}."
        keys |= {
            ".".join(key.split(".")[:2])
            for key in flattened(yaml.safe_load(path.read_text()), prefix)
        }
    names = {key: key.rpartition(".")[2] for key in keys if not key.endswith("defaults")}
    assert (
        sorted(
            key for key, name in names.items() if key not in manual and f"`{name}`" not in manual
        )
        == []
    )
