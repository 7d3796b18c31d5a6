"""What a map does to the files that are already beside it."""

import pytest
from PIL import Image

from tests.scenes import noise, random_model, write_image
from wilt_exp.base.errors import UserError
from wilt_exp.deploy.maps.mapping import MapFiles
from wilt_exp.deploy.maps.request import make_map


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def draw(tmp_path, folder):
    scene = write_image(tmp_path / "scene.tif", noise())

    def run(name="site.tif", *, layers=False, image=scene):
        files = MapFiles(folder / name, layers, layers)
        make_map(random_model(["a"]), [image], files, mapping="1", nodata=None, threads=1)

    return run


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("is_picture", [True, False])
def test_an_unrelated_png_is_kept(draw, folder, capsys, is_picture):
    photo = folder / "site.png"
    photo.write_text("notes")
    if is_picture:
        Image.new("RGB", (4, 4)).save(photo)
    before = photo.read_bytes()
    draw()
    draw()
    assert photo.read_bytes() == before
    assert f"the quick-look is {folder / 'site.quicklook.png'}" in capsys.readouterr().err

    photo.unlink()
    draw()
    assert contents(folder).keys() == {"site.tif", "site.tif.aux.xml", "site.png"}


@pytest.mark.parametrize("name", ["site.scores.tif", "site.confidence.tif"])
def test_a_foreign_layer_is_neither_replaced_nor_removed(draw, folder, name):
    draw(name)
    before = contents(folder)
    with pytest.raises(UserError, match=f"{name} is in the way"):
        draw(layers=True)
    assert contents(folder) == before
    draw()
    assert contents(folder)[name] == before[name]


def test_our_own_layers_are_replaced_or_removed(draw, folder, capsys):
    draw(layers=True)
    draw(layers=True)
    (folder / "site.scores.tif.ovr").touch()
    draw()
    assert contents(folder).keys() == {"site.tif", "site.tif.aux.xml", "site.png"}
    assert f"Removed {folder / 'site.confidence.tif'}" in capsys.readouterr().err


def test_a_stale_layer_that_is_the_input_stays(draw, folder):
    draw(layers=True)
    before = contents(folder)
    with pytest.raises(UserError, match="is an input"):
        draw(image=folder / "site.scores.tif")
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["site.tif", "site.png", "site.scores.tif"])
def test_a_read_only_file_is_refused(draw, folder, name):
    draw(layers=True)
    (folder / name).chmod(0o444)
    before = contents(folder)
    with pytest.raises(UserError, match=f"{name} is read-only"):
        draw()
    assert contents(folder) == before
