import json

import pytest

from tests.scenes import load, model_of, noise, three_classes, write_image
from wilt_exp.data.raster import pictures
from wilt_exp.deploy.maps import scene


def test_a_large_scene_gets_a_preview_with_nearly_the_same_areas(tmp_path, monkeypatch):
    data = load(write_image(tmp_path / "a.tif", noise(3, 400, 500)), three_classes(tmp_path))
    full = scene.draw_training_scene(model_of(data), data.details, tmp_path / "full")
    monkeypatch.setattr(scene, "LARGEST_FULL_MAP", 1000)
    monkeypatch.setattr(pictures, "_PREVIEW_SIDE", 200)
    sampled = scene.draw_training_scene(model_of(data), data.details, tmp_path / "sampled")

    assert (tmp_path / "full" / full["map"]["file"]).exists()
    assert [file.name for file in (tmp_path / "sampled").iterdir()] == ["map.png"]
    assert json.loads(json.dumps(sampled)) == sampled
    assert sum(sampled["map"]["hectares"]) == pytest.approx(400 * 500 / 100)
    for figure in ("pixels", "hectares"):
        assert sampled["map"][figure] == pytest.approx(full["map"][figure], rel=0.05)
