import os

import pytest

from tests.trackers.wandb.server import Server


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """Every test has only this server to talk to, and none of the user's W&B settings."""
    server = Server()
    for name in [name for name in os.environ if name.startswith("WANDB_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.setenv("WANDB_BASE_URL", server.url)
    monkeypatch.setenv("WANDB_API_KEY", "k" * 40)
    monkeypatch.setenv("WANDB_CONFIG_DIR", str(tmp_path / "wandb-config"))
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    yield server
    server.shutdown()
    server.server_close()
