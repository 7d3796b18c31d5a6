import pytest

from tests.scenes import load, model_of, noise, three_classes, write_image
from wilt_exp.data.raster import pictures
from wilt_exp.deploy.maps import scene


def test_a_large_scene_gets_a_preview_with_nearly_the_same_areas(tmp_path, monkeypatch):
    data = load(write_image(tmp_path / "a.tif", noise(3, 400, 500)), three_classes(tmp_path))
    _, full = scene.draw_training_scene(model_of(data), data.images, tmp_path / "full")
    monkeypatch.setattr(scene, "LARGEST_FULL_MAP", 1000)
    monkeypatch.setattr(pictures, "_PREVIEW_SIDE", 200)
    _, sampled = scene.draw_training_scene(model_of(data), data.images, tmp_path / "sampled")

    assert (tmp_path / "full" / full.file).exists()
    assert [file.name for file in (tmp_path / "sampled").iterdir()] == ["map.png"]
    assert sum(sampled.hectares) == pytest.approx(400 * 500 / 100)
    assert sampled.pixels == pytest.approx(full.pixels, rel=0.05)
    assert sampled.hectares == pytest.approx(full.hectares, rel=0.05)
