"""What a classification found: a preview, and the pixels and area of each class."""

from dataclasses import dataclass
from typing import Self

from PIL import Image

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.data.raster.pictures import paletted
from wilt_exp.deploy.maps.areas import PixelAreas
from wilt_exp.deploy.maps.legend import Legend
from wilt_exp.deploy.maps.pixels import PixelCounts

_SQUARE_METRES_A_HECTARE = 10_000


@dataclass(frozen=True, eq=False)
class MapSummary:
    legend: Legend
    picture: Image.Image
    pixels: Floats
    """(classes,)"""
    hectares: Floats | None
    """(classes,) None without a CRS."""
    unfamiliar: Floats
    """(inputs,) the share of pixels with a value unlike any in training."""

    @classmethod
    def of(cls, legend: Legend, counts: PixelCounts, areas: PixelAreas, preview: Ints) -> Self:
        """`preview` holds the map's codes."""
        if areas.uniform is not None:
            hectares = counts.pixels * areas.uniform / _SQUARE_METRES_A_HECTARE
        elif areas.lattice is not None:
            hectares = counts.square_metres / _SQUARE_METRES_A_HECTARE
        else:
            hectares = None
        picture = paletted(legend.marks(preview), legend.colours)
        unfamiliar = counts.unfamiliar / max(counts.checked, 1)
        return cls(legend, picture, counts.pixels.astype(float), hectares, unfamiliar)

    @property
    def shares(self) -> Floats:
        """(classes,) of the classified ground."""
        sizes = self.pixels if self.hectares is None else self.hectares
        return sizes / (sizes.sum() or 1)

    def area_texts(self) -> list[str]:
        if self.hectares is None:
            return [f"{count:,.0f} pixels" for count in self.pixels]
        total = self.hectares.sum()
        if total < 10:
            return [f"{area * _SQUARE_METRES_A_HECTARE:,.1f} m²" for area in self.hectares]
        if total < 1e6:
            return [f"{area:,.1f} ha" for area in self.hectares]
        return [f"{area / 100:,.1f} km²" for area in self.hectares]
