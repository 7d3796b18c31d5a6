import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import wilt_exp
from tests.forking import run_forked

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

os.environ["WANDB_ERROR_REPORTING"] = "false"
os.environ.pop("WANDB_MODE", None)
os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="")
os.environ.pop("MLFLOW_TRACKING_URI", None)

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data sets in ../shared/data are absent")
    return SHARED_DATA


@pytest.fixture
def train(tmp_path):
    """Run an experiment in this process, into a new folder unless `out` names one."""
    numbers = itertools.count()

    def run(*overrides, out=None, **options):
        return wilt_exp.run(*overrides, out=tmp_path / (out or f"record{next(numbers)}"), **options)

    return run


@pytest.fixture
def command(tmp_path):
    """Run `python -m wilt_exp ARGUMENTS` as a process in a temporary folder.

    It is a fork with the libraries loaded. With `env`, or with a launcher whose idle workers a fork
    would wait for, it starts from nothing.
    """

    def run(*arguments, succeeds=True, env=None):
        texts, variables = list(map(str, arguments)), os.environ | {"COLUMNS": "120"} | (env or {})
        if env is None and not any(text.startswith("hydra/launcher") for text in texts):
            done = run_forked(texts, tmp_path, variables)
        else:
            whole = [sys.executable, "-m", "wilt_exp", *texts]
            done = subprocess.run(
                whole, cwd=tmp_path, env=variables, capture_output=True, text=True
            )
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not installed")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def open_page(browser):
    """Open a file in Chromium. The test fails on a console error or on any request."""
    context = browser.new_context(viewport={"width": 1366, "height": 800})
    faults = []

    def open_file(path):
        page, address = context.new_page(), Path(path).as_uri()
        own = (address, "data:", "blob:")
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(address)
        page.wait_for_function("!document.querySelector('main[aria-busy]')")
        return page

    yield open_file
    context.close()
    assert not faults
