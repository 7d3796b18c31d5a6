"""`data=nc_landsat`: a Landsat 7 scene of Raleigh, North Carolina, with its training polygons."""

from dataclasses import dataclass

from wilt_exp.data.dataset import EMBEDDED, Dataset, Source
from wilt_exp.data.raster import RasterSource

IMAGE = EMBEDDED / "nc_landsat" / "landsat7_2000.tif"
POLYGONS = EMBEDDED / "nc_landsat" / "polygons.geojson"


@dataclass(frozen=True, kw_only=True)
class NorthCarolina(Source):
    def load(self) -> Dataset:
        files = RasterSource(source="raster", images=(str(IMAGE),), labels=str(POLYGONS))
        return files.load_as("nc_landsat")


SOURCE = NorthCarolina
