"""Small synthetic images, sites and models for the raster tests."""

import numpy as np
import pyogrio
import rasterio
import shapely
from affine import Affine

from wilt_exp.data.dataset import Input
from wilt_exp.data.features import Features
from wilt_exp.data.origin import Origin
from wilt_exp.data.raster import RasterSource
from wilt_exp.evaluation.decision import Decision
from wilt_exp.models.frame import Frame
from wilt_exp.models.network import Network
from wilt_exp.models.saved import Model

UTM = "EPSG:32617"
LEFT, TOP, PIXEL = 500_000, 4_000_000, 10
TRANSFORM = Affine(PIXEL, 0, LEFT, 0, -PIXEL, TOP)


def noise(bands=3, height=40, width=50, dtype="uint8", seed=0):
    return np.random.default_rng(seed).integers(1, 200, (bands, height, width)).astype(dtype)


def write_image(path, values, names=None, mask=None, **options):
    values = values[None] if values.ndim == 2 else values
    count, height, width = values.shape
    profile = {"driver": "GTiff", "crs": UTM, "transform": TRANSFORM} | options
    path.parent.mkdir(exist_ok=True)
    with rasterio.open(
        path, "w", count=count, height=height, width=width, dtype=values.dtype, **profile
    ) as image:
        image.write(values)
        if names:
            image.descriptions = names
        if mask is not None:
            image.write_mask(mask)
    return path


def on_ground(shape):
    """From column and row to UTM."""
    return shapely.transform(shape, lambda points: points * (PIXEL, -PIXEL) + (LEFT, TOP))


def pixel_box(left, top, right, bottom):
    return on_ground(shapely.box(left, top, right, bottom))


def write_sites(path, sites, crs=UTM, field="class", **options):
    """`sites` are pairs of a class and a shape."""
    labels, shapes = zip(*sites, strict=True)
    values = np.array(labels, object if isinstance(labels[0], str) else None)
    pyogrio.raw.write(
        path, shapely.to_wkb(shapes), [values], [field], crs=crs, geometry_type="Unknown", **options
    )
    return path


def three_classes(folder):
    boxes = [(name, pixel_box(10 * n, 5, 10 * n + 8, 30)) for n, name in enumerate("abc")]
    return write_sites(folder / "sites.gpkg", boxes)


def load(images, labels, **keys):
    images = images if isinstance(images, list) else [images]
    return RasterSource(
        source="raster", images=tuple(map(str, images)), labels=str(labels), **keys
    ).load()


def random_model(inputs, classes=("a", "b", "c"), origin=None, threshold=0.5):
    """An untrained network, whose classes still vary from pixel to pixel of `noise`."""
    inputs = tuple(Input(column) if isinstance(column, str) else column for column in inputs)
    random = np.random.default_rng(1)
    x = random.uniform(1, 199, (200, len(inputs)))
    transform = Features(kind="standard", log=False).fit(inputs, x, np.zeros(200, int), dense=True)
    outputs = 1 if len(classes) == 2 else len(classes)
    layer = random.normal(size=(outputs, len(transform.outputs))), np.zeros(outputs)
    frame = Frame(
        target="class",
        classes=tuple(classes),
        transform=transform,
        low=np.zeros(len(inputs)),
        high=np.full(len(inputs), 200.0),
        example=None,
        origin=origin or Origin(),
    )
    return Model(frame, Network((layer,), "tanh"), Decision(threshold=threshold))


def model_of(dataset):
    return random_model(dataset.inputs, dataset.classes, dataset.origin)
