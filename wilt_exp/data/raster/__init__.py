"""`data=raster`: the pixels of images under training sites."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import ClassVar

from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Text, Texts
from wilt_exp.data.dataset import Dataset, Source

_EXTRA = ("rasterio", "pyogrio", "shapely", "pyproj", "PIL")


def require_raster_extra() -> None:
    missing = [module for module in _EXTRA if find_spec(module) is None]
    if missing:
        raise UserError(
            f"Rasters need optional packages, and {', '.join(missing)} cannot be found. "
            'In your clone of wilt-exp, run: pip install ".[raster]"'
        )


@dataclass(frozen=True, kw_only=True)
class RasterSource(Source):
    images: Texts
    labels: Text
    target: Text = "class"
    layer: Text | None = None
    features: Texts | None = None
    categorical: Texts | None = None
    positive: Text | None = None
    nodata: float | dict[Text, float] | None = field(default=None, hash=False)
    unlabelled: float | None = None

    path_keys: ClassVar[tuple[str, ...]] = ("images", "labels")

    def __post_init__(self) -> None:
        if not self.images:
            raise UserError("data.images is empty. Name an image: data.images=[a.tif,b.tif]")

    def load(self) -> Dataset:
        return self.load_as(f"raster:{Path(self.labels).name}")

    def load_as(self, name: str) -> Dataset:
        require_raster_extra()
        from wilt_exp.data.raster.sampling import sample_sites

        return sample_sites(self, name)


SOURCE = RasterSource
