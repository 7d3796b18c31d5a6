import pytest


@pytest.fixture
def overlay(tmp_path, monkeypatch):
    """Write `conf/NAME.yaml` in a new working folder, as a file for the whole config."""
    monkeypatch.chdir(tmp_path)

    def write(text, name="experiment/mine"):
        path = tmp_path / "conf" / f"{name}.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# @package _global_\n{text}\n")
        return tmp_path / "conf"

    return write
