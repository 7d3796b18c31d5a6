"""Classifying a large scene with a forest, against a rasterio loop around scikit-learn's.

Both are whole processes on every core, with 100 trees that were grown on the same pixels.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import wilt_exp
from benchmarks.maps import MEGABYTES, SIDE, SPEED_UP, write_scene
from benchmarks.measure import Figure, run_command, run_python
from wilt_exp.base.cores import available_cores
from wilt_exp.data.nc_landsat import NorthCarolina
from wilt_exp.deploy.maps.geotiff import COMPRESSION

TREES = 100


def run(folder: Path) -> Iterator[Figure]:
    record = wilt_exp.run(
        "data=nc_landsat", "model=forest", f"model.trees={TREES}", out=folder / "f"
    )
    pixels = NorthCarolina(source="nc_landsat").load()
    learned = (record.rows()["role"] == "train").to_numpy()
    np.savez(folder / "pixels.npz", x=pixels.x[learned], y=pixels.y[learned])
    write_scene(folder / "scene.tif", SIDE, "tiled")
    options = json.dumps(COMPRESSION | {"num_threads": available_cores()})
    ours = run_command("predict", record.path, "scene.tif", "-o", "map.tif", folder=folder)
    arguments = ("pixels.npz", "forest", TREES, "scene.tif", "peer.tif", options)
    peer = run_python("-m", "benchmarks.maps_peer", *arguments, folder=folder)
    yield Figure(
        f"55 megapixels, 5 bands, tiled, {TREES} trees",
        f"{ours.seconds:.1f} s ({peer.seconds / ours.seconds:.1f}×), {ours.megabytes:.0f} MB",
        f"{peer.seconds:.1f} s, {peer.megabytes:.0f} MB",
        f"{SPEED_UP}× the speed, under {MEGABYTES} MB",
        peer.seconds >= SPEED_UP * ours.seconds and ours.megabytes < MEGABYTES,
    )
