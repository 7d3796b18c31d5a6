"""`model=auto` on all of Covertype beside LightGBM, and mapping with it beside a forest."""

from collections.abc import Iterator
from pathlib import Path

import wilt_exp
from benchmarks.deep import lightgbm_on, prepared_job, train
from benchmarks.maps import SIDE, write_scene
from benchmarks.measure import Figure, run_command

ACCURACY, TIMES_LIGHTGBM, MEGABYTES = 0.97, 3, 3000


def run(folder: Path) -> Iterator[Figure]:
    ours = train(folder, "covertype", "model=auto")
    peer = lightgbm_on(folder, prepared_job(folder / "covertype")[0])
    accuracy = ours.test["accuracy"]
    cells = f"{accuracy:.4f}", f"{peer['accuracy']:.4f} (LightGBM)", str(ACCURACY)
    yield Figure("Covertype: test accuracy", *cells, accuracy >= ACCURACY)
    times = ours.seconds / peer["seconds"]
    cells = f"{ours.seconds:.0f} s ({times:.1f}×)", f"{peer['seconds']:.0f} s", f"{TIMES_LIGHTGBM}×"
    yield Figure("its fitting time", *cells, times <= TIMES_LIGHTGBM)
    cells = f"{ours.megabytes:,.0f} MB", "", f"{MEGABYTES:,} MB"
    yield Figure("its peak memory", *cells, ours.megabytes < MEGABYTES)

    write_scene(folder / "scene.tif", SIDE, "tiled")
    auto, forest = (_mapping_seconds(model, folder) for model in ("auto", "forest"))
    cells = f"{auto:.1f} s", f"{forest:.1f} s (our forest of 100 trees)", "at most twice as long"
    yield Figure("North Carolina's model on 55 megapixels", *cells, auto <= 2 * forest)


def _mapping_seconds(model: str, folder: Path) -> float:
    record = wilt_exp.run("data=nc_landsat", f"model={model}", out=folder / model)
    return run_command("predict", record.path, "scene.tif", "-o", "map.tif", folder=folder).seconds
