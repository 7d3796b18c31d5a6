"""Classifying a large scene with a tree, against a rasterio block loop around scikit-learn's.

Both sides are whole processes, with trees of as many leaves and the same creation options.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import rasterio
from rasterio.windows import Window

import wilt_exp
from benchmarks.measure import Figure, Usage, run_command, run_python
from wilt_exp.base.cores import available_cores
from wilt_exp.data.nc_landsat import IMAGE, NorthCarolina
from wilt_exp.deploy.maps.geotiff import COMPRESSION

SIDE, TENFOLD_SIDE = 7420, 23_460
SPEED_UP, MEGABYTES = 3, 700
LAYOUTS = {"tiled": {"tiled": True, "blockxsize": 256, "blockysize": 256}, "striped": {}}


def run(folder: Path) -> Iterator[Figure]:
    record = wilt_exp.run("data=nc_landsat", "model=tree", out=folder / "tree")
    leaves = record.summary["model"]["leaves"]
    pixels = NorthCarolina(source="nc_landsat").load()
    np.savez(folder / "pixels.npz", x=pixels.x, y=pixels.y)
    options = json.dumps(COMPRESSION | {"num_threads": available_cores()})
    scene = folder / "scene.tif"

    def ours(*flags: object) -> Usage:
        return run_command("predict", record.path, scene, "-o", "map.tif", *flags, folder=folder)

    def peer() -> Usage:
        arguments = ("pixels.npz", "tree", leaves, scene, "peer.tif", options)
        return run_python("-m", "benchmarks.maps_peer", *arguments, folder=folder)

    for layout in LAYOUTS:
        write_scene(scene, SIDE, layout)
        own, other = _best(ours), _best(peer)
        what = f"55 megapixels, 5 bands, {layout}, {leaves} leaves"
        yield Figure(
            what,
            f"{own.seconds:.2f} s ({other.seconds / own.seconds:.1f}×)",
            f"{other.seconds:.2f} s (its loop alone: {float(other.output):.2f} s)",
            f"{SPEED_UP}× the speed",
            other.seconds >= SPEED_UP * own.seconds,
        )
        yield Figure("the same on one thread", f"{ours('--threads', 1).seconds:.2f} s")
        yield _memory("its peak memory", own, f"{other.megabytes:.0f} MB")
    layers = ours("--scores", "--confidence")
    yield _memory(f"with scores and confidence ({layers.seconds:.1f} s)", layers)
    for layout in LAYOUTS:
        write_scene(scene, TENFOLD_SIDE, layout)
        large = ours()
        yield _memory(f"550 megapixels, {layout} ({large.seconds:.1f} s)", large)


def write_scene(path: Path, side: int, layout: str) -> None:
    """Copies of the North Carolina scene, each column of them shifted so that no row repeats."""
    with rasterio.open(IMAGE) as source:
        bands, names, profile = source.read(), source.descriptions, source.meta
    shifts = np.random.default_rng(0).integers(bands.shape[1], size=side // bands.shape[2] + 1)
    row_of_copies = np.dstack([np.roll(bands, shift, axis=1) for shift in shifts])[:, :, :side]
    profile |= {"width": side, "height": side, "compress": "deflate", "zlevel": 1}
    with rasterio.open(path, "w", num_threads="all_cpus", **profile, **LAYOUTS[layout]) as scene:
        scene.descriptions = names
        for top in range(0, side, 256):
            rows = np.arange(top, min(top + 256, side))
            block = row_of_copies.take(rows, axis=1, mode="wrap")
            scene.write(block, window=Window(0, top, side, len(rows)))


def _best(work: Callable[[], Usage]) -> Usage:
    return min((work() for _ in range(3)), key=lambda usage: usage.seconds)


def _memory(what: str, usage: Usage, peer: str = "") -> Figure:
    met = usage.megabytes < MEGABYTES
    return Figure(what, f"{usage.megabytes:.0f} MB", peer, f"under {MEGABYTES} MB", met)
