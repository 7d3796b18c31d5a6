"""From sites to a map, through training and the real command."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
from PIL import Image

import wilt_exp
from tests.scenes import noise, pixel_box, random_model, write_image, write_sites
from wilt_exp.data.nc_landsat import IMAGE
from wilt_exp.deploy.maps.legend import Legend

BANDS = ["blue", "green", "red", "nir", "swir1"]
CHIAPAS = "LE70220491999322EDC01_stack.gtif"
SCENES = {
    "nc polygons": ("nc_landsat7", "lsat7_2000_*.tif", "landsat96_polygons.shp", "label"),
    "nc points": ("nc_landsat7", "landsat_multiband.tif", "landsat96_points.shp", "id"),
    "nc raster": ("nc_landsat7", "landsat_multiband.tif", "landsat96_labelled_pixels.tif", "class"),
    "chiapas polygons": ("chiapas_landsat7", CHIAPAS, "training_data.shp", "class"),
    "chiapas raster": ("chiapas_landsat7", "LE7*.gtif", "training_data.gtif", "class"),
}

SCENE = Path(__file__).parents[1] / "fixtures/format1/scene.tif"


@pytest.fixture(scope="module")
def raleigh(tmp_path_factory):
    return wilt_exp.run("data=nc_landsat", "model=tree", out=tmp_path_factory.mktemp("nc") / "r")


@pytest.fixture
def saved(tmp_path):
    random_model(["red", "nir"]).save(tmp_path / "model.safetensors")
    return "model.safetensors"


def read(path):
    with rasterio.open(path) as image:
        return image.read()


def test_the_map_equals_predict_on_a_table_and_the_records_own(raleigh, command, tmp_path):
    values = read(IMAGE)
    valid = values.all(axis=0)
    pd.DataFrame(values[:, valid].T, columns=BANDS).to_parquet(tmp_path / "pixels.parquet")
    command("predict", raleigh.path, "pixels.parquet", "-o", "rows.parquet")
    printed = command("predict", raleigh.path, IMAGE, "-o", "map.tif", "--confidence").stdout

    rows, codes = pd.read_parquet(tmp_path / "rows.parquet"), read(tmp_path / "map.tif")[0]
    classes = sorted(set(rows["predicted"]))
    assert np.array_equal(np.array(classes)[codes[valid] - 1], rows["predicted"])
    assert np.array_equal(codes == 255, ~valid)
    assert np.array_equal(codes, read(raleigh.path / "map.tif")[0])
    assert f"{(rows['predicted'] == 'water').sum() * 28.5**2 / 1e4:,.1f} ha" in printed
    colours = {colour for _, colour in Image.open(tmp_path / "map.png").getcolors(10_000)}
    assert colours >= set(Legend.of(classes).colours)
    assert np.array_equal(np.isnan(read(tmp_path / "map.confidence.tif")[0]), ~valid)


def test_categories_and_given_nodata_reach_the_map_and_sites_stay_whole(tmp_path):
    soil = np.tile(np.arange(50, dtype="uint8") // 10 * 5, (40, 1))
    soil[6] = 99
    images = write_image(tmp_path / "a.tif", noise()), write_image(tmp_path / "soil.tif", soil)
    boxes = [
        (n, pixel_box(10 * n, 8 * m, 10 * n + 9, 8 * m + 7)) for n in range(3) for m in range(5)
    ]
    record = wilt_exp.run(
        "data=raster",
        f"data.images=['{images[0]}','{images[1]}']",
        f"data.labels='{write_sites(tmp_path / 'sites.gpkg', boxes)}'",
        "data.categorical=soil",
        "data.nodata={soil:99}",
        "model=tree",
        out=tmp_path / "r",
    )
    expected = np.where(soil == 99, 255, soil // 5)
    assert np.array_equal(read(record.path / "map.tif")[0, :, :30], expected[:, :30])
    assert record.predictions.groupby("site")["fold"].nunique().tolist() == [1] * 15


def test_a_table_model_takes_mapped_bands_and_odd_values_are_noticed(saved, command, tmp_path):
    values = noise(dtype="int16") * np.array([1, 1, 50], "int16")[:, None, None]
    values[:, 0] = -1
    write_image(tmp_path / "a.tif", values)
    refused = command("predict", saved, "a.tif", "-o", "m.tif", succeeds=False)
    done = command("predict", saved, "a.tif", "-o", "m.tif", "--bands=nir=3,red=1", "--nodata=-1")
    assert "--bands" in refused.stderr
    assert "outside the training range (nir" in done.stderr
    assert (read(tmp_path / "m.tif")[0] == 255).sum(axis=1).tolist() == [50] + [0] * 39


def test_the_quick_look_never_replaces_an_input(saved, command, tmp_path):
    image = write_image(tmp_path / "scene.png", noise(), driver="PNG")
    before = image.read_bytes()
    done = command("predict", saved, image, "-o", "scene.tif", "--bands=1,2")
    assert "the quick-look is scene.quicklook.png" in done.stderr
    assert image.read_bytes() == before


def test_a_terminated_run_leaves_no_file(saved, tmp_path):
    band = '<VRTRasterBand dataType="Byte"/>'
    endless = f'<VRTDataset rasterXSize="90000" rasterYSize="90000">{band * 2}</VRTDataset>'
    (tmp_path / "huge.vrt").write_text(endless)
    arguments = ["predict", saved, "huge.vrt", "-o", "out/map.tif", "--bands=1,2"]
    process = subprocess.Popen([sys.executable, "-m", "wilt_exp", *arguments], cwd=tmp_path)
    while process.poll() is None and not any(f.stat().st_size for f in tmp_path.glob("out/*")):
        time.sleep(0.02)
    process.terminate()
    assert process.wait() == 128 + signal.SIGTERM
    assert list((tmp_path / "out").iterdir()) == []


@pytest.mark.parametrize(
    ("scene", "model"),
    [
        *((scene, model) for scene in SCENES for model in ("tree", "maxlike")),
        ("nc polygons", "shallow"),
        ("chiapas raster", "deep"),
    ],
)
def test_real_scenes_train_and_classify_as_they_are(shared_data, tmp_path, scene, model):
    name, images, labels, target = SCENES[scene]
    folder = shared_data / "rasters" / name
    record = wilt_exp.run(
        "data=raster",
        f"data.images='{folder / images}'",
        f"data.labels='{folder / labels}'",
        f"data.target={target}",
        f"model={model}",
        *{"shallow": ["model.hidden=6"], "deep": ["trainer.max_epochs=30"]}.get(model, []),
        out=tmp_path / "r",
    )
    rows = record.predictions
    with rasterio.open(record.path / "map.tif") as drawn:
        codes = drawn.read(1)[rows["pixel_row"], rows["pixel_column"]]
        names = np.array([drawn.tags(1)[f"CLASS_{code}"] for code in codes])
    assert record.summary["test"]["kappa"] > 0.15
    assert np.mean(names == rows["actual"].astype(str)) > 0.4


def test_a_map_never_replaces_the_label_raster(command, tmp_path):
    with rasterio.open(SCENE) as scene:
        band, profile = scene.read(1), scene.profile
    with rasterio.open(tmp_path / "labels.tif", "w", **profile | {"count": 1}) as labels:
        labels.write(1 + (band > np.median(band)).astype(band.dtype), 1)
    before = (tmp_path / "labels.tif").read_bytes()
    data = ["data=raster", f"data.images={SCENE}", f"data.labels={tmp_path / 'labels.tif'}"]
    wilt_exp.run(*data, "model=maxlike", "split=stratified", out=tmp_path / "mine")
    refusal = command("predict", "mine", SCENE, "-o", "labels.tif", succeeds=False)
    assert "holds this model's training data" in refusal.stderr
    assert (tmp_path / "labels.tif").read_bytes() == before
